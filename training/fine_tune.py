"""Adapts the refiner to your own pairs, with their truth or by the photometric loss."""

import argparse
import functools
import random
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

import costvol
import costvol.torch as cvt
from training.bench import COMPONENTS, DEFAULT_LIBRARY, Bench
from training.loop import Progress, best_device, learn, run_side_by_side
from training.losses import estimate_of, logits_of, overflow_of, supervised_loss
from training.network import UNIT, StageResult, shapes_for
from training.optimiser import Optimiser
from training.pairs import find_pairs, random_crop
from training.quantised import QuantisedNetwork

BUILT_IN = Path(__file__).parents[1] / "data/weights"
# Without truth, nothing else keeps the odds honest, or holds the network in blank areas.
_ANCHOR_WEIGHT = 0.01


def photometric_loss(
    stages: list[StageResult], before: list[StageResult], images: Tensor
) -> Tensor:
    """Of the result, and of each candidate by its weight. `before` is the unchanged network's."""
    first, second = (images.permute(0, 3, 1, 2) / 255).split(1)

    def error_of(displacement: Tensor) -> Tensor:
        warped, _ = cvt.warp(
            second, displacement if displacement.shape[1] == 2 else -displacement, border="edge"
        )
        return cvt.photometric_loss(first, warped, result="map", size=5, sigma=1)

    last = stages[-1]
    errors = torch.cat([error_of(candidate) for candidate in last.candidates.unbind(1)], 1)
    expected = (logits_of(last).softmax(1) * errors).sum(1, keepdim=True)
    # Hidden pixels match nothing, and the odds tell which they are.
    trusted = before[-1].head[:, sum(last.candidates.shape[1:3])] > 0
    loss = ((expected + error_of(estimate_of(last))) * trusted).mean()
    for stage, old in zip(stages, before, strict=True):
        loss = loss + _ANCHOR_WEIGHT * F.mse_loss(stage.head / UNIT, old.head / UNIT)
        loss = loss + overflow_of(stage)
    return loss


def fine_tune(options: argparse.Namespace) -> Progress:
    task, device, dice = options.task, best_device(), random.Random(options.seed)
    pairs = find_pairs(options.first, options.second, options.truth)

    @functools.lru_cache(4)
    def bench_for(height: int, width: int) -> Bench:
        return Bench(task, height, width, device, options.library)

    start = options.start or BUILT_IN / f"{task}.weights"
    loaded = QuantisedNetwork.load(start, task, shapes_for(bench_for(16, 16)))
    network, unchanged = (loaded.as_floats().to(device) for _ in range(2))
    optimiser = Optimiser(network, decay=0)

    def step(_: int) -> Tensor:
        images, truth = random_crop(dice.choice(pairs), task, options.size, dice)
        images, bench = images.to(device), bench_for(*images.shape[1:3])
        clues = bench.find_clues(images, (options.min_disparity, options.max_disparity))[None]
        stages = network(bench, bench.start(clues))
        if truth is None:
            with torch.no_grad():
                before = unchanged(bench, bench.start(clues))
            loss = photometric_loss(stages, before, images)
        else:
            # Sparse truth should teach as quickly as dense.
            truth = truth.to(device)
            loss = supervised_loss(stages, truth) / truth[:, -1].mean().clamp_min(0.01)
        optimiser.step(loss)
        return loss.detach()[None]

    yield from learn(step, optimiser, options.steps, options.rate, "loss {:.4f}")
    QuantisedNetwork.of(task, network).save(options.output)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="scripts/fine-tune", description=__doc__)
    parser.add_argument("task", choices=COMPONENTS)
    parser.add_argument(
        "first", type=Path, help="a folder of rectified left images, or of first frames"
    )
    parser.add_argument("second", type=Path, help="a folder of their partners")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new file")
    parser.add_argument("--truth", type=Path, help="a folder of maps, named like the first images")
    parser.add_argument(
        "--start", type=Path, help="weights to start from, if not the built-in ones"
    )
    parser.add_argument("--min-disparity", type=int, default=0)
    parser.add_argument("--max-disparity", type=int, default=127)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--rate", type=float, default=0.0004, help="the highest learning rate")
    parser.add_argument(
        "--size", type=int, nargs=2, default=(320, 640), metavar=("H", "W"), help="of a crop"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--library", type=Path, default=DEFAULT_LIBRARY)
    options = parser.parse_args(arguments)
    if options.output.exists() or not options.output.parent.is_dir():
        parser.error(f"{options.output} must be a new file, in a folder that exists")
    if options.steps < 1 or any(side % 4 for side in options.size):
        parser.error("--steps must be at least 1, and both sides of --size multiples of 4")
    try:
        run_side_by_side([fine_tune(options)])
    except (ValueError, OSError, RuntimeError, costvol.FileError) as error:
        parser.exit(1, f"{parser.prog}: error: {error}\n")


if __name__ == "__main__":
    main()
