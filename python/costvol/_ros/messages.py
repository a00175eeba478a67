"""The node's topics, and a frame's message for each, in terms that no ROS library owns."""

import array
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from costvol._ros.odometry import Matrix, quaternion_of
from costvol._ros.parameters import Values
from costvol._ros.processor import Frame

_FLOAT32 = 7  # In a PointField.


class Message(NamedTuple):
    """It has every field. A list of numbers is an array.array, unless its length is fixed."""

    type: str
    fields: dict[str, Any]


def message(kind: str, /, **fields: Any) -> Message:
    return Message(kind.replace("/", "/msg/"), fields)


def header_at(nanoseconds: int, frame_id: str = "") -> Message:
    sec, nanosec = divmod(nanoseconds, 10**9)
    stamp = message("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return message("std_msgs/Header", stamp=stamp, frame_id=frame_id)


def _header(frame: Frame, frame_id: str | None = None) -> Message:
    return header_at(frame.stamp, frame.frame_id if frame_id is None else frame_id)


def _scan_frame(frame: Frame) -> str:
    return f"{frame.frame_id}_scan"


def _image(frame: Frame, name: str) -> Message:
    width, height = frame.rig.size or (0, 0)
    layout = {"height": height, "width": width, "step": 4 * width, "is_bigendian": 0}
    data = frame.buffers.memory[name]
    return message(
        "sensor_msgs/Image", header=_header(frame), encoding="32FC1", data=data, **layout
    )


def _region(width: int, height: int) -> Message:
    corner = {"x_offset": 0, "y_offset": 0}
    return message(
        "sensor_msgs/RegionOfInterest", **corner, height=height, width=width, do_rectify=False
    )


def _disparity(frame: Frame, _: Values) -> Message:
    """As in stereo_image_proc: depth is f t / d, and a value below the least is none."""
    rig, plain = frame.rig, frame.outputs["disparity"]
    lowest, highest = (float(end + rig.doffs) for end in frame.range)
    shifted = frame.buffers.get("shifted_disparity", plain.shape)
    numpy.add(plain, numpy.float32(rig.doffs), out=shifted)
    numpy.maximum(shifted, lowest, out=shifted)  # A sub-pixel fit may fall just short.
    numpy.copyto(shifted, lowest - 1, where=numpy.isnan(shifted))
    return message(
        "stereo_msgs/DisparityImage",
        header=_header(frame),
        image=_image(frame, "shifted_disparity"),
        f=rig.fx if rig.mounting == "right" else rig.fy,
        t=rig.baseline,
        valid_window=_region(*plain.shape[::-1]),
        min_disparity=lowest,
        max_disparity=highest,
        delta_d=1 / 16,
    )


def _camera_info(frame: Frame, _: Values) -> Message:
    rig = frame.rig
    width, height = rig.size or (0, 0)
    projection = numpy.array([[rig.fx, 0, rig.cx, 0], [0, rig.fy, rig.cy, 0], [0, 0, 1, 0]], float)
    return message(
        "sensor_msgs/CameraInfo",
        header=_header(frame),
        height=height,
        width=width,
        distortion_model="plumb_bob",
        d=array.array("d", [0] * 5),
        k=projection[:, :3].ravel(),
        r=numpy.eye(3).ravel(),
        p=projection.ravel(),
        binning_x=0,
        binning_y=0,
        roi=_region(0, 0),
    )


def _points(frame: Frame, points: NDArray[Any], data: "array.array[int]") -> Message:
    height, width, floats = points.shape
    offsets = {"x": 0, "y": 4, "z": 8, **({"rgb": 16} if floats == 8 else {})}
    return message(
        "sensor_msgs/PointCloud2",
        header=_header(frame),
        height=height,
        width=width,
        fields=[
            message("sensor_msgs/PointField", name=name, offset=offset, datatype=_FLOAT32, count=1)
            for name, offset in offsets.items()
        ],
        is_bigendian=False,
        point_step=4 * floats,
        row_step=4 * floats * width,
        data=data,
        is_dense=floats == 3,
    )


def _cloud(frame: Frame, _: Values) -> Message:
    return _points(frame, frame.outputs["cloud"], frame.buffers.memory["cloud"])


def _voxels(frame: Frame, _: Values) -> Message:
    points = frame.outputs["voxels"]
    return _points(frame, points[None], frame.buffers.memory["voxels"][: points.nbytes])


def _scan(frame: Frame, _: Values) -> Message:
    layout = frame.scan_layout
    assert layout is not None
    return message(
        "sensor_msgs/LaserScan",
        header=_header(frame, _scan_frame(frame)),
        angle_min=layout.first_bearing,
        angle_max=layout.first_bearing + (layout.bearings - 1) * layout.bearing_step,
        angle_increment=layout.bearing_step,
        time_increment=0.0,
        scan_time=0.0,
        # The layout's is a depth. A camera that looks down measures nearer than that.
        range_min=float(
            min(layout.min_range, *filter(numpy.isfinite, frame.outputs["scan"]), numpy.inf)
        ),
        range_max=layout.max_range,
        ranges=array.array("f", frame.outputs["scan"].tobytes()),
        intensities=array.array("f"),
    )


def _vector(kind: str, numbers: Matrix) -> Message:
    return message(f"geometry_msgs/{kind}", **dict(zip("xyzw", numbers.tolist(), strict=False)))


def _odometry(frame: Frame, values: Values) -> Message:
    assert frame.odometry is not None
    matrix, pose_covariance, speeds, twist_covariance, _ = frame.odometry
    position, orientation = (
        _vector("Point", matrix[:3, 3]),
        _vector("Quaternion", quaternion_of(matrix)),
    )
    pose = message("geometry_msgs/Pose", position=position, orientation=orientation)
    linear, angular = _vector("Vector3", speeds[:3]), _vector("Vector3", speeds[3:])
    twist = message("geometry_msgs/Twist", linear=linear, angular=angular)
    return message(
        "nav_msgs/Odometry",
        header=_header(frame, values["odom_frame"]),
        child_frame_id=frame.frame_id,
        pose=message(
            "geometry_msgs/PoseWithCovariance", pose=pose, covariance=pose_covariance.ravel()
        ),
        twist=message(
            "geometry_msgs/TwistWithCovariance", twist=twist, covariance=twist_covariance.ravel()
        ),
    )


def _transforms(frame: Frame, values: Values, topics: Collection[str]) -> list[Message]:
    def between(parent: str, child: str, matrix: Matrix) -> Message:
        shift, turn = (
            _vector("Vector3", matrix[:3, 3]),
            _vector("Quaternion", quaternion_of(matrix)),
        )
        transform = message("geometry_msgs/Transform", translation=shift, rotation=turn)
        return message(
            "geometry_msgs/TransformStamped",
            header=_header(frame, parent),
            child_frame_id=child,
            transform=transform,
        )

    transforms = []
    if "scan" in topics and frame.scan_pose is not None:
        transforms.append(between(frame.frame_id, _scan_frame(frame), frame.scan_pose))
    if "odom" in topics and frame.odometry is not None:
        # A frame has one parent, and a robot's camera has one already.
        names, pose = (values["odom_frame"], frame.frame_id), frame.odometry.pose
        is_parent = values["odom_is_parent"]
        transforms.append(
            between(*names, pose)
            if is_parent
            else between(*names[::-1], numpy.linalg.inv(pose).astype(float))
        )
    return transforms


class Topic(NamedTuple):
    type: str
    needs: str
    """Of the processor."""
    make: Callable[[Frame, Values], Message]


def _image_topic(name: str) -> Topic:
    return Topic("sensor_msgs/msg/Image", name, lambda frame, _: _image(frame, name))


# What a planner waits for goes first.
TOPICS = {
    "scan": Topic("sensor_msgs/msg/LaserScan", "scan", _scan),
    "odom": Topic("nav_msgs/msg/Odometry", "odometry", _odometry),
    "voxels": Topic("sensor_msgs/msg/PointCloud2", "voxels", _voxels),
    "depth/camera_info": Topic("sensor_msgs/msg/CameraInfo", "disparity", _camera_info),
    "depth/image": _image_topic("depth"),
    "disparity": Topic("stereo_msgs/msg/DisparityImage", "disparity", _disparity),
    "confidence": _image_topic("confidence"),
    "height": _image_topic("height"),
    "points2": Topic("sensor_msgs/msg/PointCloud2", "cloud", _cloud),
}
TRANSFORMS, TRANSFORMS_TYPE = "/tf", "tf2_msgs/msg/TFMessage"


def needs_of(topics: Collection[str]) -> set[str]:
    return {TOPICS[name].needs for name in topics}


def messages_of(
    frame: Frame, values: Values, topics: Collection[str]
) -> Iterator[tuple[str, Message]]:
    """They share the frame's buffers, so send them before the next frame."""
    if transforms := _transforms(frame, values, topics):
        yield TRANSFORMS, Message(TRANSFORMS_TYPE, {"transforms": transforms})
    for name, topic in TOPICS.items():
        if name in topics:
            yield name, topic.make(frame, values)
