"""Colour from a sensor's raw mosaic."""

from costvol import _core
from costvol._arrays import ArrayT, Exchange, device_of
from costvol._devices import shared_worker
from costvol._options import BayerPattern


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
