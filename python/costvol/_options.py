"""The keywords of the matchers. Their defaults and their checks are the library's."""

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, TypedDict

from numpy.typing import ArrayLike

if sys.version_info >= (3, 11):
    from typing import Unpack as Unpack
elif TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    Unpack = dict  # Any subscriptable name serves annotations at run time.

Preset = Literal["fast", "accurate"]
BayerPattern = Literal["rggb", "bggr", "grbg", "gbrg"]
YuvFormat = Literal["yuyv", "uyvy", "nv12", "nv21"]


class FlowOptions(TypedDict, total=False):
    preset: Preset
    cost: Literal["census", "multiply", "subtract"]
    white_level: float | None
    bayer: BayerPattern | None
    weights: str | os.PathLike[str] | None


class StereoTuning(TypedDict, total=False):
    preset: Preset
    cost: Literal["census", "abs_diff", "multiply", "subtract"]
    fill: bool
    white_level: float | None
    bayer: BayerPattern | None
    memory_limit: int
    step_penalty: int | None
    jump_penalty: int | None
    uniqueness_percent: int
    left_right_tolerance: int
    speckle_size: int
    correct_drift: bool
    require_evidence: bool
    reach: int | None
    weights: str | os.PathLike[str] | None


class StereoOptions(StereoTuning, total=False):
    min_disparity: int
    max_disparity: int


class DepthLimits(TypedDict, total=False):
    min_depth: float
    max_depth: float
    min_confidence: float


class PointOptions(DepthLimits, total=False):
    transform: ArrayLike


class ObstacleOptions(PointOptions, total=False):
    voxel_size: float
    min_voxel_points: int
    ground_plane: ArrayLike | None
    up: ArrayLike | None
    max_tilt_degrees: float
    min_height: float
    max_height: float
    max_range: float | None
    bearing_degrees: float
    min_scan_points: int


class DepthOptions(ObstacleOptions, total=False):
    channel_order: Literal["rgb", "bgr"]
    yuv: YuvFormat | None


class CloudOptions(PointOptions, total=False):
    channel_order: Literal["rgb", "bgr"]
    white_level: float | None


class PipelineOptions(StereoOptions, DepthOptions, total=False):
    pass


class MotionOptions(PipelineOptions, total=False):
    flow_weights: str | os.PathLike[str] | None
    remove_camera_motion: bool


def refuse_others(caller: str, options: Mapping[str, object], allowed: type) -> None:
    """For a caller that takes fewer options than the library's struct has."""
    if others := sorted(options.keys() - allowed.__annotations__.keys()):
        raise TypeError(f"{caller}: there is no option {others[0]}")
