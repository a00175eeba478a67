"""Stands in for tf2_msgs, which the tests' ROS lacks. The transforms themselves are real ones."""

import collections
import sys
import types

from rclpy.node import Node
from rclpy.serialization import serialize_message

published = collections.deque(maxlen=100)


class TFMessage:
    __slots__ = ("transforms",)


class _Recorder:
    def publish(self, message):
        for transform in message.transforms:
            serialize_message(transform)
            published.append(transform)


def _create_publisher(node, kind, *arguments, _real=Node.create_publisher, **options):
    return _Recorder() if kind is TFMessage else _real(node, kind, *arguments, **options)


Node.create_publisher = _create_publisher
sys.modules["tf2_msgs"] = types.ModuleType("tf2_msgs")
sys.modules["tf2_msgs.msg"] = types.SimpleNamespace(TFMessage=TFMessage)
