"""Views the pixels of an Image message where they lie, or decodes a CompressedImage."""

import re
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

import costvol

_YUV = {
    **dict.fromkeys(("yuv422", "uyvy"), "uyvy"),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), "yuyv"),
    "nv12": "nv12",
    "nv21": "nv21",
}
_CHANNELS = {"mono": 1, "rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}
_TYPES = {"8": "u1", "16": "u2", "8u": "u1", "16u": "u2", "32f": "f4"}


class Picture(NamedTuple):
    pixels: NDArray[Any]
    bayer: Any = None
    yuv: Any = None
    is_bgr: bool = False

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.pixels.shape[:2]
        return width, height * 2 // 3 if self.yuv in ("nv12", "nv21") else height


def stamp_of(message: Any) -> int:
    """In nanoseconds."""
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def picture_of(message: Any) -> Picture:
    """Raises ValueError, naming the cause, for a message that holds no image."""
    return _viewed(message) if hasattr(message, "encoding") else _decoded(message)


def _layout(encoding: str) -> tuple[str, int]:
    """An element's type, and the channels."""
    if encoding in _YUV:
        return "u1", 1 if encoding.startswith("nv") else 2
    if found := re.fullmatch(r"(mono|rgba?|bgra?|bayer_(?:rggb|bggr|grbg|gbrg))(8|16)", encoding):
        return _TYPES[found[2]], _CHANNELS.get(found[1], 1)
    if found := re.fullmatch(r"(8u|16u|32f)c([134])", encoding):
        return _TYPES[found[1]], int(found[2])
    raise ValueError(f"its encoding is {encoding[:40]!r}, which costvol does not know")


def _pattern(encoding: str) -> str | None:
    return encoding[6:10] if encoding.startswith("bayer_") else None


def _viewed(image: Any) -> Picture:
    encoding = image.encoding.strip().lower()
    element, channels = _layout(encoding)
    dtype = numpy.dtype((">" if image.is_bigendian else "<") + element)
    rows = image.height * 3 // 2 if encoding.startswith("nv") else image.height
    row_bytes = image.width * channels * dtype.itemsize
    described = f"{image.width}x{image.height} {encoding}"
    if rows * row_bytes == 0:
        raise ValueError(f"it is {described}, which has no pixels")
    if image.step < row_bytes:
        raise ValueError(
            f"its step is {image.step}, and a row of {described} has {row_bytes} bytes"
        )
    # A spare byte for each row means that the step is too short, which would shear the image.
    if not (rows - 1) * image.step + row_bytes <= len(image.data) < rows * (image.step + 1):
        raise ValueError(
            f"its data has {len(image.data)} bytes, and {described} with a step of {image.step} "
            f"has {rows * image.step}"
        )
    strides = image.step, channels * dtype.itemsize, dtype.itemsize
    pixels: NDArray[Any] = numpy.ndarray(
        (rows, image.width, channels), dtype, image.data, 0, strides
    )
    # OpenCV's own type names stand for its own order.
    is_bgr = channels >= 3 and not encoding.startswith("rgb")
    return Picture(pixels, _pattern(encoding), _YUV.get(encoding), is_bgr)


def _decoded(image: Any) -> Picture:
    try:
        pixels = costvol.decode_image(image.data)
    except costvol.FileError as error:
        raise ValueError(str(error)) from None
    # As "bayer_rggb8; jpeg compressed mono8". The encoder took whatever it was given for BGR.
    original, _, stored = image.format.lower().partition(";")
    pattern = _pattern(original.strip()) if pixels.shape[2] == 1 else None
    return Picture(pixels, pattern, is_bgr="compressed rgb" in stored)
