"""Stereo matching, optical flow and depth, on NumPy arrays and DLPack tensors.

    left, right = costvol.read_image("left.png"), costvol.read_image("right.png")
    disparity = costvol.disparity(left, right)

`costvol.torch` has the differentiable operators, and `costvol.compat` the same under the names of
the PyTorch extensions that they replace. Only those two need PyTorch.
"""

from costvol import _core
from costvol._bayer import demosaic
from costvol._datasets import Dataset, DatasetPair, GroundTruth, Scoreboard
from costvol._depth import DepthPipeline, DepthResult, cloud, depth
from costvol._devices import SystemInfo, info
from costvol._errors import DeviceError, FileError, GpuWarning, PairWarning, RigWarning
from costvol._files import (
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
from costvol._rig import (
    Camera,
    ImageSize,
    RawRig,
    Rectification,
    RectifiedRig,
    RigFit,
    StereoRig,
    fit_rig,
    read_rig,
    rectification_for,
)
from costvol._score import ErrorSums, Score, fill_like_kitti, score
from costvol._stereo import (
    DisparityRange,
    PairDiagnosis,
    StereoMatcher,
    StereoResult,
    diagnose_pair,
    disparity,
    estimate_range,
    fill_holes,
)

__version__: str = _core.version()

__all__ = [
    "demosaic",
    "FramePairing",
    "list_frames",
    "pair_frames",
    "read_pair",
    "RigFit",
    "fit_rig",
    "Camera",
    "Dataset",
    "DatasetPair",
    "DepthPipeline",
    "DepthResult",
    "MotionPipeline",
    "CameraMotion",
    "SceneFlow",
    "DeviceError",
    "DisparityRange",
    "ErrorSums",
    "FileError",
    "FlowMatcher",
    "FlowResult",
    "GpuWarning",
    "GroundTruth",
    "ImageSize",
    "PairDiagnosis",
    "PairWarning",
    "RawRig",
    "Rectification",
    "RectifiedRig",
    "RigWarning",
    "Score",
    "Scoreboard",
    "HealthRecord",
    "StereoHealth",
    "StereoMatcher",
    "StereoResult",
    "StereoRig",
    "SystemInfo",
    "cloud",
    "depth",
    "diagnose_pair",
    "disparity",
    "estimate_range",
    "fill_holes",
    "fill_like_kitti",
    "flow",
    "info",
    "read_disparity",
    "read_field",
    "read_flow",
    "read_image",
    "read_mask",
    "read_rig",
    "rectification_for",
    "score",
    "write_cloud",
    "write_confidence",
    "write_depth",
    "write_disparity",
    "write_flow",
    "write_png",
]

# Pickles name a class by its module, and must outlive the private ones.
for _name in __all__:
    globals()[_name].__module__ = __name__
