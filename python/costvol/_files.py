"""Image, disparity, flow, depth and cloud files. Failures raise FileError.

Readers give NumPy arrays. Writers take any array, on any device, and never leave a partial file.
"""

import os
import warnings
from typing import Any

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import Array, field_view, to_numpy

Path = str | os.PathLike[str]
Field = NDArray[numpy.float32]


def path_text(path: Path) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"the path {text!r} has a null character")
    return text


def read_image(path: Path) -> NDArray[Any]:
    """PNG, JPEG, PGM, PPM, PFM or NPY, as (height, width, channels): grey or RGB, and maybe alpha.

    It is uint8 or uint16, or float32. EXIF rotation is ignored, as it would undo
    rectification.
    """
    return _core.read_image(path_text(path))


def decode_image(data: bytes | memoryview | NDArray[numpy.uint8]) -> NDArray[Any]:
    """`read_image` for a file's bytes, such as a compressed camera message has."""
    return _core.decode_image(_core.View("data", numpy.frombuffer(data, numpy.uint8)))


def read_mask(path: Path) -> NDArray[numpy.uint8]:
    """(height, width), with 1 where the image is not 0. Middlebury's 128 for occlusions gives 0."""
    return _core.read_mask(path_text(path))


def read_field(path: Path) -> Field:
    """A disparity or a flow, whichever the file holds."""
    return _core.read_field(path_text(path))


def read_disparity(path: Path) -> Field:
    """KITTI PNG, PFM or NPY, as (height, width) with NaN for no value."""
    return _core.read_disparity(path_text(path))


def read_flow(path: Path) -> Field:
    """KITTI PNG, FLO, PFM or NPY, as (height, width, 2) with NaN for no value."""
    return _core.read_flow(path_text(path))


def _warn_of_lost(path: Path, count: int, roomier: str) -> int:
    if count:
        warnings.warn(
            f"{os.fspath(path)}: {count} values do not fit the format, and were written as no "
            f"value; {roomier} holds them",
            stacklevel=3,
        )
    return count


def write_png(path: Path, image: Array) -> None:
    """Takes what `read_image` gives, or (height, width)."""
    _core.write_png(path_text(path), _core.View("image", to_numpy("image", image)))


def write_disparity(path: Path, disparity: Array) -> int:
    """Writes .pfm, .npy, or KITTI's .png, which is refused for disparities from 256 up, or -1 down.

    Returns, and warns of, how many values just below 0 a .png lost.
    """
    lost = _core.write_disparity(path_text(path), field_view("disparity", disparity))
    return _warn_of_lost(path, lost, ".pfm")


def write_flow(path: Path, flow: Array) -> int:
    """Writes .flo, .npy, or KITTI's .png, which is refused for motions of 512 px or more.

    Returns, and warns of, how many vectors a .flo lost, being beyond 1e9 px.
    """
    return _warn_of_lost(path, _core.write_flow(path_text(path), field_view("flow", flow)), ".npy")


def write_confidence(path: Path, confidence: Array) -> None:
    """Writes .pfm, .npy, or a 16-bit .png in which 65535 stands for 1."""
    values = to_numpy("confidence", confidence, masked_as=0)
    _core.write_confidence(path_text(path), field_view("confidence", values))


def write_depth(path: Path, depth: Array) -> int:
    """Takes what `depth` gives. Writes .pfm or .npy in metres, or .png in millimetres.

    Returns, and warns of, how many values did not fit.
    """
    values = to_numpy("depth", depth, masked_as=0)
    if values.dtype == numpy.uint16:
        depth = numpy.where(values > 0, values / 1000, numpy.nan)
    lost = _core.write_depth(path_text(path), field_view("depth", depth))
    return _warn_of_lost(path, lost, ".pfm")


def write_cloud(path: Path, cloud: Array) -> None:
    """Writes a binary .pcd, which stays organised, or a binary .ply of the points that exist.

    The cloud is (height, width, floats), or (points, floats).
    """
    _core.write_cloud(path_text(path), field_view("cloud", cloud))
