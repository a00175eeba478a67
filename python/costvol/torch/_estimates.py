"""From a cost volume to an estimate, and from that to the full size."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from costvol import _core
from costvol.torch._arguments import as_positions, integer, require_tensors
from costvol.torch._gradients import differentiable
from costvol.torch._launch import into_new
from costvol.torch._plain import volumes as plain


def _fake_argmin(
    cost: Tensor, values: Tensor | None, size: Sequence[int] | None, *_: Any
) -> Tensor:
    return cost.new_empty((cost.shape[0], 1, *(cost.shape[2:] if size is None else size[1:])))


_argmin = differentiable(
    "soft_argmin",
    "Tensor cost, Tensor? values",
    "SymInt[]? size, bool align_corners, bool similarity",
    into_new(_core.soft_argmin, _core.soft_argmin_shape, 2),
    _fake_argmin,
    plain.soft_argmin,
    variables=1,
    positions=1,
)
_argmin.define_autocast(saves_uncast=True)


def soft_argmin(
    cost: Tensor,
    *,
    size: Sequence[int] | None = None,
    align_corners: bool = False,
    values: Tensor | None = None,
    similarity: bool = False,
) -> Tensor:
    """The mean of `values` under the softmax of -cost (N, D, H, W), as (N, 1, H, W).

    Args:
        size: (D2, H2, W2). The costs are first resized as by a trilinear `interpolate`, but that
            volume is never stored.
        values: 0, 1, 2 and so on by default; or (D2), (N, D2) or (N, D2, H2, W2). It gets no
            gradient.
        similarity: Higher values are better, so the softmax is of +cost.
    """
    require_tensors("soft_argmin", cost=cost)
    if values is not None:
        require_tensors("soft_argmin", values=values)
        values = as_positions(values, cost)
    if size is not None and len(size) != 3:
        raise TypeError(f"soft_argmin: size is {size!r}; it must be (D2, H2, W2)")
    out: Tensor = _argmin(cost, values, size, align_corners, similarity)
    return out


def _fake_convex(values: Tensor, mask: Tensor, factor: int, scale: float | None) -> Tensor:
    count, channels, height, width = values.shape
    return values.new_empty((count, channels, factor * height, factor * width))


_convex = differentiable(
    "convex_upsample",
    "Tensor values, Tensor mask",
    "int factor, float? scale",
    into_new(_core.convex_upsample, _core.convex_upsample_shape, 2),
    _fake_convex,
    plain.convex_upsample,
)
_convex.define_autocast(saves_uncast=True)


def convex_upsample(
    values: Tensor, mask: Tensor, factor: int, *, scale: float | None = None
) -> Tensor:
    """RAFT's upsampling of (N, C, H, W): each fine pixel mixes the nine coarse ones around it.

    Args:
        mask: Logits: (N, 9 factor^2, H, W) as in RAFT, or (N, 9, factor H, factor W) as in IGEV.
        scale: By default the factor, as a flow or a disparity needs.
    """
    require_tensors("convex_upsample", values=values, mask=mask)
    # Networks keep their flow in float32 beside 16-bit logits, also outside autocast.
    if mask.dtype != values.dtype and not torch.is_autocast_enabled(values.device.type):
        wider = torch.promote_types(values.dtype, mask.dtype)
        values, mask = values.to(wider), mask.to(wider)
    out: Tensor = _convex(values, mask, integer("convex_upsample: factor", factor), scale)
    return out
