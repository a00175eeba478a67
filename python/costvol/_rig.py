"""A stereo rig's calibration, and the files that hold one.

Lengths are in metres. A camera's frame has x to the right, y down and z forward, and pixel centres
lie at whole numbers.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import Array, Exchange, device_of
from costvol._devices import Placement, shared_worker
from costvol._errors import RigWarning
from costvol._files import Path, path_text
from costvol._options import BayerPattern, YuvFormat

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
    """The right camera's centre less the left one's, along the baseline."""
    size: tuple[int, int] | None = None
    left_rotation: Numbers = field(default_factory=_identity)
    """From the raw camera's frame to the rectified one."""
    right_rotation: Numbers = field(default_factory=_identity)
    mounting: Literal["right", "below", "above"] = "right"
    """Where the second camera is. A stacked rig's disparity is vertical, and fy gives its depth."""

    def scaled(self, size: tuple[int, int]) -> "RectifiedRig":
        """For the same images after resizing to (width, height)."""
        return cast(RectifiedRig, _whole(self).scaled(size).rectified)

    def cropped(self, x: int, y: int, size: tuple[int, int]) -> "RectifiedRig":
        """For the part of the images that has this top left corner and (width, height)."""
        return cast(RectifiedRig, _whole(self).cropped(x, y, size).rectified)


@dataclass(frozen=True, eq=False)
class StereoRig:
    """It has either part, or both if the file also says how to rectify."""

    raw: RawRig | None = None
    rectified: RectifiedRig | None = None
    lens_is_a_guess: bool = False
    """The file names no lens, and its four coefficients would suit either."""
    lacks_raw_cameras: bool = False
    """The file shows that the cameras' images need rectifying, but lacks their intrinsics."""

    def scaled(self, size: tuple[int, int]) -> "StereoRig":
        """For the cameras' images after resizing to (width, height)."""
        return _core.scaled(self, size)

    def cropped(self, x: int, y: int, size: tuple[int, int]) -> "StereoRig":
        """For the part of the cameras' images that has this top left corner and (width, height)."""
        return _core.cropped(self, (x, y), size)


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


@dataclass(frozen=True, eq=False)
class RigFit:
    """What `fit_rig` finds."""

    rectification: Rectification
    remark: str
    """For the user: what is done to the images, and on what evidence."""


def read_rig(
    path: Path,
    other_path: Path | None = None,
    *,
    cameras: tuple[int, int] | None = None,
    metres_per_unit: float | None = None,
    lens: Lens | None = None,
    size: tuple[int, int] | None = None,
    images: tuple[int, int] | None = None,
) -> StereoRig:
    """Reads a calibration, whose format is recognised by content.

    Args:
        other_path: For a file of each camera, or OpenCV's intrinsics and extrinsics.
        cameras: The left and right camera of a file that numbers them; KITTI's default is (2, 3).
        metres_per_unit: Needed if the baseline is not from 1 mm to 1.5 m in the format's own unit.
        lens: For files that name none.
        size: The (width, height) that was calibrated, if the file does not say.
        images: The (width, height) of the images to come, if the file has several resolutions.
    """
    paths = [path_text(each) for each in ((path,) if other_path is None else (path, other_path))]
    options = {"cameras": cameras, "metres_per_unit": metres_per_unit, "lens": lens}
    return _core.read_rig(paths, {**options, "size": size, "images": images})


def parse_rig(texts: Mapping[str, str], *, metres_per_unit: float | None = None) -> StereoRig:
    """`read_rig` for one or two texts, by the names that errors are to call them."""
    return _core.parse_rig(list(texts.items()), {"metres_per_unit": metres_per_unit})


def _whole(rig: StereoRig | RawRig | RectifiedRig) -> StereoRig:
    if isinstance(rig, RawRig):
        return StereoRig(raw=rig)
    return StereoRig(rectified=rig) if isinstance(rig, RectifiedRig) else rig


def rectification_for(
    rig: StereoRig | RawRig | RectifiedRig,
    images: tuple[int, int],
    *,
    size: tuple[int, int] | None = None,
    zoom: float = 1,
    rectified: bool = False,
) -> Rectification:
    """Prepares a rig for a DepthPipeline. With a pair at hand, `fit_rig` is safer.

    Args:
        images: Their (width, height).
        size: Of the rectified images; by default the same.
        zoom: Below 1 the view is wider, which a fisheye needs to keep more than its middle.
        rectified: The images are rectified already, though the rig has raw cameras.
    """
    whole = _whole(rig)
    cameras = StereoRig(rectified=whole.rectified) if rectified else whole
    return _core.rectification_for(cameras, (images, size, zoom))


def rig_of_map(rig: StereoRig | RectifiedRig, shape: tuple[int, ...]) -> RectifiedRig:
    """The cameras of a disparity map with this shape."""
    if not isinstance(rig, StereoRig):
        return rig
    if rig.rectified is None:
        raise ValueError("rig has only raw cameras; use the rig of its rectification_for")
    height, width = (*shape, 1, 1)[:2]
    return rectification_for(rig, (width, height), rectified=True).rig


def fit_rig(
    rig: StereoRig | RawRig | RectifiedRig,
    left: Array,
    right: Array,
    *,
    size: tuple[int, int] | None = None,
    zoom: float = 1,
    rectified: bool | None = None,
    bayer: BayerPattern | None = None,
    yuv: YuvFormat | None = None,
    device: object = "auto",
    threads: int | None = None,
) -> RigFit:
    """`rectification_for`, with a look at one of the rig's pairs.

    The reading that lines the images up best settles whether they are rectified already, unless
    `rectified` says so, and which lens four coefficients belong to. If they suit both readings,
    they are taken as raw, with a RigWarning.
    """
    placement = Placement(device, threads)
    worker = shared_worker(placement.choose(device_of("left", left)), placement.threads)
    with Exchange(worker, left) as arrays:
        pair = arrays.view("left", left), arrays.view("right", right)
        options = (size, zoom, rectified, bayer, yuv)
        rectification, remark, is_evident = _core.fit_rig(worker, _whole(rig), *pair, options)
    if not is_evident:
        warnings.warn(remark, RigWarning, stacklevel=2)
    return RigFit(rectification, remark)
