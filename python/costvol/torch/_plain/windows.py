"""Shifted windows."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

Pair = Sequence[int]


def _padded(length: int, side: int) -> int:
    return (length + side - 1) // side * side


def _rolled(length: int, side: int, shift: int, device: torch.device) -> Tensor:
    """Where each index of a padded and rolled axis comes from."""
    indices = torch.arange(_padded(length, side), device=device)
    # By a tensor, as the exporter cannot take a remainder by a dynamic size.
    return (indices + shift) % (indices[-1] + 1)


def window_partition(features: Tensor, size: Pair, shift: Pair) -> Tensor:
    count, height, width, channels = features.shape
    rows, columns = _padded(height, size[0]), _padded(width, size[1])
    padded = functional.pad(features, (0, 0, 0, columns - width, 0, rows - height))
    for axis, length in enumerate((height, width)):
        padded = padded.index_select(
            axis + 1, _rolled(length, size[axis], shift[axis], features.device)
        )
    cut = padded.reshape(count, rows // size[0], size[0], columns // size[1], size[1], channels)
    return cut.transpose(2, 3).reshape(-1, *size, channels)


def window_merge(windows: Tensor, height: int, width: int, size: Pair, shift: Pair) -> Tensor:
    rows, columns, channels = _padded(height, size[0]), _padded(width, size[1]), windows.shape[3]
    cut = windows.reshape(-1, rows // size[0], columns // size[1], *size, channels)
    features = cut.transpose(2, 3).reshape(-1, rows, columns, channels)
    for axis, length in enumerate((height, width)):
        features = features.index_select(
            axis + 1, _rolled(length, size[axis], -shift[axis], windows.device)[:length]
        )
    return features


def window_mask(
    height: int, width: int, size: Pair, shift: Pair, dtype: torch.dtype, device: torch.device
) -> Tensor:
    def along(axis: int, length: int) -> Tensor:
        """(window, query, key)"""
        sources = _rolled(length, size[axis], shift[axis], device)
        has_wrapped = (sources < sources[:1]).reshape(-1, size[axis])
        is_padding = (sources >= length).reshape(-1, 1, size[axis])
        return (has_wrapped[:, :, None] ^ has_wrapped[:, None]) | is_padding

    down, across = along(0, height), along(1, width)
    is_hidden = down[:, None, :, None, :, None] | across[None, :, None, :, None, :]
    return -100 * is_hidden.reshape(-1, size[0] * size[1], size[0] * size[1]).to(dtype)
