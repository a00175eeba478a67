"""Scores a disparity map or a flow field against its ground truth, as the KITTI devkit does."""

import math
from dataclasses import dataclass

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


def score(
    estimate: Array,
    truth: Array,
    *,
    mask: Array | None = None,
    outlier_pixels: float = 3,
    outlier_share: float = 0.05,
) -> Score:
    """Compares two disparity maps, or two flow fields.

    A pixel that is not finite, or is masked, has no value.

    Args:
        mask: (height, width). Only pixels that are neither 0 nor masked in it count.
        outlier_pixels, outlier_share: An outlier's error is above both this many pixels and this
            share of the truth. The defaults give KITTI 2015's D1 and Fl.
    """
    counted = ABSENT
    if mask is not None:
        counted = _core.View("mask", (to_numpy("mask", mask, masked_as=0) != 0).astype(numpy.uint8))
    fields = field_view("estimate", estimate), field_view("truth", truth)
    filled, estimated = _core.score(*fields, counted, float(outlier_pixels), float(outlier_share))
    return Score(*filled, ErrorSums(*estimated))


def fill_like_kitti(estimate: Array) -> NDArray[numpy.float32]:
    """A NumPy copy of a disparity map or a flow field, with the devkit's fill for its holes."""
    return _core.fill_like_kitti(field_view("estimate", estimate))
