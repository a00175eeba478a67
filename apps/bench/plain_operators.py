"""The operators in plain PyTorch: the peer in the benchmark, and the reference in the tests."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Pair = tuple[int, int]


def correlation(
    a: Tensor,
    b: Tensor,
    patch: Pair,
    step: Pair = (1, 1),
    first: Pair | None = None,
    kernel: Pair = (1, 1),
    stride: Pair = (1, 1),
    padding: Pair = (0, 0),
    dilation: Pair = (1, 1),
    comparison: str = "multiply",
    groups: int | None = None,
) -> Tensor:
    first = first or (-((patch[0] - 1) // 2) * step[0], -((patch[1] - 1) // 2) * step[1])
    offsets = [[first[axis] + i * step[axis] for i in range(patch[axis])] for axis in (0, 1)]
    reach = max(abs(offset) for along in offsets for offset in along)
    sides = (padding[1], padding[1], padding[0], padding[0])
    a = functional.pad(a, sides)
    b = functional.pad(functional.pad(b, [reach] * 4), sides)
    count, _, height, width = a.shape

    planes = []
    for dy in offsets[0]:
        for dx in offsets[1]:
            moved = b[..., reach + dy : reach + dy + height, reach + dx : reach + dx + width]
            terms = a * moved if comparison == "multiply" else (a - moved).abs()
            planes.append(terms.unflatten(1, (groups or 1, -1)).sum(2))
    volume = torch.stack(planes, 2).flatten(1, 2)
    if kernel != (1, 1) or stride != (1, 1):
        windows = functional.unfold(volume, kernel, dilation, stride=stride)
        rows = (height - (kernel[0] - 1) * dilation[0] - 1) // stride[0] + 1
        volume = windows.unflatten(1, (volume.shape[1], -1)).sum(2).unflatten(2, (rows, -1))
    return volume.view(count, *([groups] if groups else []), *patch, *volume.shape[2:])


def row_pairs(a: Tensor, b: Tensor, comparison: str = "multiply") -> Tensor:
    return a @ b.mT if comparison == "multiply" else torch.cdist(a, b, p=1)


def _sample(image: Tensor, x: Tensor, y: Tensor, padding: str = "zeros") -> Tensor:
    height, width = image.shape[2:]
    grid = torch.stack([2 * x / max(width - 1, 1) - 1, 2 * y / max(height - 1, 1) - 1], dim=-1)
    return functional.grid_sample(image, grid.to(image.dtype), "bilinear", padding, True)


def lookup(
    a: Tensor, b: Tensor, coords: Tensor, radius: int = 4, levels: int = 4, along_rows: bool = False
) -> Tensor:
    """Builds the all-pairs volume, pools it, and samples it."""
    count, channels, height, width = a.shape
    offsets = torch.arange(-radius, radius + 1, device=a.device)
    x = coords[:, 0].reshape(-1, 1, 1)
    if along_rows:
        volume = torch.einsum("nchi,nchj->nhij", a, b).reshape(-1, 1, 1, b.shape[3])
    else:
        volume = torch.einsum("ncij,nckl->nijkl", a, b).reshape(-1, 1, *b.shape[2:])
    samples = []
    for level in range(levels):
        if level > 0:
            volume = functional.avg_pool2d(volume, (1, 2) if along_rows else 2)
        across = x / 2**level + offsets[:, None]
        down = 0 * x if along_rows else coords[:, 1].reshape(-1, 1, 1) / 2**level + offsets
        places = torch.broadcast_tensors(across, down)
        samples.append(_sample(volume, *places).view(count, height, width, -1))
    scale: float = channels**-0.5
    return torch.cat(samples, -1).permute(0, 3, 1, 2) * scale


def ssim(
    a: Tensor, b: Tensor, border: str = "zero", window: str = "gaussian", size: int = 11
) -> Tensor:
    taps = torch.arange(size, device=a.device, dtype=a.dtype) - size // 2
    weights = torch.exp(-(taps**2) / (2 * 1.5**2)) if window == "gaussian" else 1 + 0 * taps
    weights = (weights / weights.sum()).expand(a.shape[1], 1, 1, size)

    def mean(image: Tensor) -> Tensor:
        if border != "valid":
            mode = "constant" if border == "zero" else "reflect"
            image = functional.pad(image, [size // 2] * 4, mode)
        rows = functional.conv2d(image, weights, groups=a.shape[1])
        return functional.conv2d(rows, weights.mT, groups=a.shape[1])

    mean_a, mean_b = mean(a), mean(b)
    product, squares = mean_a * mean_b, mean_a.square() + mean_b.square()
    covariance, variances = mean(a * b) - product, mean(a * a + b * b) - squares
    return (2 * product + 1e-4) * (2 * covariance + 9e-4) / ((squares + 1e-4) * (variances + 9e-4))


def photometric_loss(a: Tensor, b: Tensor, mask: Tensor | None = None) -> Tensor:
    dissimilarity = ((1 - ssim(a, b)) / 2).clamp(0, 1)
    loss = (0.85 * dissimilarity + 0.15 * (a - b).abs()).mean(1, keepdim=True)
    return loss.mean() if mask is None else (mask * loss).sum() / mask.sum()


def warp(image: Tensor, field: Tensor, border: str = "zero") -> tuple[Tensor, Tensor]:
    rows, columns = (torch.arange(size, device=field.device) for size in field.shape[2:])
    u, v = (field[:, 0], field[:, 1]) if field.shape[1] == 2 else (-field[:, 0], 0 * field[:, 0])
    x, y = columns + u, rows[:, None] + v
    inside = (x >= 0) & (x <= image.shape[3] - 1) & (y >= 0) & (y <= image.shape[2] - 1)
    warped = _sample(image, x, y, "zeros" if border == "zero" else "border")
    return warped, inside[:, None].to(image.dtype)


def window_partition(features: Tensor, size: Pair, shift: Pair) -> Tensor:
    _, height, width, channels = features.shape
    if height % size[0] or width % size[1]:
        features = functional.pad(features, (0, 0, 0, -width % size[1], 0, -height % size[0]))
    rolled = features.roll((-shift[0], -shift[1]), (1, 2))
    cut: Tensor = rolled.unflatten(2, (-1, size[1])).unflatten(1, (-1, size[0]))
    return cut.transpose(2, 3).reshape(-1, *size, channels)


def window_merge(windows: Tensor, height: int, width: int, size: Pair, shift: Pair) -> Tensor:
    down, across = -(-height // size[0]), -(-width // size[1])
    cut = windows.reshape(-1, down, across, *size, windows.shape[3]).transpose(2, 3)
    return cut.flatten(3, 4).flatten(1, 2).roll(shift, (1, 2))[:, :height, :width]


def convex_upsample(values: Tensor, mask: Tensor, factor: int) -> Tensor:
    count, channels, height, width = values.shape
    around = functional.unfold(factor * values, 3, padding=1)
    if mask.shape[1] == 9:
        coarse = around.view(count, -1, height, width)
        fine = functional.interpolate(coarse, scale_factor=factor).unflatten(1, (channels, 9))
        mixed: Tensor = (fine * mask.softmax(1)[:, None]).sum(2)
        return mixed
    weights = mask.view(count, 1, 9, factor**2, height, width).softmax(2)
    cells = (weights * around.view(count, channels, 9, 1, height, width)).sum(2)
    return functional.pixel_shuffle(cells.flatten(1, 2), factor)


def soft_argmin(
    cost: Tensor,
    size: tuple[int, int, int] | None = None,
    align_corners: bool = False,
    values: Tensor | None = None,
) -> Tensor:
    if size:
        cost = functional.interpolate(cost[:, None], size, None, "trilinear", align_corners)[:, 0]
    if values is None:
        values = torch.arange(cost.shape[1], device=cost.device)[:, None, None]
    return ((-cost).softmax(1) * values).sum(1, keepdim=True)


def volume_lookup(volume: Tensor, position: Tensor, levels: int = 2, radius: int = 4) -> Tensor:
    return volume_lookups(volume, levels, radius)(position)


def volume_lookups(volume: Tensor, levels: int, radius: int) -> Callable[[Tensor], Tensor]:
    """Pools once, for any number of positions."""
    count, channels, depth, height, width = volume.shape
    pyramid = [volume.permute(0, 3, 4, 1, 2).reshape(-1, channels, 1, depth)]
    for _ in range(1, levels):
        pyramid.append(functional.avg_pool2d(pyramid[-1], (1, 2)))
    offsets = torch.arange(-radius, radius + 1, device=volume.device)

    def look(position: Tensor) -> Tensor:
        places = (position.reshape(-1, 1, 1) / 2**level + offsets for level in range(levels))
        samples = [_sample(costs, x, 0 * x) for costs, x in zip(pyramid, places, strict=True)]
        return torch.cat(samples, 1).view(count, height, width, -1).permute(0, 3, 1, 2)

    return look


def plane_sweep(
    reference: Tensor,
    sources: Tensor,
    projections: Tensor,
    depths: Tensor,
    reduce: str = "variance",
    groups: int = 1,
) -> Tensor:
    height, width = reference.shape[2:]
    sides = (torch.arange(side, device=reference.device) for side in (height, width))
    y, x = torch.meshgrid(*sides, indexing="ij")
    pixels = torch.stack([x, y, torch.ones_like(x)]).flatten(1).to(projections)
    rays = (projections[..., :3] @ pixels)[:, :, :, None]
    points = (
        rays * depths.reshape(*depths.shape[:2], -1)[:, None, None]
        + projections[..., 3, None, None]
    )
    places = torch.where(points[:, :, 2:] > 0, points[:, :, :2] / points[:, :, 2:], -9)
    own, views = reference[:, :, None], sources.shape[1]
    others = (
        _sample(sources[:, v], places[:, v, 0], places[:, v, 1]).unflatten(3, (height, width))
        for v in range(views)
    )
    if reduce == "variance":
        total, squares = own, own.square()
        for other in others:
            total, squares = total + other, squares + other.square()
        return squares / (views + 1) - (total / (views + 1)).square()
    terms = (own * other if reduce == "multiply" else (own - other).abs() for other in others)
    return torch.stack([each.unflatten(1, (groups, -1)).mean(2) for each in terms]).mean(0)


def concat_volume(left: Tensor, right: Tensor, min_disparity: int, max_disparity: int) -> Tensor:
    planes = []
    for d in range(min_disparity, max_disparity + 1):
        own = functional.pad(functional.pad(left, (-d, d)), (d, -d))
        planes.append(torch.cat([own, functional.pad(right, (d, -d))], 1))
    return torch.stack(planes, 2)


def concat_volume_at_once(left: Tensor, right: Tensor, disparities: int) -> Tensor:
    """From disparity 0. The loop above takes minutes to compile."""

    def shifted(rows: Tensor) -> Tensor:
        windows = functional.pad(rows, (disparities - 1, 0)).unfold(3, rows.shape[3], 1)
        return windows.flip(3).transpose(2, 3)

    inside = shifted(left.new_ones(1, 1, 1, left.shape[3]))
    return torch.cat([left[:, :, None] * inside, shifted(right)], 1)


def census_loss(a: Tensor, b: Tensor, mask: Tensor | None = None, size: int = 7) -> Tensor:
    def transformed(image: Tensor) -> Tensor:
        grey = 255 * (0.2989 * image[:, :1] + 0.587 * image[:, 1:2] + 0.114 * image[:, 2:])
        steps = functional.unfold(grey, size, padding=size // 2).unflatten(2, a.shape[2:]) - grey
        soft: Tensor = steps * torch.rsqrt(0.81 + steps.square())
        return soft

    squares = (transformed(a) - transformed(b)).square()
    loss = (squares / (0.1 + squares)).mean(1, keepdim=True)
    return loss.mean() if mask is None else (mask * loss).sum() / mask.sum()
