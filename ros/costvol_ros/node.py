"""Connects costvol's processor to topics."""

import functools
import sys
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.validate_topic_name import validate_topic_name

from costvol._ros import parameters
from costvol._ros.health import DIAGNOSTICS, DIAGNOSTICS_TYPE, OK
from costvol._ros.live import LiveStereo
from costvol._ros.messages import TOPICS, TRANSFORMS, TRANSFORMS_TYPE, Message
from costvol._ros.pairing import SIDES
from costvol._ros.parameters import Values
from costvol._ros.viewer import Viewer
from costvol_ros import settings
from costvol_ros.conversion import class_of, converted

_PLAIN_IMAGES = "image_raw", "image_rect", "image_rect_color", "image_rect_raw", "image"
_IMAGES = *_PLAIN_IMAGES, *(f"{name}/compressed" for name in _PLAIN_IMAGES)
_REPORT_SECONDS = 0.5


def _topics(values: Values, name: str) -> tuple[str, ...]:
    return tuple(f"{values[f'{side}_namespace']}/{name}" for side in SIDES)


def _check_topics(values: Values) -> None:
    left, right = _topics(values, values["image_topic"] or _IMAGES[0])
    if left == right:
        raise ValueError("left_namespace and right_namespace are the same")
    try:
        validate_topic_name(left)
        validate_topic_name(right)
    except NameValidationException as error:
        raise ValueError(str(error)) from None


class StereoNode(Node):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__("costvol", **options)
        self._values = settings.declare(self, _check_topics, self._adopt)
        overrides = QoSOverridingOptions.with_default_policies()
        # Reliable, as that also serves subscribers that ask for less. One message is no queue.
        self._outputs = {
            name: self.create_publisher(
                class_of(topic.type), name, 1, qos_overriding_options=overrides
            )
            for name, topic in TOPICS.items()
        }
        self._outputs[TRANSFORMS] = self.create_publisher(
            class_of(TRANSFORMS_TYPE), TRANSFORMS, 100
        )
        self._outputs[DIAGNOSTICS] = self.create_publisher(
            class_of(DIAGNOSTICS_TYPE), DIAGNOSTICS, 10
        )
        self._viewer = Viewer(self._values["rerun"]) if self._values["rerun"] else None
        self._stereo = LiveStereo(self._values, self._subscribed, self._publish, self._viewer)
        self._inputs: dict[tuple[str, str], Any] = {}
        self._image_name = _IMAGES[0]
        self._last_report = ""
        self._connect()
        # A simulation's clock may stop together with its cameras.
        self.create_timer(
            _REPORT_SECONDS, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def destroy_node(self) -> None:
        self._stereo.close()
        if self._viewer:
            self._viewer.close()
        super().destroy_node()

    def _subscribed(self) -> list[str]:
        return [name for name in TOPICS if self._outputs[name].get_subscription_count() > 0]

    def _publish(self, topic: str, message: Message) -> None:
        self._outputs[topic].publish(converted(message))

    def _adopt(self, values: Values) -> None:
        self._values = values
        self._connect()

    def _is_published(self, name: str) -> bool:
        topics = map(self.resolve_topic_name, _topics(self._values, name))
        return all(self.count_publishers(topic) > 0 for topic in topics)

    def _connect(self) -> None:
        """Subscribes to one kind of image, since drivers make only those that are asked for."""
        published = filter(self._is_published, (self._image_name, *_IMAGES))
        name = self._image_name = self._values["image_topic"] or next(published, self._image_name)
        self._stereo.values = {**self._values, "images": parameters.images_on(name, self._values)}

        kind = "CompressedImage" if name.endswith("/compressed") else "Image"
        wanted = {}
        for last, its_kind, take in (
            (name, kind, self._stereo.take_image),
            ("camera_info", "CameraInfo", self._stereo.take_info),
        ):
            for side, topic in zip(SIDES, _topics(self._values, last), strict=True):
                wanted[side, topic] = (
                    class_of(f"sensor_msgs/msg/{its_kind}"),
                    functools.partial(take, side),
                )
        for key in self._inputs.keys() - wanted.keys():
            self.destroy_subscription(self._inputs.pop(key))
        for key in wanted.keys() - self._inputs.keys():
            message_class, callback = wanted[key]
            self._inputs[key] = self.create_subscription(
                message_class,
                key[1],
                callback,
                qos_profile_sensor_data,
                qos_overriding_options=QoSOverridingOptions.with_default_policies(),
            )

    def _tick(self) -> None:
        self._connect()
        now, name = self.get_clock().now().nanoseconds, self.get_fully_qualified_name()
        report = self._stereo.report(name, now, self._values["camera_timeout"])
        self._publish(DIAGNOSTICS, report)
        status = report.fields["status"][0].fields
        if status["level"][0] != OK and status["message"] != self._last_report:
            self._last_report = status["message"]
            self.get_logger().warning(self._last_report)


def main() -> int:
    rclpy.init()
    try:
        node = StereoNode()
    except parameters.REFUSALS as error:
        print(f"costvol: {error}", file=sys.stderr)
        return 2
    try:
        rclpy.spin(node)
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
    return 0
