"""The cost volumes that keep their channels: concatenation, and the plane sweep."""

from typing import Any, Literal

import torch
from torch import Tensor

from costvol import _core
from costvol.torch._arguments import as_positions, integer, require_tensors
from costvol.torch._gradients import differentiable
from costvol.torch._launch import into_new, launch
from costvol.torch._plain import volumes as plain


def _fake_concat(left: Tensor, right: Tensor, lowest: int, highest: int, mask_left: bool) -> Tensor:
    count, channels, height, width = left.shape
    return left.new_empty((count, 2 * channels, highest - lowest + 1, height, width))


_concat = differentiable(
    "concat_volume",
    "Tensor left, Tensor right",
    "int min_disparity, int max_disparity, bool mask_left",
    into_new(_core.concat_volume, _core.concat_volume_shape, 2),
    _fake_concat,
    plain.concat_volume,
)
_concat.define_autocast(narrowed=2)


def concat_volume(
    left: Tensor, right: Tensor, min_disparity: int, max_disparity: int, *, mask_left: bool = True
) -> Tensor:
    """(N, 2 C, D, H, W) from two (N, C, H, W): left[y, x], and then right[y, x - d].

    Both ends of the range are included. Where x - d lies outside, the right half is 0, and with
    `mask_left` the left half too.
    """
    require_tensors("concat_volume", left=left, right=right)
    ends = (
        integer("concat_volume: min_disparity", min_disparity),
        integer("concat_volume: max_disparity", max_disparity),
    )
    out: Tensor = _concat(left, right, *ends, mask_left)
    return out


def _run_sweep(
    reference: Tensor, sources: Tensor, projections: Tensor, depths: Tensor, *given: Any
) -> Tensor:
    options = *given, False
    out = reference.new_empty(_core.plane_sweep_shape(reference.shape, depths.shape, options))
    launch(_core.plane_sweep, (reference, sources, projections, depths, out), options)
    return out


def _fake_sweep(
    reference: Tensor,
    sources: Tensor,
    projections: Tensor,
    depths: Tensor,
    reduce: str,
    groups: int,
) -> Tensor:
    count, channels, height, width = reference.shape
    return reference.new_empty(
        (count, channels if reduce == "variance" else groups, depths.shape[1], height, width)
    )


_sweep = differentiable(
    "plane_sweep",
    "Tensor reference, Tensor sources, Tensor projections, Tensor depths",
    "str reduce, int groups",
    _run_sweep,
    _fake_sweep,
    plain.plane_sweep,
    positions=2,
    backward_options=lambda options: (*options, torch.are_deterministic_algorithms_enabled()),
)
_sweep.define_autocast(narrowed=2)


def plane_sweep(
    reference: Tensor,
    sources: Tensor,
    projections: Tensor,
    depths: Tensor,
    *,
    reduce: Literal["variance", "multiply", "subtract"] = "variance",
    groups: int = 1,
) -> Tensor:
    """Compares `reference` (N, C, H, W) with `sources` (N, V, C, H, W) as seen at each depth.

    On a GPU, the last bits of the sources' gradient vary between runs, unless
    torch.use_deterministic_algorithms is on.

    Args:
        projections: (N, V, 3, 4). [M | t] takes pixel (x, y) at depth z to z M (x, y, 1) + t.
        depths: (N, D) or (N, D, H, W). Neither of these two gets a gradient.
        reduce: The "variance" over all V + 1 views, (N, C, D, H, W). Or the mean product or
            absolute difference over the views and a group's channels, (N, groups, D, H, W).
    """
    require_tensors(
        "plane_sweep", reference=reference, sources=sources, projections=projections, depths=depths
    )
    geometry = as_positions(projections, reference), as_positions(depths, reference)
    out: Tensor = _sweep(
        reference, sources, *geometry, reduce, integer("plane_sweep: groups", groups)
    )
    return out
