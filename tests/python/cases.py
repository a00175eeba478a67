"""Each operator with some options, beside the same in plain PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch

import costvol.torch as ours
import plain_operators as plain


@dataclass
class Case:
    operator: Callable
    reference: Callable
    shapes: list
    """Of the inputs. All but `constant` get gradients."""
    positions: int | None = None
    """The input that holds coordinates or a field."""
    constant: int | None = None
    cancels: bool = False
    """It subtracts nearly equal numbers, so float32 is less exact."""

    def inputs(self, device="cpu", dtype=torch.float32):
        tensors = []
        for index, shape in enumerate(self.shapes):
            if index == self.positions:
                # Halfway between 1/16 px, so that no rounding moves one across a pixel's edge.
                values = (torch.randint(-40, 100, shape) + 0.5) / 16
                values = values.to(torch.promote_types(dtype, torch.float32))
            else:
                values = torch.rand(shape, dtype=torch.float64).to(dtype)
            tensors.append(values.to(device).requires_grad_(index != self.constant))
        return tensors


def _both(name, shapes, options, **traits):
    functions = (partial(getattr(module, name), **options) for module in (ours, plain))
    return Case(*functions, shapes, **traits)


def _warp(field_planes, border):
    return Case(
        lambda image, field: ours.warp(image, field, border=border)[0],
        lambda image, field: plain.warp(image, field, border)[0],
        [(2, 3, 9, 11), (2, field_planes, 8, 10)],
        positions=1,
    )


FEATURES = [(2, 6, 9, 11)] * 2
ROWS = [(2, 3, 7, 5), (2, 3, 9, 5)]
IMAGES = [(2, 2, 12, 13)] * 2
GEOMETRY = dict(kernel=(3, 2), stride=(2, 1), padding=(2, -1), dilation=(2, 3), step=(1, 2))
WINDOWS = dict(size=(3, 4), shift=(1, -2))

CASES = {
    "correlation": _both("correlation", FEATURES, dict(patch=(3, 5))),
    "correlation_geometry": _both("correlation", FEATURES, dict(patch=(4, 3), **GEOMETRY)),
    "correlation_subtract": _both(
        "correlation", FEATURES, dict(patch=(3, 2), first=(1, -3), comparison="subtract", groups=3)
    ),
    "disparity_correlation": Case(
        lambda a, b: ours.disparity_correlation(a, b, -1, 3, scale=3, average=True),
        lambda a, b: plain.correlation(a, b, (1, 5), (1, -1), (0, 1))[:, 0] / 2,
        FEATURES,
    ),
    "row_product": _both("row_pairs", ROWS, {}),
    "row_difference": _both("row_pairs", ROWS, dict(comparison="subtract")),
    "lookup": _both(
        "lookup",
        [(2, 4, 5, 6), (2, 4, 7, 9), (2, 2, 5, 6)],
        dict(radius=1, levels=2),
        positions=2,
        constant=2,
    ),
    "lookup_along_rows": _both(
        "lookup",
        [(2, 4, 5, 6), (2, 4, 5, 9), (2, 1, 5, 6)],
        dict(radius=2, levels=3, along_rows=True),
        positions=2,
        constant=2,
    ),
    "ssim": _both("ssim", IMAGES, {}, cancels=True),
    "ssim_box": _both("ssim", IMAGES, dict(window="box", size=3, border="reflect"), cancels=True),
    "ssim_image_means": Case(
        partial(ours.ssim, result="image_means", border="valid"),
        lambda a, b: plain.ssim(a, b, "valid").mean((1, 2, 3)),
        IMAGES,
        cancels=True,
    ),
    "loss": _both("photometric_loss", IMAGES, {}, cancels=True),
    "loss_masked": _both(
        "photometric_loss", [*IMAGES, (2, 1, 12, 13)], {}, constant=2, cancels=True
    ),
    "loss_map": Case(
        partial(ours.photometric_loss, result="map", border="valid", ssim_weight=2, l1_weight=0),
        lambda a, b: (1 - plain.ssim(a, b, "valid")).mean(1, keepdim=True),
        IMAGES,
        cancels=True,
    ),
    "warp_flow": _warp(2, "zero"),
    "warp_disparity": _warp(1, "edge"),
    "window_partition": _both("window_partition", [(2, 7, 8, 3)], WINDOWS),
    "window_merge": _both("window_merge", [(12, 3, 4, 3)], dict(height=7, width=8, **WINDOWS)),
}


def with_gradients(function, inputs):
    """The result, and then the gradients for weights that depend on its shape alone."""
    out = function(*inputs)
    weights = (torch.arange(out.numel(), device=out.device) % 7 + 1).view(out.shape) / 8
    variables = [tensor for tensor in inputs if tensor.requires_grad]
    return [out, *torch.autograd.grad(out, variables, weights.to(out.dtype))]
