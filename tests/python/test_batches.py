"""Batches and channels-first tensors in the one-call functions, and results in a DataLoader."""

import array_api_strict
import numpy
import pytest
import torch
from torch.utils.data import default_collate

import costvol
from support import assert_same, shifted_pair

PAIRS = [shifted_pair(shift) for shift in (3, 9)]
LEFT, RIGHT = (numpy.stack(side) for side in zip(*PAIRS, strict=True))


def channels_first(batch, device="cpu"):
    return torch.tensor(batch, device=device).movedim(-1, -3).contiguous()


@pytest.mark.parametrize("function", [costvol.disparity, costvol.flow])
def test_each_pair_of_any_layout_has_its_own_bits(function, device):
    alone = numpy.stack([function(*pair, preset="fast") for pair in PAIRS])
    expected = numpy.moveaxis(alone.reshape(*alone.shape[:3], -1), -1, 1)
    left, right = channels_first(LEFT, device), channels_first(RIGHT, device)
    assert_same(function(LEFT, RIGHT, preset="fast"), alone)
    assert_same(function(left, right, preset="fast"), expected)
    assert_same(function(left[1], right[1], preset="fast"), expected[1])
    strict = (array_api_strict.asarray(each.numpy(force=True)) for each in (left, right))
    assert_same(numpy.from_dlpack(function(*strict, preset="fast")), expected)


def test_a_batch_of_flows_takes_its_guesses():
    left, right = channels_first(LEFT), channels_first(RIGHT)
    guess = costvol.flow(left, right, preset="fast")
    assert costvol.flow(left, right, initial=guess, preset="fast")[1, 0].median() == pytest.approx(
        -9, abs=0.1
    )


def test_errors_name_the_pair_or_the_doubt():
    with pytest.raises(ValueError, match="pair 1: .*same"):
        costvol.disparity(LEFT, numpy.stack([RIGHT[0], LEFT[1]]))
    with pytest.raises(ValueError, match="batch of 2, and right has shape"):
        costvol.disparity(LEFT, RIGHT[:1])
    with pytest.raises(ValueError, match="needs an axis for its channel"):
        costvol.flow(LEFT[..., 0], RIGHT[..., 0])
    with pytest.raises(ValueError, match="a flow or two disparity maps"):
        costvol.score(numpy.zeros((2, 8, 8)), numpy.zeros((2, 8, 8)))


@pytest.mark.parametrize("task, channels", [("stereo", 1), ("flow", 2)])
def test_a_batchs_score_is_the_sum_of_its_pairs(task, channels):
    estimate, truth = 9 * numpy.random.default_rng(1).random((2, 2, 6, 7, channels))
    mask = truth[..., 0] > 3
    plain = [each[..., 0] if channels == 1 else each for each in (estimate, truth)]
    each = [costvol.score(a, b, mask=m) for a, b, m in zip(*plain, mask, strict=True)]
    first = channels_first(estimate), channels_first(truth)
    assert costvol.score(*plain, mask=mask, task=task) == each[0] + each[1]
    assert costvol.score(*first, mask=torch.tensor(mask[:, None])) == each[0] + each[1]
    assert costvol.score(first[0][1], first[1][1], mask=mask[1], task=task) == each[1]


@pytest.mark.parametrize("kind", [costvol.StereoMatcher, costvol.FlowMatcher])
def test_results_collate(kind):
    results = [kind(preset="fast").match_all(*pair) for pair in PAIRS]
    batch = default_collate(results)
    assert type(batch) is type(results[0])
    assert_same(batch.confidence[1], results[1].confidence)
    assert batch["confidence"] is batch.confidence
