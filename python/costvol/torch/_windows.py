"""Window partition and merge with a cyclic shift, and the attention mask that goes with them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from costvol import _core
from costvol.torch._arguments import PerAxis, per_axis, require_tensors
from costvol.torch._launch import context_for, launch
from costvol.torch._plain import windows as plain
from costvol.torch._registry import Operator

Pair = Sequence[int]

_OPTIONS = "int[2] size, int[2] shift"
_STAND_INS = {1: torch.uint8, 2: torch.float16, 4: torch.float32, 8: torch.float64}


def _as_bits(tensor: Tensor) -> Tensor:
    """The kernels only move bits, so any type may pass for one that the core knows."""
    stand_in = _STAND_INS.get(tensor.element_size())
    if stand_in is None:
        return torch.view_as_real(tensor.contiguous()).flatten(-2)
    return tensor if tensor.dtype == stand_in else tensor.view(stand_in)


def _window_count(height: int, width: int, size: Pair) -> int:
    return ((height + size[0] - 1) // size[0]) * ((width + size[1] - 1) // size[1])


def _run_partition(features: Tensor, *options: Pair) -> Tensor:
    windows = features.new_empty(_core.window_partition_shape(features.shape, options))
    launch(_core.window_partition, (_as_bits(features), _as_bits(windows)), options)
    return windows


def _fake_partition(features: Tensor, size: Pair, shift: Pair) -> Tensor:
    count, height, width, channels = features.shape
    return features.new_empty((count * _window_count(height, width, size), *size, channels))


def _fake_merge(windows: Tensor, height: int, width: int, size: Pair, shift: Pair) -> Tensor:
    count = windows.shape[0] // _window_count(height, width, size)
    return windows.new_empty((count, height, width, windows.shape[3]))


def _run_merge(windows: Tensor, height: int, width: int, *options: Pair) -> Tensor:
    per_map, *window, _ = _core.window_partition_shape((1, height, width, 1), options)
    if windows.ndim != 4 or windows.shape[0] % per_map != 0:
        raise ValueError(
            f"window_merge: windows has shape {tuple(windows.shape)}; for a height of {height} and "
            f"a width of {width} it must be (N * {per_map}, {window[0]}, {window[1]}, C)"
        )
    features = _fake_merge(windows, height, width, *options)
    launch(_core.window_merge, (_as_bits(windows), _as_bits(features)), options)
    return features


_partition = Operator(
    "window_partition",
    f"(Tensor features, {_OPTIONS}) -> Tensor",
    _run_partition,
    _fake_partition,
    plain.window_partition,
)
_merge = Operator(
    "window_merge",
    f"(Tensor windows, SymInt height, SymInt width, {_OPTIONS}) -> Tensor",
    _run_merge,
    _fake_merge,
    plain.window_merge,
)


def _remember_size(ctx: Any, tensors: tuple[Tensor], output: Tensor) -> None:
    ctx.map_size = tensors[0].shape[1:3]


# Each is the other's gradient, so these two have derivatives of every order.
_partition.define_gradient(
    lambda ctx, grad: [_merge(grad, *ctx.map_size, *ctx.options)], _remember_size
)
_merge.define_gradient(lambda ctx, grad: [_partition(grad, *ctx.options[2:])])


def _options(size: PerAxis, shift: PerAxis) -> tuple[Pair, Pair]:
    return per_axis("window: size", size), per_axis("window: shift", shift)


def window_partition(features: Tensor, size: PerAxis = 7, shift: PerAxis = 0) -> Tensor:
    """Rolls a map (N, H, W, C) of any type by -shift, and cuts it into windows.

    The result is (N * windows, size y, size x, C). A map that the windows do not divide is first
    padded with zeros, at the bottom and right.
    """
    require_tensors("window_partition", features=features)
    windows: Tensor = _partition(features, *_options(size, shift))
    return windows


def window_merge(
    windows: Tensor, height: int, width: int, size: PerAxis | None = None, shift: PerAxis = 0
) -> Tensor:
    """The inverse of `window_partition` with the same shift: (N, height, width, C).

    The size is by default that of the windows.
    """
    require_tensors("window_merge", windows=windows)
    if size is None:
        size = (int(windows.shape[1]), int(windows.shape[2])) if windows.ndim == 4 else 1
    features: Tensor = _merge(windows, height, width, *_options(size, shift))
    return features


def _fake_mask(
    height: int, width: int, size: Pair, shift: Pair, dtype: torch.dtype, device: torch.device
) -> Tensor:
    area = size[0] * size[1]
    return torch.empty(_window_count(height, width, size), area, area, dtype=dtype, device=device)


def _run_mask(
    height: int, width: int, size: Pair, shift: Pair, dtype: torch.dtype, device: torch.device
) -> Tensor:
    map_shape, options = (1, height, width, 1), (size, shift)
    mask = torch.empty(_core.window_mask_shape(map_shape, options), dtype=dtype, device=device)
    if not mask.is_meta:
        _core.window_mask(context_for(mask), map_shape, to_dlpack(mask), options)
    return mask


_mask = Operator(
    "window_mask",
    f"(SymInt height, SymInt width, {_OPTIONS}, ScalarType dtype, Device device) -> Tensor",
    _run_mask,
    _fake_mask,
    plain.window_mask,
)


def window_mask(
    height: int,
    width: int,
    size: PerAxis = 7,
    shift: PerAxis = 0,
    *,
    dtype: torch.dtype | None = None,
    device: torch.device | str | None = None,
) -> Tensor:
    """What to add to the attention's logits: (windows, queries, keys).

    It is -100 where the key is padding or lies across the roll's seam from the query, and else 0.
    Swin's own lets queries see the padding; for that mask, pass the padded height and width.
    """
    like = torch.empty(0, dtype=dtype, device=device)  # Which resolves the defaults.
    mask: Tensor = _mask(height, width, *_options(size, shift), like.dtype, like.device)
    return mask
