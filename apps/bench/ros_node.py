"""Times the ROS node with `fast` on the CPU: scripts/test-ros python apps/bench/ros_node.py FOLDER

The folder is a KITTI odometry sequence. The node's own work is all that it does to a pair besides
the library's call and the transport. The delay is from publishing a pair to having its last topic.
"""

import array
import functools
import importlib
import statistics
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import rclpy
from rclpy.parameter import Parameter

import costvol
from costvol._ros import calibration, parameters
from costvol._ros.messages import TOPICS, messages_of, needs_of
from costvol._ros.pairing import SIDES, Pair
from costvol._ros.processor import Processor
from costvol_ros.conversion import class_of, converted
from costvol_ros.node import StereoNode

CHOICES = ["depth/image"], ["scan", "voxels"], ["disparity", "points2"], [*TOPICS.keys() - {"odom"}]
VALUES = {"preset": "fast", "device": "cpu", "max_disparity": 127}
FRAMES = 60


def load(folder: Path) -> tuple[Pair, dict[str, Any]]:
    images, infos = [], {}
    rig = costvol.read_rig(folder / "calib.txt").rectified
    assert rig is not None
    for index, side in enumerate(SIDES):
        pixels = costvol.read_image(folder / f"image_{index}/000000.png")
        size = {"height": pixels.shape[0], "width": pixels.shape[1]}
        data = array.array("B", pixels.tobytes())
        images.append(
            class_of("sensor_msgs/msg/Image")(
                **size, encoding="mono8", step=size["width"], data=data
            )
        )
        p = numpy.array(
            [
                [rig.fx, 0, rig.cx, -index * rig.fx * rig.baseline],
                [0, rig.fy, rig.cy, 0],
                [0, 0, 1, 0],
            ]
        )
        infos[side] = class_of("sensor_msgs/msg/CameraInfo")(
            **size, k=p[:, :3].ravel(), p=p.ravel()
        )
    return Pair(*images), infos


def cpu_milliseconds(*works: Callable[[], object]) -> list[float]:
    """Medians, in turns, on one thread."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(FRAMES):
        for work, own in zip(works, times, strict=True):
            start = time.process_time()
            work()
            own.append(1e3 * (time.process_time() - start))
    return [statistics.median(own) for own in times]


def time_own_work(pair: Pair, infos: dict[str, Any], topics: list[str]) -> str:
    values, processor = {**parameters.DEFAULTS, **VALUES, "threads": 1}, Processor()

    def whole() -> Any:
        texts = {side: calibration.text_of(side, info) for side, info in infos.items()}
        frame = processor.process(pair, texts, values, needs_of(topics))
        for _, message in messages_of(frame, values, topics):
            converted(message)
        return frame

    frame = whole()
    options: Any = {**VALUES, "threads": 1}
    pipeline = costvol.DepthPipeline(costvol.Rectification(frame.rig, frame.rig.size), **options)
    images = [numpy.frombuffer(each.data, numpy.uint8).reshape(each.height, -1) for each in pair]
    outputs: dict[str, Any] = {
        name: numpy.empty(pipeline.voxels_shape if name == "voxels" else each.shape, numpy.float32)
        for name, each in frame.outputs.items()
    }
    disparity = numpy.empty(images[0].shape, numpy.float32)
    run = functools.partial(pipeline.run_into, *images)
    node, library, matcher = cpu_milliseconds(
        whole, lambda: run(**outputs), lambda: run(disparity=disparity)
    )
    added, own = library / matcher - 1, (node - library) / matcher
    return f"matcher {matcher:.1f} ms, outputs +{added:.0%}, own work +{own:.0%}"


def time_delay(pair: Pair, infos: dict[str, Any], topics: list[str]) -> str:
    node = StereoNode(
        parameter_overrides=[Parameter(name, value=value) for name, value in VALUES.items()]
    )
    driver, arrived = rclpy.create_node("driver"), threading.Semaphore(0)
    for topic in topics:
        driver.create_subscription(
            class_of(TOPICS[topic].type), topic, lambda _: arrived.release(), 1, raw=True
        )
    messages = {f"{side}/camera_info": info for side, info in infos.items()}
    messages |= {f"{side}/image_raw": image for side, image in zip(SIDES, pair, strict=True)}
    publishers = {
        topic: driver.create_publisher(type(each), topic, 1) for topic, each in messages.items()
    }
    executor = rclpy.executors.SingleThreadedExecutor()
    executor.add_node(node)
    executor.add_node(driver)
    spinning = threading.Thread(target=executor.spin)
    spinning.start()
    delays = []
    for index in range(FRAMES):
        time.sleep(0.1)
        start = time.perf_counter()
        for topic, message in messages.items():
            message.header.stamp.sec = index
            publishers[topic].publish(message)
        if all(arrived.acquire(timeout=2) for _ in topics):
            delays.append(1e3 * (time.perf_counter() - start))
    executor.shutdown()
    spinning.join()
    node.destroy_node()
    driver.destroy_node()
    return f"delay {statistics.median(delays):.1f} ms, over {len(delays)} of {FRAMES} frames"


def main() -> None:
    importlib.import_module("without_tf")
    rclpy.init()
    pair, infos = load(Path(sys.argv[1]))
    for topics in CHOICES:
        print(
            ", ".join(topics),
            time_own_work(pair, infos, topics),
            time_delay(pair, infos, topics),
            sep="; ",
        )
    rclpy.shutdown()


if __name__ == "__main__":
    main()
