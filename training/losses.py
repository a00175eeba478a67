"""What the network is asked for: the right candidate, a small correction, and honest odds."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from training.network import ZERO_CODE, StageResult

# As in kernels/network/candidates.h.
_LOGIT_PER_CODE = math.log(2) / 4
_ODDS_PER_CODE = math.log(2) / 8
_CLUSTER_RADIUS = 2


def logits_of(stage: StageResult) -> Tensor:
    return stage.head[:, : stage.candidates.shape[1]] * _LOGIT_PER_CODE


def estimate_of(stage: StageResult) -> Tensor:
    """The stage's choice, with the gradient of its cluster's mean and of its correction."""
    count, components = stage.candidates.shape[1:3]
    correction = stage.head[:, count : count + components] * (2**stage.shift / 64)
    arms = stage.candidates - (stage.chosen - correction.detach())[:, None]
    is_far = arms.abs().sum(2) >= _CLUSTER_RADIUS
    shares = logits_of(stage).masked_fill(is_far, -30).softmax(1)
    soft: Tensor = (shares[:, :, None] * arms.clamp(-4, 4)).sum(1) + correction
    return stage.chosen + (soft - soft.detach())


def at_sites(maps: Tensor, stage: StageResult) -> Tensor:
    """The sides of `maps` are multiples of 4."""
    side = 2**stage.shift
    return maps[..., side // 2 :: side, side // 2 :: side]


def overflow_of(stage: StageResult) -> Tensor:
    """The last layer's codes have 7 bits."""
    return F.relu(stage.head.abs() / ZERO_CODE - 0.9).square().mean()


def supervised_loss(stages: list[StageResult], truth: Tensor) -> Tensor:
    """`truth` is (N, components + 1, H, W): the displacement, and how much each pixel counts."""
    total = truth.new_zeros(())
    for stage in stages:
        own = at_sites(truth, stage)
        target, weight = own[:, :-1], own[:, -1]
        count, components = stage.candidates.shape[1:3]

        squared_misses = (stage.candidates - target[:, None]).square().sum(2)
        choice = -(logits_of(stage).log_softmax(1) - squared_misses.log1p()).logsumexp(1)
        error = ((estimate_of(stage) - target).square().sum(1) + 1e-4).sqrt()
        odds = stage.head[:, count + components] * _ODDS_PER_CODE
        honesty = F.binary_cross_entropy_with_logits(odds, (error <= 1).float(), reduction="none")

        loss = weight * (choice + 0.5 * (3 * error).log1p()) + weight.sqrt() * honesty
        total = total + (loss.mean() + 4 * overflow_of(stage)) * 0.7**stage.shift
    return total


def outlier_share(found: Tensor, truth: Tensor) -> Tensor:
    """Of the pixels that count in full, those that are more than a pixel off."""
    is_off: Tensor = torch.linalg.vector_norm(found - truth[:, :-1], dim=1) > 1
    counts = truth[:, -1] == 1
    return (is_off & counts).sum() / counts.sum().clamp_min(1)
