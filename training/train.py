"""Makes the shipped weights from nothing but generated scenes. scripts/train runs it."""

import argparse
import json
import time
from pathlib import Path

import torch
from torch import Tensor

from training.bench import COMPONENTS, DEFAULT_LIBRARY, Bench
from training.loop import Progress, as_graph, best_device, learn, run_side_by_side
from training.losses import outlier_share, supervised_loss
from training.network import FloatNetwork, shapes_for
from training.optimiser import Optimiser
from training.quantised import QuantisedNetwork
from training.scenes import ScenePool

STEPS = {"stereo": 36500, "flow": 19000}
# A frame is learnt from about this often before it is replaced.
USES = 8


def train(task: str, device: torch.device, options: argparse.Namespace) -> Progress:
    start = time.monotonic()
    height, width = options.size
    bench = Bench(task, height, width, device, options.library)
    pool = ScenePool(bench, options.pool, options.seed)
    network = FloatNetwork(shapes_for(bench)).to(device)
    optimiser = Optimiser(network, decay=0.03)
    picks = torch.zeros(options.batch, dtype=torch.long, device=device)

    def learn_from_batch() -> Tensor:
        memory, truth = bench.start(pool.clues[picks]), pool.truth[picks]
        stages = network(bench, memory)
        loss = supervised_loss(stages, truth)
        optimiser.step(loss)
        shares = (outlier_share(each, truth) for each in (bench.matched(memory), stages[-1].chosen))
        return torch.stack([loss.detach(), *shares])

    replay = as_graph(learn_from_batch)

    def step(index: int) -> Tensor:
        pool.keep_fresh(index * options.batch // USES)
        picks.random_(options.pool)
        return replay()

    steps = options.steps or STEPS[task]
    report = task + " loss {:.3f}; over 1 px off: {:.2%} matched, {:.2%} refined"
    steps = yield from learn(step, optimiser, steps, options.rate, report, options.seconds)

    options.output.mkdir(parents=True, exist_ok=True)
    QuantisedNetwork.of(task, network).save(options.output / f"{task}.weights")
    record = {name: getattr(options, name) for name in "commit seed size batch pool rate".split()}
    record |= {
        "steps": steps,
        "device": torch.cuda.get_device_name() if device.type == "cuda" else "CPU",
        "torch": torch.__version__,
        "seconds": round(time.monotonic() - start),
    }
    (options.output / f"{task}.json").write_text(json.dumps(record, indent=2) + "\n")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="scripts/train", description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("data/weights"), help="a folder")
    parser.add_argument("--task", choices=COMPONENTS, help="by default, both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--steps", type=int, help=f"by default {STEPS}")
    parser.add_argument("--seconds", type=float, default=540, help="take fewer steps beyond this")
    parser.add_argument("--rate", type=float, default=0.0025, help="the highest learning rate")
    parser.add_argument("--batch", type=int, default=3, help="frames in a step")
    parser.add_argument("--pool", type=int, default=512, help="frames to draw those from")
    parser.add_argument("--size", type=int, nargs=2, default=(320, 640), metavar=("H", "W"))
    parser.add_argument("--commit", default="unknown", help="to record beside the weights")
    parser.add_argument("--library", type=Path, default=DEFAULT_LIBRARY)
    options = parser.parse_args(arguments)
    if any(side <= 0 or side % 8 for side in options.size):
        parser.error("both sides of --size must be multiples of 8")
    torch.manual_seed(options.seed)
    tasks = [options.task] if options.task else COMPONENTS
    run_side_by_side([train(task, best_device(), options) for task in tasks])


if __name__ == "__main__":
    main()
