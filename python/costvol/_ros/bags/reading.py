"""Reads a ROS 2 or a ROS 1 bag, whole or as far as it goes."""

import contextlib
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from costvol._ros.bags.salvage import READERS, ROS1_START, Record


def _start_of(path: Path) -> bytes | None:
    with path.open("rb") as file:
        start = file.read(16)
    return next((known for known in READERS if start.startswith(known)), None)


def _in_order(path: Path) -> list[Any]:
    return [int(part) if part.isdigit() else part for part in re.split(r"([0-9]+)", path.name)]


class Bag:
    """Damage ends one file's messages, and adds to `warnings`."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise ValueError(f"{path}: there is no such file or folder")
        self.warnings: dict[Path, str] = {}
        self.types: dict[str, str] = {}
        """By topic."""
        self.counts: dict[str, int] = {}
        self._open_readers = contextlib.ExitStack()
        self._parts: list[tuple[Path, Any]] = []  # With no reader if it must be salvaged.
        self._is_ros1 = path.is_file() and _start_of(path) == ROS1_START
        # The standard definitions, so that no fault in another topic's can get in the way.
        self._types = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_JAZZY)

        if not self._open_indexed(path):
            self._open_files(path)
        for log in (path if path.is_dir() else path.parent).glob("*.db3-wal"):
            if log.stat().st_size > 0 and (path.is_dir() or log.name == f"{path.name}-wal"):
                self.warnings[log] = "its messages are left out; run `ros2 bag reindex` on a copy"

    def close(self) -> None:
        self._open_readers.close()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for path, reader in self._parts:
            with self._noting_damage(path):
                if reader is None:
                    yield from (each for each in self._salvage(path) if each.topic in topics)
                elif chosen := [each for each in reader.connections if each.topic in topics]:
                    for connection, time, data in reader.messages(chosen):
                        yield Record(connection.topic, connection.msgtype, time, data)

    def message_of(self, record: Record) -> Any:
        read = self._types.deserialize_ros1 if self._is_ros1 else self._types.deserialize_cdr
        try:
            return read(record.data, record.type)
        except Exception:
            raise ValueError(f"a message of {record.topic} is damaged") from None

    def _open_indexed(self, path: Path) -> bool:
        try:
            reader: Any = rosbag1.Reader(path) if self._is_ros1 else rosbag2.Reader(path)
            self._open_readers.enter_context(reader)
        except Exception:  # A damaged file raises errors of many kinds.
            return False
        self._parts.append((path, reader))
        for connection in reader.connections:
            self._count(connection.topic, connection.msgtype, connection.msgcount)
        return True

    def _open_files(self, path: Path) -> None:
        found = sorted(path.iterdir(), key=_in_order) if path.is_dir() else [path]
        files = [file for file in found if file.is_file() and _start_of(file)]
        if not files:
            raise ValueError(f"{path}: it is no bag of ROS 2 or of ROS 1")
        if path.is_dir():
            if any(_start_of(file) == ROS1_START for file in files):
                raise ValueError(f"{path}: it holds bags of ROS 1; name one of them")
            self.warnings[path] = "the recording is incomplete; its files are read one by one"
        for file in files:
            if file != path and self._open_indexed(file):
                continue
            self._parts.append((file, None))
            # Only an index makes a ROS 1 bag whole, while the others' readers notice a lost end.
            with self._noting_damage(file):
                for record in self._salvage(file):
                    self._count(record.topic, record.type, 1)
                if self._is_ros1:
                    raise EOFError

    def _salvage(self, path: Path) -> Iterator[Record]:
        return READERS[_start_of(path) or b""](path)

    def _count(self, topic: str, kind: str, messages: int) -> None:
        self.types[topic] = kind
        self.counts[topic] = self.counts.get(topic, 0) + messages

    @contextlib.contextmanager
    def _noting_damage(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.warnings[path] = "it is truncated or damaged; what comes before that is used"
