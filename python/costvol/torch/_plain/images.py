"""Sampling, and the losses."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


def sample(image: Tensor, x: Tensor, y: Tensor, border: str = "zero") -> Tensor:
    """At pixel coordinates. Unlike aligned corners, this scaling also suits a side of 1."""
    grid = torch.stack([(2 * x + 1) / image.shape[3] - 1, (2 * y + 1) / image.shape[2] - 1], -1)
    padding = "zeros" if border == "zero" else "border"
    return functional.grid_sample(image.to(grid.dtype), grid, "bilinear", padding, False).to(
        image.dtype
    )


def indices(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device).to(like.dtype)


def warp(image: Tensor, field: Tensor, border: str) -> tuple[Tensor, Tensor]:
    is_flow = field.shape[1] == 2
    x = indices(field.shape[3], field) + (field[:, 0] if is_flow else -field[:, 0])
    y = indices(field.shape[2], field)[:, None] + (field[:, 1] if is_flow else torch.zeros_like(x))
    inside = (x >= 0) & (x <= image.shape[3] - 1) & (y >= 0) & (y <= image.shape[2] - 1)
    return sample(image, x, y, border), inside[:, None].to(image.dtype)


def _reduced(values: Tensor, mask: Tensor | None, result: str) -> Tensor:
    if result == "map":
        return values
    axes = (0, 1, 2, 3) if result == "mean" else (1, 2, 3)
    if mask is None:
        return values.mean(axes)
    total = mask.sum(axes)
    return torch.where(total == 0, total, (mask * values).sum(axes) / total)


def ssim(
    a: Tensor,
    b: Tensor,
    result: str,
    border: str,
    window: str,
    size: int,
    sigma: float,
    data_range: float,
    c1: float | None,
    c2: float | None,
) -> Tensor:
    offsets = range(-(size // 2), size // 2 + 1)
    taps = [math.exp(-((i / sigma) ** 2) / 2) if window == "gaussian" else 1.0 for i in offsets]
    weights = a.new_tensor([tap / sum(taps) for tap in taps])

    def mean(image: Tensor) -> Tensor:
        sheets = image.reshape(-1, 1, *image.shape[2:])
        if border != "valid":
            sheets = functional.pad(
                sheets, [size // 2] * 4, "constant" if border == "zero" else "reflect"
            )
        sheets = functional.conv2d(
            functional.conv2d(sheets, weights.view(1, 1, 1, -1)), weights.view(1, 1, -1, 1)
        )
        return sheets.reshape(*image.shape[:2], *sheets.shape[2:])

    c1 = (0.01 * data_range) ** 2 if c1 is None else c1
    c2 = (0.03 * data_range) ** 2 if c2 is None else c2
    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a * mean_a + mean_b * mean_b
    structure = (2 * (mean(a * b) - product) + c2) / (mean(a * a + b * b) - squares + c2)
    return _reduced(((2 * product + c1) / (squares + c1) * structure).clamp(max=1), None, result)


def photometric_loss(
    a: Tensor, b: Tensor, mask: Tensor | None, result: str, *options: Any
) -> Tensor:
    *window, ssim_weight, l1_weight = options
    distance, rim = (a - b).abs(), window[2] // 2
    if window[0] == "valid" and rim > 0:
        distance = distance[..., rim:-rim, rim:-rim]
    loss = ssim_weight * (1 - ssim(a, b, "map", *window)) / 2 + l1_weight * distance
    return _reduced(loss.mean(1, keepdim=True), mask, result)


def neighbours(image: Tensor, size: int) -> Tensor:
    """Each pixel's patch, row by row, on an axis before the last two."""
    padded, (height, width) = functional.pad(image, [size // 2] * 4), image.shape[-2:]
    return torch.stack(
        [padded[..., i : i + height, j : j + width] for i in range(size) for j in range(size)], -3
    )


def census_loss(a: Tensor, b: Tensor, mask: Tensor | None, result: str, size: int) -> Tensor:
    def transformed(image: Tensor) -> Tensor:
        weights = image.new_tensor([1.0] if image.shape[1] == 1 else [0.2989, 0.587, 0.114])
        grey = 255 * (image * weights[:, None, None]).sum(1)
        steps = neighbours(grey, size) - grey[:, None]
        return steps / (0.81 + steps * steps).sqrt()

    squares = (transformed(a) - transformed(b)) ** 2
    return _reduced((squares / (0.1 + squares)).mean(1, keepdim=True), mask, result)
