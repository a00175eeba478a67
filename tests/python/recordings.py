"""Stereo sequences as ROS messages and as bags, and what the command makes of their files."""

import dataclasses
import os
import subprocess
from pathlib import Path

import numpy
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import costvol

ROOT = Path(__file__).parents[2]
ROS2, ROS1 = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
SIDES = "left", "right"
FIRST_STAMP, PERIOD = 1_700_000_000 * 10**9, 10**8


def header(stamp, frame_id, store=ROS2):
    time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
    return store.types["std_msgs/msg/Header"](*[0] * (store is ROS1), time, frame_id)


def image_message(pixels, stamp=FIRST_STAMP, side="left", store=ROS2, **changes):
    height, width, channels = pixels.shape
    encoding = {1: "mono8", 3: "rgb8"}.get(channels, "")
    data = numpy.ascontiguousarray(pixels).view(numpy.uint8).ravel()
    plain = store.types["sensor_msgs/msg/Image"](
        header(stamp, f"{side}_optical", store),
        height,
        width,
        encoding,
        0,
        len(data) // height,
        data,
    )
    return dataclasses.replace(plain, **changes)


def info_message(rig, side, store=ROS2):
    """Of a rectified camera."""
    (width, height), shift = rig.size, -rig.fx * rig.baseline * (side == "right")
    centre = rig.cx + rig.doffs * (side == "right")
    p = numpy.array([[rig.fx, 0, centre, shift], [0, rig.fy, rig.cy, 0], [0, 0, 1, 0]], float)
    region = store.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    matrices = numpy.zeros(5), p[:, :3].ravel(), numpy.eye(3).ravel(), p.ravel()
    kind = store.types["sensor_msgs/msg/CameraInfo"]
    return kind(
        header(FIRST_STAMP, f"{side}_optical", store),
        height,
        width,
        "plumb_bob",
        *matrices,
        0,
        0,
        region,
    )


@dataclasses.dataclass
class Recording:
    folders: tuple
    calibration: tuple
    has_info: bool = True

    @property
    def options(self):
        return [word for path in self.calibration for word in ("--calib", str(path))]

    def pairs(self):
        return [
            tuple(map(costvol.read_image, pair))
            for pair in costvol.pair_frames(*self.folders).pairs
        ]

    def messages(self, store=ROS2):
        pairs = self.pairs()
        rig = self.has_info and costvol.read_rig(*self.calibration).rectified
        return messages_of(
            pairs, rig and dataclasses.replace(rig, size=pairs[0][0].shape[1::-1]), store
        )

    def depths_by_command(self, folder, *options):
        command = ROOT / "build/bin/costvol"
        if not command.exists():
            pytest.skip("the command is not built")
        words = (
            command,
            "disparity",
            *self.folders,
            *self.options,
            "--depth",
            folder / "{}.npy",
            *options,
        )
        subprocess.run(words, check=True, capture_output=True)
        return [numpy.load(path) for path in sorted(folder.glob("*.npy"))]


def recording(name):
    if name == "tartanair":
        folder = ROOT / "data/TartanAir"
        return Recording((folder / "left", folder / "right"), (folder / "calib.txt",))
    if not os.environ.get("COSTVOL_DATA"):
        pytest.skip("COSTVOL_DATA is not set")
    if name == "kitti-odometry":
        folder = Path(os.environ["COSTVOL_DATA"], name, "sequences/06")
        return Recording((folder / "image_0", folder / "image_1"), (folder / "calib.txt",))
    cameras = [Path(os.environ["COSTVOL_DATA"], name, f"V1_01_easy/mav0/cam{i}") for i in (0, 1)]
    return Recording(
        [each / "data" for each in cameras], [each / "sensor.yaml" for each in cameras], False
    )


RECORDINGS = "tartanair", "euroc", "kitti-odometry"


def small_scene(frames=3, size=(160, 96)):
    """A camera that slides to the right along a wall 2 m away, by 4 cm a frame."""
    width, height = size
    coarse = numpy.random.default_rng(3).integers(
        0, 256, (height // 2 + 1, width // 2 + frames + 5, 3)
    )
    wall = coarse.repeat(2, 0).repeat(2, 1)
    wall = ((wall[1:, 1:] + wall[:-1, :-1]) // 2).astype(numpy.uint8)[:height]
    pairs = [(wall[:, 2 * i :][:, :width], wall[:, 2 * i + 8 :][:, :width]) for i in range(frames)]
    return pairs, costvol.RectifiedRig(100, 100, width / 2, height / 2, 0.16, size=size)


def messages_of(pairs, rig, store=ROS2):
    """(topic, message), with each camera_info after its image."""
    for index, pair in enumerate(pairs):
        for side, pixels in zip(SIDES, pair, strict=True):
            yield (
                f"/stereo/{side}/image_raw",
                image_message(pixels, FIRST_STAMP + index * PERIOD, side, store),
            )
        for side in SIDES if rig else ():
            yield f"/stereo/{side}/camera_info", info_message(rig, side, store)


def write_bag(path, messages, storage="mcap"):
    """`storage` is mcap, sqlite3, ros1, or ros1 with a compression, as in ros1-lz4."""
    is_ros1 = storage.startswith("ros1")
    if is_ros1:
        path = path.with_suffix(".bag")
        writer = rosbag1.Writer(path)
        if storage != "ros1":
            writer.set_compression(writer.CompressionFormat[storage[5:].upper()])
    else:
        writer = rosbag2.Writer(
            path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
        )
    store, connections = ROS1 if is_ros1 else ROS2, {}
    with writer:
        for index, (topic, message) in enumerate(messages):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            data = (store.serialize_ros1 if is_ros1 else store.serialize_cdr)(message, kind)
            writer.write(connections[topic], FIRST_STAMP + index * 10**6, data)
    return path


def read_bag(path):
    """Each topic's messages."""
    topics = {}
    with rosbag2.Reader(path) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(
                ROS2.deserialize_cdr(data, connection.msgtype)
            )
    return topics


def floats_of(image):
    assert image.encoding == "32FC1"
    return numpy.frombuffer(image.data, numpy.float32).reshape(image.height, image.width)
