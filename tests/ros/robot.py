"""A node under test, with a driver that feeds it and a listener on its topics."""

import collections
import itertools
import threading
import time

import rclpy
import without_tf  # noqa: F401
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from costvol._ros.health import DIAGNOSTICS, DIAGNOSTICS_TYPE
from costvol._ros.messages import TOPICS
from costvol_ros.conversion import class_of
from costvol_ros.node import StereoNode
from recordings import ROS2

_NUMBERS = itertools.count()


def wait_for(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < end:
        time.sleep(0.002)
    return result


class Robot:
    def __init__(self, *topics, **values):
        namespace = f"robot{next(_NUMBERS)}"
        overrides = [Parameter(name, value=value) for name, value in values.items()]
        self.node = StereoNode(namespace=namespace, parameter_overrides=overrides)
        self.driver = rclpy.create_node("driver", namespace=namespace)
        self.heard = collections.defaultdict(lambda: collections.deque(maxlen=50))
        self._publishers = {}
        self.listen(DIAGNOSTICS, *topics)
        self._executors = [SingleThreadedExecutor() for _ in range(2)]
        self._threads = [threading.Thread(target=each.spin) for each in self._executors]
        for executor, node, thread in zip(
            self._executors, (self.node, self.driver), self._threads, strict=True
        ):
            executor.add_node(node)
            thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for executor, thread in zip(self._executors, self._threads, strict=True):
            executor.shutdown()
            thread.join()
        self.node.destroy_node()
        self.driver.destroy_node()

    def listen(self, *topics):
        for topic in topics:
            kind = class_of(TOPICS[topic].type if topic in TOPICS else DIAGNOSTICS_TYPE)
            heard = self.heard[topic]
            self.driver.create_subscription(
                kind, topic, lambda each, *, to=heard: to.append(each), 10
            )
        assert wait_for(lambda: set(topics) - {DIAGNOSTICS} <= set(self.node._subscribed()))

    def advertise(self, messages):
        for topic, message in messages:
            if topic not in self._publishers:
                kind = class_of(message.__msgtype__)
                self._publishers[topic] = self.driver.create_publisher(
                    kind, topic.removeprefix("/stereo/"), 5
                )

    def send(self, messages):
        """Of rosbags, whose bytes go out as a bag's player sends them."""
        self.advertise(messages)
        for topic, message in sorted(messages, key=lambda each: "camera_info" not in each[0]):
            assert wait_for(self._publishers[topic].get_subscription_count)
            self._publishers[topic].publish(bytes(ROS2.serialize_cdr(message, message.__msgtype__)))

    def answer(self, messages, topic):
        """A sensor's QoS may lose a frame, which is then sent again."""
        stamp = messages[0][1].header.stamp

        def of_this_frame():
            return [
                each
                for each in list(self.heard[topic])
                if (each.header.stamp.sec, each.header.stamp.nanosec) == (stamp.sec, stamp.nanosec)
            ]

        for _ in range(10):
            self.send(messages)
            if answers := wait_for(of_this_frame, 3):
                return answers[-1]
        raise AssertionError(self.status().message)

    def statuses(self):
        name = self.node.get_fully_qualified_name()
        return [
            each.status[0] for each in list(self.heard[DIAGNOSTICS]) if each.status[0].name == name
        ]

    def status(self):
        self.heard[DIAGNOSTICS].clear()
        return wait_for(self.statuses)[-1]

    def counts(self):
        return {entry.key: entry.value for entry in self.status().values}

    def says(self, text):
        """The first report that has it."""
        found = wait_for(lambda: [each for each in self.statuses() if text in each.message], 10)
        assert found, self.status().message
        return found[0]


def frames_of(messages):
    """Lists of a frame's messages, the left image first."""
    frames = []
    for topic, message in messages:
        if "left/image" in topic:
            frames.append([])
        frames[-1].append((topic, message))
    return frames
