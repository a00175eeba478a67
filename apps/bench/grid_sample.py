"""Times PyTorch's grid_sample on costvol-bench's cases "warp_flow" and "warp_disparity".

Usage: python3 grid_sample.py [cuda|cpu]

Turning the field into a grid is not timed. The CPU has two threads.
"""

import itertools
import statistics
import sys
import time
from collections.abc import Callable

import torch

CASES = {
    "hd": (1, 3, 1080, 1920),
    "batch": (12, 3, 192, 640),
    "features": (8, 64, 96, 128),
    "hd_noisy": (1, 3, 1080, 1920),
}


def make_grid(shape: tuple[int, int, int, int], planes: int, noise: float) -> torch.Tensor:
    """Waves of up to 30 px with `noise` px on top, as a flow or a disparity."""
    count, _, height, width = shape
    y, x = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
    layer = torch.arange(count * planes).view(count, planes, 1, 1)
    field = 20 * torch.sin(y / 90 + layer) + 10 * torch.cos(x / 70)
    field += noise * (2 * torch.rand_like(field) - 1)
    u, v = (field[:, 0], field[:, 1]) if planes == 2 else (-field[:, 0], 0 * field[:, 0])
    return torch.stack([2 * (x + u) / (width - 1) - 1, 2 * (y + v) / (height - 1) - 1], dim=-1)


def microseconds(work: Callable[[], object], device: str) -> float:
    """The median, with a GPU's L2 cache flushed before each run."""
    work()
    times = []
    if device == "cpu":
        for _ in range(5):
            began = time.perf_counter()
            work()
            times.append(1e6 * (time.perf_counter() - began))
        return statistics.median(times)
    # Large enough that Python has enqueued the work before the flush ends.
    filler = torch.empty(1 << 30, dtype=torch.uint8, device=device)
    for _ in range(31):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        filler.fill_(1)
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return statistics.median(times)


def report(name: str, planes: int, dtype: torch.dtype, device: str) -> None:
    image, grad_out = (torch.rand(CASES[name], device=device, dtype=dtype) for _ in range(2))
    # grid_sample wants one type. A half-precision grid is too coarse, but it is quickest.
    grid = make_grid(CASES[name], planes, 2 if "noisy" in name else 0).to(device, dtype)

    def forward() -> object:
        return torch.nn.functional.grid_sample(image, grid, align_corners=True)

    def backward(scatters: bool) -> Callable[[], object]:
        operator = torch.ops.aten.grid_sampler_2d_backward
        return lambda: operator(grad_out, image, grid, 0, 0, True, [scatters, True])

    times = [microseconds(work, device) for work in (forward, backward(False), backward(True))]
    kind = "warp_flow" if planes == 2 else "warp_disparity"
    print(
        f"{kind}/{name}, {dtype}: forward {times[0]:.1f}, "
        f"field_gradient {times[1]:.1f}, both_gradients {times[2]:.1f} us"
    )


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
    torch.set_num_threads(2)
    dtypes = [torch.float32] if device == "cpu" else [torch.float32, torch.float16]
    for dtype, name, planes in itertools.product(dtypes, CASES, (2, 1)):
        report(name, planes, dtype, device)


if __name__ == "__main__":
    main()
