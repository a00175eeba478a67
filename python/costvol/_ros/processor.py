"""From a pair of messages to a frame's results. It sets itself up from the first sound pair."""

import array
import math
import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import NDArray

import costvol
from costvol._ros import calibration, parameters
from costvol._ros.images import Picture, picture_of, stamp_of
from costvol._ros.odometry import Matrix, Odometer, Odometry
from costvol._ros.pairing import SIDES, Pair
from costvol._ros.parameters import Values


class Buffers:
    """Arrays whose memory a message can take as its data. The next frame writes over them."""

    def __init__(self) -> None:
        self.memory: dict[str, array.array[int]] = {}

    def get(self, name: str, shape: tuple[int, ...], dtype: Any = numpy.float32) -> NDArray[Any]:
        size = math.prod(shape) * numpy.dtype(dtype).itemsize
        if name not in self.memory or len(self.memory[name]) != size:
            self.memory[name] = array.array("B", [0]) * size
        return numpy.ndarray(shape, dtype, self.memory[name])


@dataclass(frozen=True, eq=False)
class Frame:
    stamp: int
    """The left image's, in nanoseconds."""
    frame_id: str
    outputs: Mapping[str, NDArray[Any]]
    """By the names of `DepthPipeline.run_into`. `voxels` has only the rows with a point."""
    buffers: Buffers
    rig: costvol.RectifiedRig
    range: costvol.DisparityRange
    health: costvol.StereoHealth
    is_bgr: bool
    scan_layout: costvol.ScanLayout | None
    scan_pose: Matrix | None
    odometry: Odometry | None


@dataclass(frozen=True, eq=False)
class _SetUp:
    key: object
    """All that it follows from."""
    rectification: costvol.Rectification
    choice: costvol.RangeChoice
    remark: str


def _pictures_of(pair: Pair) -> tuple[Picture, Picture]:
    pictures = []
    for side, message in zip(SIDES, pair, strict=True):
        try:
            pictures.append(picture_of(message))
        except ValueError as error:
            raise ValueError(f"the {side} image cannot be used: {error}") from None
    left, right = pictures
    if (left.bayer, left.yuv) != (right.bayer, right.yuv):
        raise ValueError("the cameras differ in their Bayer pattern or YUV format")
    return left, right


class Processor:
    """Use it from one thread at a time."""

    def __init__(self) -> None:
        self._set_up: _SetUp | None = None
        self._pipeline: costvol.DepthPipeline | costvol.MotionPipeline | None = None
        self._depth_options: dict[str, Any] = {}
        self._has_sound_frame = False
        self._odometer = Odometer()
        self._buffers = Buffers()
        self._last_stamp = 0

    @property
    def remarks(self) -> list[str]:
        """On the set-up: how the images were taken, and what its pair showed."""
        if self._set_up is None:
            return []
        chosen, problems = self._set_up.choice.range, self._set_up.choice.diagnosis.problems
        return [
            self._set_up.remark,
            f"disparities {chosen.min} to {chosen.max}",
            *problems.values(),
        ]

    def rest(self) -> None:
        """For a pair that nobody wants. A step across the pause would be a guess."""
        if isinstance(self._pipeline, costvol.MotionPipeline):
            self._pipeline.reset()

    def process(
        self, pair: Pair, infos: Mapping[str, str], values: Values, wanted: Collection[str]
    ) -> Frame:
        """Raises one of REFUSALS, naming the cause, for a pair that gives no result to trust.

        Args:
            infos: Each side's `calibration.text_of`.
            wanted: Names of `DepthPipeline.run_into`, and "odometry".
        """
        left, right = _pictures_of(pair)
        set_up = self._set_up_for(left, right, {} if values["calib"] else infos, values)
        pipeline = self._pipeline_for(set_up, left, values, "odometry" in wanted)
        outputs = self._room_for(wanted, pipeline, left, values)
        record, odometry = costvol.HealthRecord(), None
        seconds = (stamp_of(pair.left) - self._last_stamp) / 1e9
        if isinstance(pipeline, costvol.MotionPipeline):
            if seconds < 0:
                pipeline.reset()
            camera = pipeline.track(left.pixels, right.pixels, health=record, **outputs)
            odometry = self._odometer.advance(camera, seconds)
        else:
            pipeline.run_into(left.pixels, right.pixels, health=record, **outputs)
        self._last_stamp = stamp_of(pair.left)

        health = record.read()
        if health.fault and not values["force"]:
            if not self._has_sound_frame:
                self._set_up = None
            raise ValueError(health.fault)
        self._has_sound_frame = True
        if "voxels" in outputs:
            outputs["voxels"] = outputs["voxels"][: costvol.count_voxels(outputs["voxels"])]
        has_scan = "scan" in outputs
        return Frame(
            stamp_of(pair.left),
            pair.left.header.frame_id.lstrip("/"),  # ROS 1 allows a slash, which tf2 refuses.
            outputs,
            self._buffers,
            pipeline.rig,
            set_up.choice.range,
            health,
            left.is_bgr,
            pipeline.scan_layout if has_scan else None,
            pipeline.scan_pose(outputs["ground"]) if has_scan else None,
            odometry,
        )

    def _set_up_for(
        self, left: Picture, right: Picture, infos: Mapping[str, str], values: Values
    ) -> _SetUp:
        key = parameters.values_of("set_up", values), dict(infos), left.size, left.bayer, left.yuv
        if self._set_up is not None and self._set_up.key == key:
            return self._set_up
        if values["calib"]:
            rig = parameters.rig_from_files(values, left.size)
        elif missing := [side for side in SIDES if side not in infos]:
            raise ValueError(f"there is no camera_info of the {missing[0]} camera, and no calib")
        else:
            rig = calibration.rig_of(
                {side: infos[side] for side in SIDES}, values["metres_per_unit"] or None
            )
        images = left.pixels, right.pixels
        # Fitting would take them for rectified images.
        if not values["force"] and numpy.array_equal(*images):
            raise ValueError("the two images are the same")
        shared = {
            "bayer": left.bayer,
            "yuv": left.yuv,
            "device": values["device"],
            "threads": values["threads"],
        }
        rectified = {"auto": None, "raw": False, "rectified": True}[values["images"]]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", costvol.RigWarning)  # The remark says it too.
            fit = costvol.fit_rig(rig, *images, rectified=rectified, **shared)
        request = {**parameters.given_range(values), "force": values["force"], **shared}
        choice = costvol.choose_range(*images, fit.rectification, for_sequence=True, **request)
        self._set_up = _SetUp(key, fit.rectification, choice, fit.remark)
        self._pipeline, self._has_sound_frame = None, False
        return self._set_up

    def _pipeline_for(
        self, set_up: _SetUp, left: Picture, values: Values, tracks: bool
    ) -> costvol.DepthPipeline | costvol.MotionPipeline:
        order = "bgr" if left.is_bgr else "rgb"
        options = {**parameters.depth_options(values), "yuv": left.yuv, "channel_order": order}
        kind = costvol.MotionPipeline if tracks else costvol.DepthPipeline
        if self._pipeline is None or type(self._pipeline) is not kind:
            self._pipeline = None  # So that the two never hold their memory together.
            self._pipeline = kind(
                set_up.rectification,
                min_disparity=set_up.choice.range.min,
                max_disparity=set_up.choice.range.max,
                reach=set_up.choice.reach,
                bayer=left.bayer,
                **parameters.matcher_options(values),
                **options,
            )
        elif options != self._depth_options:
            self._pipeline.set_options(**options)
        self._depth_options = options
        return self._pipeline

    def _room_for(
        self,
        wanted: Collection[str],
        pipeline: costvol.DepthPipeline | costvol.MotionPipeline,
        left: Picture,
        values: Values,
    ) -> dict[str, NDArray[Any]]:
        width, height = pipeline.rig.size or (0, 0)

        def room(name: str) -> NDArray[Any]:
            if name == "left":
                channels = 3 if left.bayer or left.yuv else left.pixels.shape[2]
                return self._buffers.get(
                    name, (height, width, channels), left.pixels.dtype.newbyteorder("=")
                )
            if name == "cloud":
                return self._buffers.get(name, (height, width, 8 if values["use_color"] else 4))
            if name == "voxels":
                return self._buffers.get(name, pipeline.voxels_shape)
            if name == "scan":
                return self._buffers.get(name, (pipeline.scan_layout.bearings,))
            return self._buffers.get(name, (4,) if name == "ground" else (height, width))

        names = {*wanted, *(["ground"] if {"scan", "height"} & {*wanted} else [])} - {"odometry"}
        return {name: room(name) for name in names}
