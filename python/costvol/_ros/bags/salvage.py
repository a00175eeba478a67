"""Reads a bag's file from its start, for when the index at its end is lost.

Each reader yields until the damage, and then raises whatever its library does.
"""

import bz2
import contextlib
import io
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, RecordType, normalize, read_bytes, read_uint32


class Record(NamedTuple):
    topic: str
    type: str
    time: int
    data: bytes


def _mcap_records(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, Schema):
                types[record.id] = record.name
            elif isinstance(record, Channel):
                channels[record.id] = record.topic, types.get(record.schema_id, "")
            elif isinstance(record, Message):
                yield Record(*channels[record.channel_id], record.log_time, record.data)


def _sqlite_records(path: Path) -> Iterator[Record]:
    address = f"{path.resolve().as_uri()}?immutable=1"
    with contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        # SQLite then opens a file that is shorter than its header says. Nothing is written.
        database.execute("PRAGMA writable_schema=ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        rows = database.execute("SELECT topic_id, timestamp, data FROM messages NOT INDEXED")
        for topic, time, data in rows:
            name, kind = topics[topic]
            yield Record(name, kind, time, data)


def _ros1_stream(
    file: BinaryIO, end: int, connections: dict[int, tuple[str, str]]
) -> Iterator[Record]:
    while file.tell() < end:
        header = Header.read(file)
        kind, length = header.get_uint8("op"), read_uint32(file)
        # The records of a plain chunk follow as they are, also if it was never closed.
        if kind == RecordType.CHUNK and header.get_string("compression") == "none":
            continue
        data = read_bytes(file, length)
        if kind == RecordType.CHUNK:
            is_bz2 = header.get_string("compression") == "bz2"
            chunk = bz2.decompress(data) if is_bz2 else lz4.frame.decompress(data)
            yield from _ros1_stream(io.BytesIO(chunk), len(chunk), connections)
        elif kind == RecordType.CONNECTION:
            fields = Header.read(io.BytesIO(length.to_bytes(4, "little") + data))
            name = normalize(header.get_string("topic"))
            connections[header.get_uint32("conn")] = (
                name,
                fields.get_string("type").replace("/", "/msg/"),
            )
        elif kind == RecordType.MSGDATA:
            yield Record(*connections[header.get_uint32("conn")], header.get_time("time"), data)


def _ros1_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        file.readline(len(ROS1_START))
        yield from _ros1_stream(file, path.stat().st_size, {})


ROS1_START = b"#ROSBAG V2.0\n"
READERS: dict[bytes, Callable[[Path], Iterator[Record]]] = {
    b"\x89MCAP": _mcap_records,
    b"SQLite format 3": _sqlite_records,
    ROS1_START: _ros1_records,
}
"""By how a file starts."""
