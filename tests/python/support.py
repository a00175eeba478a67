"""Inputs and comparisons that several test files use."""

from pathlib import Path

import numpy
import torch

ROOT = Path(__file__).parents[2]
DATA = ROOT / "data"

TOLERANCES = {torch.float64: 1e-11, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}


def shifted_pair(shift=5, height=64, width=96):
    """A colour texture, and the same moved `shift` pixels to the left."""
    texture = numpy.random.default_rng(1).integers(0, 256, (height, width + shift, 3), numpy.uint8)
    return texture[:, :width], texture[:, shift:]


def assert_same(actual, expected):
    """The same type, shape and values, where NaN equals NaN."""
    actual, expected = (
        each.numpy(force=True) if isinstance(each, torch.Tensor) else numpy.asarray(each)
        for each in (actual, expected)
    )
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    numpy.testing.assert_array_equal(actual, expected)


def assert_near(actual, expected, tolerance):
    """The largest error, over the largest expected value."""
    assert actual.shape == expected.shape
    actual, expected = actual.detach().cpu().double(), expected.detach().cpu().double()
    assert (actual - expected).abs().max() <= tolerance * expected.abs().max()
