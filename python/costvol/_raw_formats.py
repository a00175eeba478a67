"""Colour from a sensor's raw mosaic, or from a driver's YUV."""

from costvol import _core
from costvol._arrays import ArrayT, Exchange, device_of
from costvol._devices import shared_worker
from costvol._options import BayerPattern, YuvFormat


def demosaic(mosaic: ArrayT, pattern: BayerPattern, *, out: ArrayT | None = None) -> ArrayT:
    """RGB (height, width, 3) of the mosaic's type, on its device.

    `pattern` has the colours of the top left 2x2 pixels, row by row. The matchers do this
    themselves if they are given `bayer`.
    """
    worker = shared_worker(device_of("mosaic", mosaic))
    with Exchange(worker, mosaic) as arrays:
        source = arrays.view("mosaic", mosaic)
        result, view = arrays.output((*source.shape[:2], 3), source.dtype, out)
        _core.demosaic(worker, source, pattern, view)
    return arrays.finished(result)


def yuv_to_rgb(yuv: ArrayT, format: YuvFormat, *, out: ArrayT | None = None) -> ArrayT:
    """Uint8 RGB (height, width, 3) on the image's device, by BT.601 with Y from 16 to 235.

    As in OpenCV, "yuyv" and "uyvy" are (height, width, 2), and "nv12" and "nv21" are
    (1.5 height, width). The pipelines do this themselves if they are given `yuv`.
    """
    worker = shared_worker(device_of("yuv", yuv))
    with Exchange(worker, yuv) as arrays:
        source = arrays.view("yuv", yuv)
        result, view = arrays.output(_core.rgb_shape(source, format), "uint8", out)
        _core.yuv_to_rgb(worker, source, format, view)
    return arrays.finished(result)
