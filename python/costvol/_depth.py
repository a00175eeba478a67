"""From disparity, or from a rig's images, to depth in metres and to point clouds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal

from costvol import _core
from costvol._arrays import ABSENT, Array, ArrayT, Exchange, device_of
from costvol._devices import shared_worker
from costvol._engine import FRAMES_IN_FLIGHT
from costvol._health import HealthRecord, Recording
from costvol._obstacles import ObstacleArrays, Obstacles, ScanLayout, obstacle_shapes
from costvol._options import CloudOptions, DepthLimits, PipelineOptions, Unpack, refuse_others
from costvol._results import Arrays
from costvol._rig import Rectification, RectifiedRig, StereoRig, rig_of_map
from costvol._rig_engine import RigEngine, output_views

FloatsPerPoint = Literal[3, 4, 8]


@dataclass(frozen=True, eq=False)
class DepthResult(Arrays, Generic[ArrayT]):
    """What `DepthPipeline.run_all` gives. Each has the rectified size."""

    depth: ArrayT
    cloud: ArrayT
    disparity: ArrayT
    confidence: ArrayT
    right_disparity: ArrayT
    left: ArrayT
    """The rectified image, with the type and channels of the raw one. Mosaics and YUV give RGB."""
    right: ArrayT


def _depth_type(millimetres: bool) -> str:
    return "uint16" if millimetres else "float32"


def _checked(floats_per_point: int) -> int:
    if floats_per_point not in (3, 4, 8):
        raise ValueError(f"floats_per_point is {floats_per_point!r}; it must be 3, 4 or 8")
    return int(floats_per_point)


class DepthPipeline(RigEngine[_core.DepthPipeline]):
    """Chains rectification, matching, depth, cloud and obstacles, and keeps its memory. It pickles.

        rig = costvol.read_rig("calib.txt")
        pipeline = costvol.DepthPipeline(costvol.fit_rig(rig, left, right).rectification)
        metres = pipeline.run(left, right)

    It takes the arguments of StereoMatcher and the options of `cloud` and `obstacles`. With `yuv`,
    the images are in that format of `yuv_to_rgb`.
    """

    def __init__(
        self,
        rectification: Rectification,
        *,
        device: object = "auto",
        threads: int | None = None,
        **options: Unpack[PipelineOptions],
    ) -> None:
        super().__init__(rectification, device, threads, options)

    def run(
        self,
        left: ArrayT,
        right: Array,
        *,
        millimetres: bool = False,
        out: ArrayT | None = None,
        health: HealthRecord | None = None,
    ) -> ArrayT:
        """The depth, as from `depth`. With `out`, its type sets the unit."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            result, view = arrays.output(core.map_shape(), _depth_type(millimetres), out)
            recording = Recording(arrays, health)
            core.run(*pair, {"depth": view, "health": recording.view})
        recording.finish()
        return arrays.finished(result)

    def run_all(
        self,
        left: ArrayT,
        right: Array,
        *,
        millimetres: bool = False,
        floats_per_point: FloatsPerPoint = 3,
        health: HealthRecord | None = None,
    ) -> DepthResult[ArrayT]:
        """The depth, with the cloud and all that leads to them."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            results, views = self._all_outputs(arrays, core, pair, millimetres, floats_per_point)
            recording = Recording(arrays, health)
            core.run(*pair, {**views, "health": recording.view})
        recording.finish()
        return DepthResult(*map(arrays.finished, results))

    def run_obstacles(
        self, left: ArrayT, right: Array, *, health: HealthRecord | None = None
    ) -> Obstacles[ArrayT]:
        """What a planner needs, as from `obstacles`. It waits for a GPU."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            options = self._depth_options()
            shapes, _ = obstacle_shapes(self.rig, options)
            outputs = ObstacleArrays(arrays, shapes, ScanLayout(*core.scan_layout()))
            recording = Recording(arrays, health)
            core.run(*pair, {**outputs.views, "health": recording.view})
        recording.finish()
        return outputs.finished(options)

    def run_into(
        self, left: Array, right: Array, /, *, health: HealthRecord | None = None, **outputs: Array
    ) -> None:
        """Computes just the `outputs` that are given, into those arrays.

        Their names are those of DepthResult, and `voxels`, `ground`, `height` and `scan`. `voxels`
        has `voxels_shape`, and gets NaN after the last point.
        """
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            recording = Recording(arrays, health)
            core.run(*pair, output_views(arrays, outputs, recording))
        recording.finish()

    def run_each(
        self,
        pairs: Iterable[tuple[ArrayT, Array]],
        *,
        millimetres: bool = False,
        frames: int = FRAMES_IN_FLIGHT,
        health: HealthRecord | None = None,
    ) -> Iterator[ArrayT]:
        """`run` for each (left, right) in turn, as `StereoMatcher.match_each` does.

        It keeps the options that it starts with.
        """
        width, height = self.rig.size or (0, 0)
        layout = (height, width), _depth_type(millimetres)
        return self._each(pairs, frames, lambda _: layout, health)

    def reserve(self, left: Array, right: Array) -> None:
        """Allocates now for `run` and `run_all` with images like these, which it does not read."""
        with self._call("left", left) as (arrays, core):
            pair = arrays.view("left", left), arrays.view("right", right)
            _, depth_only = arrays.output(core.map_shape())
            recording = Recording(arrays, HealthRecord())
            for views in (
                {"depth": depth_only},
                self._all_outputs(arrays, core, pair, False, 8)[1],
            ):
                core.reserve(*pair, {**views, "health": recording.view})

    def _all_outputs(
        self,
        arrays: Exchange[Any],
        core: _core.DepthPipeline,
        images: tuple[_core.View, _core.View],
        millimetres: bool,
        floats_per_point: int,
    ) -> tuple[tuple[Any, ...], dict[str, _core.View]]:
        """New arrays for the fields of DepthResult, and their views."""
        size = core.map_shape()
        gives_rgb = self._options.get("bayer") or self._options.get("yuv")
        results, views = zip(
            arrays.output(size, _depth_type(millimetres)),
            arrays.output((*size, _checked(floats_per_point))),
            *(arrays.output(size) for _ in range(3)),
            *(
                arrays.output((*size, *((3,) if gives_rgb else image.shape[2:])), image.dtype)
                for image in images
            ),
            strict=True,
        )
        return results, dict(zip(DepthResult.__annotations__, views, strict=True))

    def _make_core(self, worker: _core.Worker) -> _core.DepthPipeline:
        return _core.DepthPipeline(worker, self._rectification, self._options)


def _reproject(
    disparity: ArrayT,
    rig: StereoRig | RectifiedRig,
    confidence: Array | None,
    image: Array | None,
    point_shape: tuple[int, ...],
    dtype: str,
    options: Mapping[str, object],
) -> ArrayT:
    worker = shared_worker(device_of("disparity", disparity))
    with Exchange(worker, disparity) as arrays:
        source = arrays.field("disparity", disparity)
        rig = rig_of_map(rig, source.shape)
        extras = arrays.field("confidence", confidence), arrays.optional("image", image)
        result, view = arrays.output((*source.shape[:2], *point_shape), dtype)
        outputs = (ABSENT, view) if point_shape else (view, ABSENT)
        _core.reproject(worker, rig, source, *extras, *outputs, dict(options))
    return arrays.finished(result)


def depth(
    disparity: ArrayT,
    rig: StereoRig | RectifiedRig,
    *,
    confidence: Array | None = None,
    millimetres: bool = False,
    **options: Unpack[DepthLimits],
) -> ArrayT:
    """The depth along the optical axis: float32 metres, with NaN for no value.

    As in ROS's REP 118, what is too near is minus infinity, and what is too far plus infinity.

    Args:
        disparity: Float32 (height, width). The work runs on its device.
        confidence: Needed for `min_confidence`.
        millimetres: Gives uint16 instead, with 0 for all three.
        min_depth, max_depth: Pixels beyond these are too near or too far.
        min_confidence: Less confident pixels get no value.
    """
    refuse_others("depth", options, DepthLimits)
    return _reproject(disparity, rig, confidence, None, (), _depth_type(millimetres), options)


def cloud(
    disparity: ArrayT,
    rig: StereoRig | RectifiedRig,
    *,
    image: Array | None = None,
    confidence: Array | None = None,
    floats_per_point: FloatsPerPoint | None = None,
    **options: Unpack[CloudOptions],
) -> ArrayT:
    """An organised cloud: float32 (height, width, floats_per_point), with NaN for no point.

    It takes the limits of `depth`.

    Args:
        image: The rectified left image, for colour.
        floats_per_point: 3 for x y z, 4 as pcl::PointXYZ, or 8 as pcl::PointXYZRGB. By default 8
            with an image, and else 3.
        transform: A 4x4 matrix, from the rectified left camera's frame to yours.
        channel_order: "rgb" (the default) or "bgr".
        white_level: As for StereoMatcher.
    """
    refuse_others("cloud", options, CloudOptions)
    if floats_per_point is None:
        floats_per_point = 3 if image is None else 8
    point_shape = (_checked(floats_per_point),)
    return _reproject(disparity, rig, confidence, image, point_shape, "float32", options)
