"""The cost volumes: local correlation, row all-pairs, and RAFT's lookup."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional

from costvol import _core
from costvol.torch._arguments import PerAxis, as_positions, integer, per_axis, require_tensors
from costvol.torch._gradients import differentiable
from costvol.torch._launch import into_new, launch
from costvol.torch._plain import volumes as plain
from costvol.torch._registry import Options

Comparison = Literal["multiply", "subtract"]
Pair = Sequence[int]

_FEATURES = "Tensor a, Tensor b"


def _with_pairs(options: Options) -> Options:
    """The operator takes its seven pairs as one list, as the dispatcher is slow on each list."""
    flat = options[1]
    pairs = flat[0:2], flat[2:4], flat[4:6], flat[6:8], flat[8:10], flat[10:12], flat[12:14]
    return options[0], *pairs, *options[2:]


def _run_correlation(a: Tensor, b: Tensor, *packed: Any) -> Tensor:
    options = _with_pairs(packed)
    out = a.new_empty(_core.correlation_shape(a.shape, options))
    launch(_core.correlation, (a, b, out), options)
    return out


def _fake_correlation(a: Tensor, b: Tensor, *packed: Any) -> Tensor:
    _, patch, _, _, kernel, stride, padding, dilation, groups, _, _, flatten = _with_pairs(packed)
    sides = [
        (size + 2 * padding[axis] - (kernel[axis] - 1) * dilation[axis] - 1) // stride[axis] + 1
        for axis, size in enumerate(a.shape[2:])
    ]
    displacements = [patch[0] * patch[1]] if flatten else patch
    return a.new_empty((a.shape[0], *([] if groups is None else [groups]), *displacements, *sides))


_correlation = differentiable(
    "correlation",
    _FEATURES,
    "str comparison, int[14] geometry, int? groups, float scale, bool average, bool flatten",
    _run_correlation,
    _fake_correlation,
    plain.correlation,
    backward_options=_with_pairs,
)
_correlation.define_autocast(narrowed=2)


def correlation(
    a: Tensor,
    b: Tensor,
    *,
    patch: PerAxis = 9,
    step: PerAxis = 1,
    first: PerAxis | None = None,
    kernel: PerAxis = 1,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    comparison: Comparison = "multiply",
    groups: int | None = None,
    scale: float = 1.0,
    average: bool = False,
    flatten: bool = False,
) -> Tensor:
    """Compares each pixel of `a` with a patch of displaced pixels of `b`, summed over channels.

    Both are (N, C, H, W), and zero outside. The result is (N, patch y, patch x, oH, oW).

    Args:
        patch: How many displacements there are.
        step: From one displacement to the next. It may be negative.
        first: The first displacement. By default it is -((patch - 1) // 2) step.
        kernel, stride, padding, dilation: The window that is summed, as for a convolution.
        comparison: "multiply" for a b, or "subtract" for |a - b|.
        groups: Splits the channels into this many runs, each with a volume on an axis after N.
        scale: Multiplies the result.
        average: Also divides by the number of terms.
        flatten: Gives the displacements one axis instead of two.
    """
    require_tensors("correlation", a=a, b=b)
    patch = per_axis("correlation: patch", patch)
    step = per_axis("correlation: step", step)
    if first is None:
        first = -((patch[0] - 1) // 2) * step[0], -((patch[1] - 1) // 2) * step[1]
    geometry = (
        *patch,
        *per_axis("correlation: first", first),
        *step,
        *per_axis("correlation: kernel", kernel),
        *per_axis("correlation: stride", stride),
        *per_axis("correlation: padding", padding),
        *per_axis("correlation: dilation", dilation),
    )
    groups = None if groups is None else integer("correlation: groups", groups)
    out: Tensor = _correlation(a, b, comparison, geometry, groups, scale, average, flatten)
    return out


def disparity_correlation(
    left: Tensor,
    right: Tensor,
    min_disparity: int,
    max_disparity: int,
    *,
    comparison: Comparison = "multiply",
    groups: int | None = None,
    scale: float = 1.0,
    average: bool = False,
) -> Tensor:
    """A stereo volume (N, D, H, W), or (N, groups, D, H, W). Both ends of the range are included.

    Index k compares x of `left` with x - (min_disparity + k) of `right`. The options are those of
    `correlation`.
    """
    if max_disparity < min_disparity:
        raise ValueError(
            f"correlation: max_disparity is {max_disparity}; it must be at least {min_disparity}"
        )
    return correlation(
        left,
        right,
        patch=(1, max_disparity - min_disparity + 1),
        step=(1, -1),
        first=(0, -min_disparity),
        comparison=comparison,
        groups=groups,
        scale=scale,
        average=average,
        flatten=True,
    )


def _run_row_pairs(a: Tensor, b: Tensor, *options: Any) -> Tensor:
    out = a.new_empty(_core.row_pairs_shape(a.shape, b.shape))
    launch(_core.row_pairs, (a, b, out), options)
    return out


def _fake_row_pairs(a: Tensor, b: Tensor, *_: Any) -> Tensor:
    return a.new_empty((*a.shape[:3], b.shape[2]))


_row_pairs = differentiable(
    "row_pairs",
    _FEATURES,
    "str comparison, float scale",
    _run_row_pairs,
    _fake_row_pairs,
    plain.row_pairs,
)
_row_pairs.define_autocast(narrowed=2)


def row_pairs(
    a: Tensor, b: Tensor, *, comparison: Comparison = "multiply", scale: float = 1.0
) -> Tensor:
    """Compares each pixel of `a` (N, H, W1, C) with every pixel in that row of `b` (N, H, W2, C).

    The result is (N, H, W1, W2). Permute channels-first features; that copies nothing.
    """
    require_tensors("row_pairs", a=a, b=b)
    out: Tensor = _row_pairs(a, b, comparison, scale)
    return out


def _fake_lookup(
    a: Tensor, b: Tensor, coords: Tensor, radius: Pair, levels: int, along_rows: bool, scale: Any
) -> Tensor:
    samples = (2 * radius[1] + 1) * (1 if along_rows else 2 * radius[0] + 1)
    return a.new_empty((a.shape[0], levels * samples, *a.shape[2:]))


def _gradient_of_coords(
    a: Tensor,
    b: Tensor,
    coords: Tensor,
    grad_out: Tensor,
    radius: Pair,
    levels: int,
    along_rows: bool,
    scale: float | None,
) -> Tensor:
    """At whole coordinates a lookup gives the products themselves, whose steps are the slopes."""
    a, b, grad_out = (each.to(coords.dtype) for each in (a, b, grad_out))
    across = 2 * radius[1] + 1
    wider = radius[0] + 1, radius[1] + 1
    slopes = torch.zeros_like(coords)
    for level, grads in enumerate(grad_out.chunk(levels, 1)):
        if level > 0:
            b = functional.avg_pool2d(b, (1, 2) if along_rows else 2)
        place = coords / 2**level
        products = _lookup(a, b, place.floor(), wider, 1, along_rows, scale)
        products, grads = (
            products.unflatten(1, (across + 2, -1))[:, 1:],
            grads.unflatten(1, (across, -1)),
        )
        if along_rows:
            by_x = (grads * products.diff(dim=1)).sum((1, 2))
            slope = torch.stack([by_x, torch.zeros_like(by_x)][: coords.shape[1]], 1)
        else:
            right, down = (place - place.floor()).nan_to_num()[:, :, None, None].unbind(1)
            by_x, by_y = products[:, :, 1:].diff(dim=1), products[:, :, 1:].diff(dim=2)
            between = (
                by_x[:, :, :-1].lerp(by_x[:, :, 1:], down),
                by_y[:, :-1].lerp(by_y[:, 1:], right),
            )
            slope = torch.stack([(grads * each).sum((1, 2)) for each in between], 1)
        slopes = slopes + slope / 2**level
    return slopes


_lookup = differentiable(
    "lookup",
    f"{_FEATURES}, Tensor coords",
    "int[2] radius, int levels, bool along_rows, float? scale",
    into_new(_core.lookup, _core.lookup_shape, 3),
    _fake_lookup,
    plain.lookup,
    positions=1,
    last_gradient=_gradient_of_coords,
)
# A network looks up the same features many times.
_lookup.define_autocast(narrowed=2, saves_uncast=True)


def lookup(
    a: Tensor,
    b: Tensor,
    coords: Tensor,
    *,
    radius: PerAxis = 4,
    levels: int = 4,
    along_rows: bool = False,
    scale: float | None = None,
) -> Tensor:
    """What RAFT reads from its all-pairs volume, computed without that volume.

    The result is (N, levels (2 radius + 1)^2, H, W), with the x offset slower than the y offset.

    Args:
        a: (N, C, H, W).
        b: (N, C, H2, W2), and zero outside. Each further level pools it by 2.
        coords: (N, 2, H, W), which holds (x, y) in the pixels of `b`. Its gradient takes about as
            long as another lookup.
        along_rows: RAFT-Stereo's form: each pixel samples its own row, at x alone. The result has
            levels (2 radius + 1) channels.
        scale: By default 1 / sqrt(C).
    """
    require_tensors("lookup", a=a, b=b, coords=coords)
    radius = per_axis("lookup: radius", radius)
    levels = integer("lookup: levels", levels)
    out: Tensor = _lookup(a, b, as_positions(coords, a), radius, levels, along_rows, scale)
    return out
