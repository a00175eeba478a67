"""The steps of learning, for training from nothing and for fine-tuning."""

import math
import time
from collections.abc import Callable, Generator, Iterator

import torch
from torch import Tensor

from training.optimiser import Optimiser

_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.8
_REPORTS = 10

Progress = Iterator[float]
"""Work that pauses after each step, and gives the share of it that is done."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def run_side_by_side(jobs: list[Progress]) -> None:
    """Each gets a stream of its own, as one's small kernels leave most of a GPU idle."""
    torch.backends.cudnn.benchmark = True
    streams = {job: torch.cuda.Stream() if torch.cuda.is_available() else None for job in jobs}
    shares = dict.fromkeys(jobs, 0.0)
    while shares:
        job = min(shares, key=shares.__getitem__)
        with torch.cuda.stream(streams[job]):
            try:
                shares[job] = next(job)
            except StopIteration:
                del shares[job]


def as_graph(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """A step is hundreds of short kernels, which a GPU runs faster than Python starts them."""
    if not torch.cuda.is_available():
        return step
    for _ in range(2):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        figures = step()

    def replay() -> Tensor:
        graph.replay()
        return figures

    return replay


def learn(
    step: Callable[[int], Tensor],
    optimiser: Optimiser,
    steps: int,
    rate: float,
    report: str,
    seconds: float = math.inf,
) -> Generator[float, None, int]:
    """`step` gives figures, whose means `report` formats now and then. Gives the steps taken.

    Where `steps` would take longer than `seconds`, the rate falls with the time instead.
    """
    start, sums, count = time.monotonic(), optimiser.rate.new_zeros(()), 0
    taken, share = 0, 0.0
    while share < 1:
        warmth = min(1, (taken + 1) / min(_WARM_UP_STEPS, steps / 4))
        optimiser.rate.fill_(rate * warmth * min(1, (1 - share) / _COOLING_SHARE))
        sums, count, taken = sums + step(taken), count + 1, taken + 1
        elapsed = time.monotonic() - start
        before, share = share, max(taken / steps, elapsed / seconds)
        if int(share * _REPORTS) > int(before * _REPORTS):
            figures = report.format(*(sums / count).tolist())
            print(f"step {taken}, {elapsed:.0f} s: {figures}", flush=True)
            sums, count = torch.zeros_like(sums), 0
        yield taken / steps
    return taken
