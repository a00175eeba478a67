"""Writes the node's messages into a new ROS 2 bag."""

import array
from pathlib import Path
from typing import Any

import numpy
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from costvol._ros.messages import Message


class NewBag:
    """It comes to be with its first message."""

    def __init__(self, path: Path, storage: str) -> None:
        self._path, self._storage = path, StoragePlugin[storage.upper()]
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._writer: Writer | None = None
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, time: int, message: Message) -> None:
        if self._writer is None:
            writer = Writer(self._path, version=8, storage_plugin=self._storage)
            writer.open()
            self._writer = writer
        if topic not in self._connections:
            name = "/" + topic.lstrip("/")
            self._connections[topic] = self._writer.add_connection(
                name, message.type, typestore=self._types
            )
        data = self._types.serialize_cdr(self._converted(message), message.type)
        self._writer.write(self._connections[topic], time, data)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def _converted(self, value: Any) -> Any:
        if isinstance(value, Message):
            fields = {name: self._converted(field) for name, field in value.fields.items()}
            return self._types.types[value.type](**fields)
        if isinstance(value, list):
            return [self._converted(item) for item in value]
        if isinstance(value, array.array):
            return numpy.frombuffer(value, value.typecode)
        return value[0] if isinstance(value, bytes) else value
