"""Cost volumes, and what reads them."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from costvol.torch._plain.images import indices, neighbours, sample

Pair = Sequence[int]


def _compared(a: Tensor, b: Tensor, comparison: str) -> Tensor:
    return a * b if comparison == "multiply" else (a - b).abs()


def _by_groups(terms: Tensor, groups: int) -> Tensor:
    """Sums each run of channels."""
    return terms.reshape(terms.shape[0], groups, -1, *terms.shape[2:]).sum(2)


def correlation(
    a: Tensor,
    b: Tensor,
    comparison: str,
    geometry: Pair,
    groups: int | None,
    scale: float,
    average: bool,
    flatten: bool,
) -> Tensor:
    patch, first, step, kernel, stride, padding, dilation = (
        geometry[i : i + 2] for i in range(0, 14, 2)
    )
    down, across = ([first[axis] + i * step[axis] for i in range(patch[axis])] for axis in (0, 1))
    top, left = max(map(abs, down)), max(map(abs, across))
    sides = padding[1], padding[1], padding[0], padding[0]
    if average:
        scale = scale * (groups or 1) / (kernel[0] * kernel[1] * int(a.shape[1]))
    a, b = (
        functional.pad(a, sides),
        functional.pad(functional.pad(b, (left, left, top, top)), sides),
    )
    height, width = a.shape[2:]
    moved = (
        b[..., top + dy : top + dy + height, left + dx : left + dx + width]
        for dy in down
        for dx in across
    )
    volume = torch.stack(
        [_by_groups(_compared(a, each, comparison), groups or 1) for each in moved], 2
    )
    if max(*kernel, *stride) > 1:
        volume = functional.conv2d(
            volume.reshape(-1, 1, height, width),
            a.new_ones(1, 1, *kernel),
            None,
            stride,
            0,
            dilation,
        )
    displacements = [patch[0] * patch[1]] if flatten else patch
    return scale * volume.reshape(
        a.shape[0], *([groups] if groups else []), *displacements, *volume.shape[-2:]
    )


def row_pairs(a: Tensor, b: Tensor, comparison: str, scale: float) -> Tensor:
    if comparison == "multiply":
        return scale * (a @ b.transpose(2, 3))
    return scale * (a[:, :, :, None] - b[:, :, None]).abs().sum(4)


def volume_lookup(volume: Tensor, position: Tensor, levels: int, radius: int) -> Tensor:
    offsets = (indices(2 * radius + 2, position) - radius)[:, None, None]
    samples = []
    for level in range(levels):
        if level > 0:
            even = volume.shape[2] // 2 * 2
            volume = (volume[:, :, 0:even:2] + volume[:, :, 1:even:2]) / 2
        place = position[:, None] / 2**level
        taps, fraction = place.floor() + offsets, (place - place.floor()).to(volume.dtype)
        is_inside = (taps >= 0) & (taps < volume.shape[2])
        index = torch.where(is_inside, taps, torch.zeros_like(taps)).long()
        costs = volume.gather(2, index.expand(-1, volume.shape[1], -1, -1, -1)) * is_inside.to(
            volume.dtype
        )
        samples.append(
            (costs[:, :, :-1] * (1 - fraction) + costs[:, :, 1:] * fraction).flatten(1, 2)
        )
    return torch.cat(samples, 1)


def lookup(
    a: Tensor,
    b: Tensor,
    coords: Tensor,
    radius: Pair,
    levels: int,
    along_rows: bool,
    scale: float | None,
) -> Tensor:
    """It builds the all-pairs volume. A runtime merges the equal products of several lookups."""
    a = a * (int(a.shape[1]) ** -0.5 if scale is None else scale)
    if along_rows:
        volume = (a.permute(0, 2, 3, 1) @ b.transpose(1, 2)).permute(0, 3, 1, 2)
        return volume_lookup(volume[:, None], coords[:, :1], levels, radius[1])
    volume = (a.flatten(2).transpose(1, 2) @ b.flatten(2)).reshape(-1, 1, *b.shape[2:])
    down, across = (indices(2 * each + 1, coords) - each for each in radius)
    samples = []
    for level in range(levels):
        volume = functional.avg_pool2d(volume, 2) if level > 0 else volume
        x, y = (coords[:, axis].reshape(-1, 1, 1) / 2**level for axis in (0, 1))
        x, y = (
            x + across[:, None] + torch.zeros_like(down),
            y + down + torch.zeros_like(across)[:, None],
        )
        samples.append(sample(volume, x, y).reshape(a.shape[0], *a.shape[2:], -1))
    return torch.cat(samples, 3).permute(0, 3, 1, 2)


def concat_volume(
    left: Tensor, right: Tensor, lowest: int, highest: int, mask_left: bool
) -> Tensor:
    columns = torch.arange(left.shape[3], device=left.device)
    matches = columns - torch.arange(lowest, highest + 1, device=left.device)[:, None]
    is_inside = (matches >= 0) & (matches < left.shape[3])
    weights = is_inside[:, None].to(left.dtype)
    shifted = right[..., torch.where(is_inside, matches, torch.zeros_like(matches))].transpose(2, 3)
    return torch.cat(
        [
            left[:, :, None] * (weights if mask_left else torch.ones_like(weights)),
            shifted * weights,
        ],
        1,
    )


def plane_sweep(
    reference: Tensor,
    sources: Tensor,
    projections: Tensor,
    depths: Tensor,
    reduce: str,
    groups: int,
) -> Tensor:
    count, channels, height, width = reference.shape
    x, y = indices(width, depths), indices(height, depths)[:, None]
    depths = depths[..., None, None] if depths.ndim == 2 else depths
    own, views = reference[:, :, None], int(sources.shape[1])

    def swept(view: int) -> Tensor:
        rows = (projections[:, view, row, :, None, None, None] for row in range(3))
        across, down, z = (depths * (m[:, 0] * x + m[:, 1] * y + m[:, 2]) + m[:, 3] for m in rows)
        places = (
            torch.where(z > 0, each / z, torch.full_like(z, -2)).flatten(1, 2)
            for each in (across, down)
        )
        return sample(sources[:, view], next(places), next(places)).reshape(
            count, channels, -1, height, width
        )

    others = torch.stack([swept(view) for view in range(views)])
    if reduce == "variance":
        gaps = others - own
        return (gaps * gaps).sum(0) / (views + 1) - (gaps.sum(0) / (views + 1)) ** 2
    return _by_groups(_compared(own, others, reduce).mean(0), groups) * (groups / int(channels))


def soft_argmin(
    cost: Tensor, values: Tensor | None, size: Pair | None, align_corners: bool, similarity: bool
) -> Tensor:
    if size is not None:
        cost = functional.interpolate(
            cost[:, None], tuple(size), mode="trilinear", align_corners=align_corners
        )[:, 0]
    values = indices(cost.shape[1], cost) if values is None else values.to(cost.dtype)
    values = values if values.ndim == 4 else values[..., None, None]
    return ((cost if similarity else -cost).softmax(1) * values).sum(1, keepdim=True)


def convex_upsample(values: Tensor, mask: Tensor, factor: int, scale: float | None) -> Tensor:
    count, channels, height, width = values.shape
    if mask.shape[1] == 9:
        logits = mask.reshape(count, 1, 9, height, factor, width, factor)
    else:
        logits = mask.reshape(count, 1, 9, factor, factor, height, width).permute(
            0, 1, 2, 5, 3, 6, 4
        )
    mixed = (logits.softmax(2) * neighbours(values, 3)[:, :, :, :, None, :, None]).sum(2)
    return (factor if scale is None else scale) * mixed.reshape(
        count, channels, factor * height, factor * width
    )
