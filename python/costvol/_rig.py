"""A stereo rig's calibration, and the files that hold one.

Lengths are in metres. A camera's frame has x to the right, y down and z forward, and pixel centres
lie at whole numbers.
"""

import warnings
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._errors import RigWarning
from costvol._files import Path, path_text

Lens = Literal["pinhole", "fisheye"]
Numbers = NDArray[numpy.float64]


class ImageSize(NamedTuple):
    """In OpenCV's order, which is the reverse of an array's shape."""

    width: int
    height: int


def _identity() -> Numbers:
    return numpy.eye(3)


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera matrix, and OpenCV's distortion coefficients for that lens."""

    matrix: Numbers
    distortion: Numbers = field(default_factory=lambda: numpy.zeros(0))
    lens: Lens = "pinhole"
    size: tuple[int, int] | None = None


@dataclass(frozen=True, eq=False)
class RawRig:
    """Two cameras as they are mounted.

    A point p of the left camera's frame is at `rotation @ p + translation` in the right one's.
    """

    left: Camera
    right: Camera
    rotation: Numbers
    translation: Numbers


@dataclass(frozen=True, eq=False)
class RectifiedRig:
    """Two ideal cameras with the same rows. A disparity d lies at fx baseline / (d + doffs)."""

    fx: float
    fy: float
    cx: float
    cy: float
    baseline: float
    doffs: float = 0
    """The right camera's cx less the left one's."""
    size: tuple[int, int] | None = None
    left_rotation: Numbers = field(default_factory=_identity)
    """From the raw camera's frame to the rectified one."""
    right_rotation: Numbers = field(default_factory=_identity)


@dataclass(frozen=True, eq=False)
class StereoRig:
    """It has either part, or both if the file also says how to rectify."""

    raw: RawRig | None = None
    rectified: RectifiedRig | None = None
    lens_is_a_guess: bool = False
    """The file names no lens, and its four coefficients were taken as a pinhole's."""


@dataclass(frozen=True, eq=False)
class Rectification:
    """The way from a rig's images to rectified ones."""

    rig: RectifiedRig
    """With its size."""
    raw_size: tuple[int, int]
    left_map: NDArray[numpy.float32] | None = None
    """(height, width, 2): each rectified pixel's (x, y) in the raw image, or NaN if it has none.
    Both maps are None if the images are rectified already."""
    right_map: NDArray[numpy.float32] | None = None


def read_rig(
    path: Path,
    other_path: Path | None = None,
    *,
    cameras: tuple[int, int] | None = None,
    metres_per_unit: float | None = None,
    lens: Lens | None = None,
    size: tuple[int, int] | None = None,
) -> StereoRig:
    """Reads KITTI, Middlebury, OpenCV, ROS camera_info or Kalibr files, recognised by content.

    Args:
        other_path: For ROS's two cameras, or OpenCV's intrinsics and extrinsics.
        cameras: The left and right camera of a KITTI or Kalibr file; KITTI's default is (2, 3).
        metres_per_unit, lens: For OpenCV's files, which state neither; 1 and pinhole by default.
        size: The (width, height) that was calibrated, if the file does not say.
    """
    paths = [path_text(each) for each in ((path,) if other_path is None else (path, other_path))]
    options = {"cameras": cameras, "metres_per_unit": metres_per_unit, "lens": lens, "size": size}
    return _core.read_rig(paths, options)


def rectification_for(
    rig: StereoRig | RawRig | RectifiedRig,
    images: tuple[int, int],
    *,
    size: tuple[int, int] | None = None,
    zoom: float = 1,
) -> Rectification:
    """Prepares a rig for a DepthPipeline.

    Args:
        images: Their (width, height).
        size: Of the rectified images; by default the same.
        zoom: Below 1 the view is wider, which a fisheye needs to keep more than its middle.
    """
    if isinstance(rig, RawRig):
        rig = StereoRig(raw=rig)
    elif isinstance(rig, RectifiedRig):
        rig = StereoRig(rectified=rig)
    rectification = _core.rectification_for(rig, (images, size, zoom))
    for doubt in _core.doubts_about(rig, images):
        warnings.warn(doubt, RigWarning, stacklevel=2)
    return rectification
