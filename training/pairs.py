"""A user's own pairs, as random crops."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import costvol

# As for generated scenes.
_OUTSIDE_WEIGHT = 0.15


@dataclass(frozen=True)
class Pair:
    first: Path
    second: Path
    truth: Path | None


def find_pairs(first: Path, second: Path, truth: Path | None) -> list[Pair]:
    """Frames pair up as they do for the command. A truth file has its first image's name."""
    truths = {path.stem: path for path in sorted(truth.iterdir())} if truth else {}
    frames = costvol.pair_frames(first, second).pairs
    pairs = [Pair(a, b, truths.get(a.stem)) for a, b in frames if not truth or a.stem in truths]
    if not pairs:
        raise ValueError(f"no file in {truth} has the name of an image in {first}")
    return pairs


def _read_images(pair: Pair) -> Tensor:
    first, second = costvol.read_image(pair.first), costvol.read_image(pair.second)
    if first.shape[:2] != second.shape[:2]:
        raise ValueError(f"{pair.first} and {pair.second} differ in size")
    colours = [
        image[..., :3] if image.shape[2] > 2 else image[..., [0] * 3] for image in (first, second)
    ]
    images = torch.from_numpy(np.stack(colours).astype(np.float32)).nan_to_num(0, 0, 0)
    if first.dtype != np.uint8 or second.dtype != np.uint8:
        images = images - images.amin((1, 2, 3), True)
        images = 255 * images / images.amax((1, 2, 3), True).clamp_min(1e-30)
    return images.round().byte()


def _read_truth(path: Path, task: str, size: torch.Size) -> Tensor:
    field = costvol.read_flow(path) if task == "flow" else -costvol.read_disparity(path)[..., None]
    if field.shape[:2] != size:
        raise ValueError(f"{path} differs in size from its images")
    return torch.from_numpy(field).permute(2, 0, 1)


def random_crop(
    pair: Pair, task: str, size: tuple[int, int], dice: random.Random
) -> tuple[Tensor, Tensor | None]:
    """The images (2, H, W, 3), and any truth as `supervised_loss` takes it."""
    images = _read_images(pair)
    height, width = (
        min(most, side // 4 * 4) for most, side in zip(size, images.shape[1:3], strict=True)
    )
    if min(height, width) < 16:
        raise ValueError(f"a crop of {pair.first} must be at least 16 pixels wide and tall")
    top, left = dice.randint(0, images.shape[1] - height), dice.randint(0, images.shape[2] - width)
    crop = slice(None), slice(top, top + height), slice(left, left + width)
    if pair.truth is None:
        return images[crop], None
    truth = _read_truth(pair.truth, task, images.shape[1:3])[crop]
    ends = torch.arange(width) + truth[0]
    weight = torch.where((ends >= 0) & (ends < width), 1, _OUTSIDE_WEIGHT) * truth.isfinite().all(0)
    return images[crop], torch.cat([truth.nan_to_num(0, 0, 0), weight[None]])[None]
