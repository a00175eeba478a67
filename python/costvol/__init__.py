"""Stereo matching, optical flow and depth, on NumPy arrays and DLPack tensors.

    left, right = costvol.read_image("left.png"), costvol.read_image("right.png")
    disparity = costvol.disparity(left, right)

`costvol.torch` has the differentiable operators, and `costvol.compat` the same under the names of
the PyTorch extensions that they replace. Only those two need PyTorch.
"""

from costvol import _core
from costvol._datasets import Dataset, DatasetPair, GroundTruth, Scoreboard
from costvol._depth import DepthPipeline, DepthResult, cloud, depth
from costvol._devices import SystemInfo, info
from costvol._errors import DeviceError, FileError, GpuWarning, PairWarning, RigWarning
from costvol._files import (
    decode_image,
    read_disparity,
    read_field,
    read_flow,
    read_image,
    read_mask,
    write_cloud,
    write_confidence,
    write_depth,
    write_disparity,
    write_flow,
    write_png,
)
from costvol._flow import FlowMatcher, FlowResult, flow
from costvol._frames import FramePairing, list_frames, pair_frames, read_pair
from costvol._health import HealthRecord, StereoHealth
from costvol._motion import CameraMotion, MotionPipeline, SceneFlow
from costvol._obstacles import (
    Obstacles,
    ScanLayout,
    count_voxels,
    obstacles,
    write_height,
    write_scan,
)
from costvol._raw_formats import demosaic, yuv_to_rgb
from costvol._rig import (
    Camera,
    ImageSize,
    RawRig,
    Rectification,
    RectifiedRig,
    RigFit,
    StereoRig,
    fit_rig,
    parse_rig,
    read_rig,
    rectification_for,
)
from costvol._score import ErrorSums, Score, fill_like_kitti, score
from costvol._stereo import (
    DisparityRange,
    PairDiagnosis,
    RangeChoice,
    StereoMatcher,
    StereoResult,
    choose_range,
    diagnose_pair,
    disparity,
    estimate_range,
    fill_holes,
)

__version__: str = _core.version()

__all__ = [
    "Camera",
    "CameraMotion",
    "Dataset",
    "DatasetPair",
    "DepthPipeline",
    "DepthResult",
    "DeviceError",
    "DisparityRange",
    "ErrorSums",
    "FileError",
    "FlowMatcher",
    "FlowResult",
    "FramePairing",
    "GpuWarning",
    "GroundTruth",
    "HealthRecord",
    "ImageSize",
    "MotionPipeline",
    "Obstacles",
    "PairDiagnosis",
    "PairWarning",
    "RangeChoice",
    "RawRig",
    "Rectification",
    "RectifiedRig",
    "RigFit",
    "RigWarning",
    "ScanLayout",
    "SceneFlow",
    "Score",
    "Scoreboard",
    "StereoHealth",
    "StereoMatcher",
    "StereoResult",
    "StereoRig",
    "SystemInfo",
    "choose_range",
    "cloud",
    "count_voxels",
    "decode_image",
    "demosaic",
    "depth",
    "diagnose_pair",
    "disparity",
    "estimate_range",
    "fill_holes",
    "fill_like_kitti",
    "fit_rig",
    "flow",
    "info",
    "list_frames",
    "obstacles",
    "pair_frames",
    "parse_rig",
    "read_disparity",
    "read_field",
    "read_flow",
    "read_image",
    "read_mask",
    "read_pair",
    "read_rig",
    "rectification_for",
    "score",
    "write_cloud",
    "write_confidence",
    "write_depth",
    "write_disparity",
    "write_flow",
    "write_height",
    "write_png",
    "write_scan",
    "yuv_to_rgb",
]

# Pickles name a class by its module, and must outlive the private ones.
for _name in __all__:
    globals()[_name].__module__ = __name__
