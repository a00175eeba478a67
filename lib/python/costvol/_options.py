"""The keywords of the matchers. Their defaults and their checks are the library's."""

from typing import Literal, TypedDict

from numpy.typing import ArrayLike

Preset = Literal["fast", "accurate"]


class FlowOptions(TypedDict, total=False):
    preset: Preset
    cost: Literal["census", "multiply", "subtract"]
    white_level: float | None


class StereoTuning(TypedDict, total=False):
    preset: Preset
    cost: Literal["census", "abs_diff", "multiply", "subtract"]
    fill: bool
    white_level: float | None
    memory_limit: int
    step_penalty: int | None
    jump_penalty: int | None
    uniqueness_percent: int
    left_right_tolerance: int
    speckle_size: int


class StereoOptions(StereoTuning, total=False):
    min_disparity: int
    max_disparity: int


class DepthOptions(TypedDict, total=False):
    min_depth: float
    max_depth: float
    min_confidence: float
    transform: ArrayLike
    channel_order: Literal["rgb", "bgr"]


class CloudOptions(DepthOptions, total=False):
    white_level: float | None


class PipelineOptions(StereoOptions, DepthOptions, total=False):
    pass
