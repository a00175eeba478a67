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
    has_second_derivative: bool = False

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


def _sweep(**options):
    def through(module):
        def sweep(reference, sources):
            like = dict(
                dtype=torch.promote_types(reference.dtype, torch.float32), device=reference.device
            )
            views = (
                [[1, 0, 0, 2], [0.125, 1, 0, -1], [0, 0, 1, 0]],
                [[1, 0.25, 0, -3], [0, 1, 0, 0], [0, 0, 1, -1.25]],
            )
            projections = torch.tensor(views, **like).expand(reference.shape[0], -1, -1, -1)
            depths = torch.tensor([0.75, 2.5, 7], **like).expand(reference.shape[0], -1)
            return module.plane_sweep(reference, sources, projections, depths, **options)

        return sweep

    return Case(through(ours), through(plain), [(2, 4, 6, 7), (2, 2, 4, 6, 7)])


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
    ),
    "lookup_along_rows": _both(
        "lookup",
        [(2, 4, 5, 6), (2, 4, 5, 9), (2, 1, 5, 6)],
        dict(radius=2, levels=3, along_rows=True),
        positions=2,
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
    "window_partition": _both(
        "window_partition", [(2, 7, 8, 3)], WINDOWS, has_second_derivative=True
    ),
    "window_merge": _both(
        "window_merge",
        [(12, 3, 4, 3)],
        dict(height=7, width=8, **WINDOWS),
        has_second_derivative=True,
    ),
    "convex_raft": _both("convex_upsample", [(2, 2, 4, 5), (2, 36, 4, 5)], dict(factor=2)),
    "convex_igev": _both("convex_upsample", [(2, 1, 4, 5), (2, 9, 12, 15)], dict(factor=3)),
    "argmin": _both("soft_argmin", [(2, 5, 3, 4)], dict(size=(20, 12, 15))),
    "argmin_values": Case(
        lambda cost, values: ours.soft_argmin(
            cost, size=(7, 5, 6), align_corners=True, values=values, similarity=True
        ),
        lambda cost, values: plain.soft_argmin(-cost, (7, 5, 6), True, values),
        [(2, 4, 3, 4), (2, 7, 5, 6)],
        positions=1,
        constant=1,
    ),
    "volume_lookup": _both(
        "volume_lookup",
        [(2, 3, 11, 4, 5), (2, 1, 4, 5)],
        dict(levels=3, radius=2),
        positions=1,
        constant=1,
    ),
    "sweep_variance": _sweep(),
    "sweep_groups": _sweep(reduce="multiply", groups=2),
    "sweep_subtract": _sweep(reduce="subtract"),
    "concat_volume": _both("concat_volume", FEATURES, dict(min_disparity=-2, max_disparity=4)),
    "census_loss": _both(
        "census_loss",
        [(2, 3, 8, 9), (2, 3, 8, 9), (2, 1, 8, 9)],
        dict(size=5),
        constant=2,
        cancels=True,
    ),
}


def with_gradients(function, inputs):
    """The result, and then the gradients for weights that depend on its shape alone."""
    out = function(*inputs)
    weights = (torch.arange(out.numel(), device=out.device) % 7 + 1).view(out.shape) / 8
    variables = [tensor for tensor in inputs if tensor.requires_grad]
    return [out, *torch.autograd.grad(out, variables, weights.to(out.dtype))]
