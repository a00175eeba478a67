"""Times PyTorch's grid_sample on costvol-bench's cases "warp_flow" and "warp_disparity".

Usage: python3 grid_sample.py [cuda|cpu]

Turning the field into a grid is not timed. The CPU has two threads. Its speed drifts, so there
costvol.torch's warp takes turns with grid_sample, and each figure is ours / theirs. Set
OMP_WAIT_POLICY=passive, or PyTorch's idle threads spin on the cores during our turn.
"""

import itertools
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from costvol.torch import warp

Work = Callable[[], object]

CASES = {
    "hd": (1, 3, 1080, 1920),
    "batch": (12, 3, 192, 640),
    "features": (8, 64, 96, 128),
    "hd_noisy": (1, 3, 1080, 1920),
}


def make_field(shape: tuple[int, int, int, int], planes: int, noise: float) -> Tensor:
    """Waves of up to 30 px with `noise` px on top, as a flow or a disparity."""
    count, _, height, width = shape
    y, x = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    layer = torch.arange(count * planes).view(count, planes, 1, 1)
    field = 20 * torch.sin(y / 90 + layer) + 10 * torch.cos(x / 70)
    return field + noise * (2 * torch.rand_like(field) - 1)


def as_grid(field: Tensor) -> Tensor:
    _, planes, height, width = field.shape
    y, x = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    u, v = (field[:, 0], field[:, 1]) if planes == 2 else (-field[:, 0], 0 * field[:, 0])
    return torch.stack([2 * (x + u) / (width - 1) - 1, 2 * (y + v) / (height - 1) - 1], dim=-1)


def cpu_times(*works: Work) -> str:
    """The median of each."""
    rounds = [[timeit.timeit(work, number=1) for work in works] for _ in range(21)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    return " / ".join(f"{1e3 * seconds:.1f}" for seconds in medians) + " ms"


def gpu_time(work: Work) -> str:
    """The median, with the L2 cache flushed before each run."""
    work()
    times = []
    # Large enough that Python has enqueued the work before the flush ends.
    filler = torch.empty(1 << 30, dtype=torch.uint8, device="cuda")
    for _ in range(31):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        filler.fill_(1)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return f"{statistics.median(times):.1f} us"


def their_passes(image: Tensor, field: Tensor, grad_out: Tensor) -> list[Work]:
    # grid_sample wants one type. A half-precision grid is too coarse, but it is quickest.
    grid = as_grid(field).to(image)
    backward = partial(torch.ops.aten.grid_sampler_2d_backward, grad_out, image, grid, 0, 0, True)
    return [
        partial(torch.nn.functional.grid_sample, image, grid, align_corners=True),
        partial(backward, [False, True]),
        partial(backward, [True, True]),
    ]


def our_passes(image: Tensor, field: Tensor, grad_out: Tensor) -> list[Work]:
    def backward(scatters: bool) -> Work:
        inputs = image.detach().requires_grad_(scatters), field.detach().requires_grad_()
        wanted = [each for each in inputs if each.requires_grad]
        return partial(torch.autograd.grad, warp(*inputs)[0], wanted, grad_out, retain_graph=True)

    return [partial(warp, image, field), backward(False), backward(True)]


def report(name: str, planes: int, dtype: torch.dtype, device: str) -> None:
    image, grad_out = (torch.rand(CASES[name], device=device, dtype=dtype) for _ in range(2))
    field = make_field(CASES[name], planes, 2 if "noisy" in name else 0)
    theirs = their_passes(image, field, grad_out)
    if device == "cpu":
        times = list(map(cpu_times, our_passes(image, field, grad_out), theirs))
    else:
        times = list(map(gpu_time, theirs))
    kind = "warp_flow" if planes == 2 else "warp_disparity"
    print(
        f"{kind}/{name}, {dtype}: forward {times[0]}, "
        f"field_gradient {times[1]}, both_gradients {times[2]}"
    )


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
    torch.set_num_threads(2)
    dtypes = [torch.float32] if device == "cpu" else [torch.float32, torch.float16]
    for dtype, name, planes in itertools.product(dtypes, CASES, (2, 1)):
        report(name, planes, dtype, device)


if __name__ == "__main__":
    main()
