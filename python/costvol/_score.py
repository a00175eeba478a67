"""Scores a disparity map or a flow field against its ground truth, as the KITTI devkit does."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy
from numpy.typing import NDArray

from costvol import _core
from costvol._arrays import ABSENT, Array, field_view, to_numpy


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else math.nan


@dataclass(frozen=True)
class ErrorSums:
    """Sums over some pixels. Both figures are NaN if there are none."""

    pixels: int = 0
    outliers: int = 0
    error_sum: float = 0

    @property
    def outlier_percent(self) -> float:
        return _ratio(100 * self.outliers, self.pixels)

    @property
    def epe(self) -> float:
        """The mean end-point error, in pixels."""
        return _ratio(self.error_sum, self.pixels)

    def __add__(self, other: "ErrorSums") -> "ErrorSums":
        return ErrorSums(
            self.pixels + other.pixels,
            self.outliers + other.outliers,
            self.error_sum + other.error_sum,
        )


@dataclass(frozen=True)
class Score(ErrorSums):
    """The sums over every ground-truth pixel, with the estimate's holes filled.

    Add scores up to pool images: `sum(scores, Score())`.
    """

    estimated: ErrorSums = ErrorSums()
    """The same over the pixels that had a value before filling."""

    @property
    def density(self) -> float:
        """From 0 to 1."""
        return _ratio(self.estimated.pixels, self.pixels)

    def __add__(self, other: ErrorSums) -> "Score":
        if not isinstance(other, Score):
            return NotImplemented
        total = super().__add__(other)
        return Score(
            total.pixels, total.outliers, total.error_sum, self.estimated + other.estimated
        )


def _as_batch(name: str, field: Array, task: str | None) -> NDArray[Any]:
    """(N, H, W) or (N, H, W, 2). The core refuses what is neither."""
    values = field if isinstance(field, numpy.ndarray) else to_numpy(name, field)
    shape = values.shape
    if task not in (None, "stereo", "flow"):
        raise ValueError(f"score: task is {task!r}; it must be stereo or flow")
    if len(shape) not in (3, 4):
        return values[None]
    if shape[-1] <= 4 and not (task == "stereo" and len(shape) == 3):
        return values if len(shape) == 4 else values[None]
    if len(shape) == 4:
        return values[:, 0] if shape[1] == 1 else values.transpose(0, 2, 3, 1)
    if shape[0] == 2 and task is None:
        raise ValueError(
            f"score: {name} has shape {shape}, which may be a flow or two disparity maps; set task"
        )
    return values.transpose(1, 2, 0)[None] if task == "flow" else values


def score(
    estimate: Array,
    truth: Array,
    *,
    mask: Array | None = None,
    task: Literal["stereo", "flow"] | None = None,
    outlier_pixels: float = 3,
    outlier_share: float = 0.05,
) -> Score:
    """Compares two disparity maps, or two flow fields.

    A pixel that is not finite, or is masked, has no value. Each may have its channels first, and
    may be a batch, whose scores are pooled.

    Args:
        mask: (height, width), or a batch of them. Only pixels that are neither 0 nor masked count.
        task: Needed for (2, H, W), which may be a flow or two disparity maps.
        outlier_pixels, outlier_share: An outlier's error is above both this many pixels and this
            share of the truth. The defaults give KITTI 2015's D1 and Fl.
    """
    estimates, truths = _as_batch("estimate", estimate, task), _as_batch("truth", truth, task)
    if len(estimates) != len(truths):
        raise ValueError(f"score: there are {len(estimates)} estimates and {len(truths)} truths")
    masks = None
    if mask is not None:
        masks = (to_numpy("mask", mask, masked_as=0) != 0).astype(numpy.uint8)
        masks = masks[:, 0] if masks.ndim == 4 and masks.shape[1] == 1 else masks
        if masks.ndim > 2 and len(masks) != len(truths):
            raise ValueError(f"score: mask has shape {masks.shape}, for {len(truths)} truths")
    total = Score()
    for index, (found, true) in enumerate(zip(estimates, truths, strict=True)):
        counted = (
            ABSENT
            if masks is None
            else _core.View("mask", masks[index] if masks.ndim > 2 else masks)
        )
        fields = field_view("estimate", found), field_view("truth", true)
        filled, estimated = _core.score(
            *fields, counted, float(outlier_pixels), float(outlier_share)
        )
        total += Score(*filled, ErrorSums(*estimated))
    return total


def fill_like_kitti(estimate: Array) -> NDArray[numpy.float32]:
    """A NumPy copy of a disparity map or a flow field, with the devkit's fill for its holes."""
    return _core.fill_like_kitti(field_view("estimate", estimate))
