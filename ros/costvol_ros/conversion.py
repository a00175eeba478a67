"""Turns the package's own messages into rclpy's."""

import array
import importlib
from typing import Any

from costvol._ros.messages import Message


def class_of(kind: str) -> Any:
    package, _, name = kind.rpartition("/")
    return getattr(importlib.import_module(package.replace("/", ".")), name)


def converted(value: Any) -> Any:
    if isinstance(value, list):
        return [converted(item) for item in value]
    if not isinstance(value, Message):
        return value
    made = class_of(value.type)()
    for name, field in value.fields.items():
        # Jazzy's setter would copy an array, so that goes straight into the field's slot.
        setattr(made, f"_{name}" if isinstance(field, array.array) else name, converted(field))
    return made
