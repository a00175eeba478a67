"""Times torchvision's CorrBlock on the case that costvol-bench calls "lookup".

Usage: python3 corr_block.py [FLOW.flo]

Building the pyramid and 12 lookups count together, as in one pass of RAFT. Memory is the peak above
the inputs, with one lookup's result alive at a time.
"""

import statistics
import sys
from collections.abc import Callable

import numpy
import torch
from torchvision.models.optical_flow.raft import CorrBlock

CHANNELS, HEIGHT, WIDTH = 256, 135, 240
LOOKUPS = 12


def make_coords(flow_path: str | None) -> torch.Tensor:
    """The pixel grid, plus the flow scaled to it, plus up to 2 px of noise."""
    rows, columns = torch.meshgrid(torch.arange(HEIGHT), torch.arange(WIDTH), indexing="ij")
    coords = torch.stack([columns, rows])[None] + 4 * torch.rand(1, 2, HEIGHT, WIDTH) - 2
    if flow_path is None:
        return coords
    _, width, height = numpy.fromfile(flow_path, numpy.int32, 3)
    flow = torch.from_numpy(numpy.fromfile(flow_path, numpy.float32, offset=12))
    flow = flow.view(1, height, width, 2) * torch.tensor([WIDTH / width, HEIGHT / height]).float()
    return coords + torch.nn.functional.interpolate(flow.permute(0, 3, 1, 2), (HEIGHT, WIDTH))


def measure(work: Callable[[], None]) -> tuple[float, float]:
    """The median milliseconds, and the peak MiB."""
    work()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    times = []
    for _ in range(5):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times), (torch.cuda.max_memory_allocated() - before) / 2**20


def report(coords: torch.Tensor, dtype: torch.dtype, with_backward: bool) -> None:
    features = [
        torch.randn(1, CHANNELS, HEIGHT, WIDTH, device="cuda", dtype=dtype).requires_grad_(
            with_backward
        )
        for _ in range(2)
    ]
    # grid_sample wants one type. Half-precision coordinates are too coarse, but they are quickest.
    centres = coords.to("cuda", dtype)

    def work() -> None:
        block = CorrBlock(num_levels=4, radius=4)
        block.build_pyramid(*features)
        torch.set_default_dtype(dtype)  # CorrBlock makes its offsets in the default type.
        total = sum(block.index_pyramid(centres).sum() for _ in range(LOOKUPS))
        torch.set_default_dtype(torch.float32)
        if with_backward:
            torch.autograd.grad(total, features)

    milliseconds, mebibytes = measure(work)
    passes = "forward and backward" if with_backward else "forward"
    print(f"{dtype}, {passes}: {milliseconds:.1f} ms, {mebibytes:.0f} MiB")


def main() -> None:
    coords = make_coords(sys.argv[1] if len(sys.argv) > 1 else None)
    print(torch.cuda.get_device_name())
    for dtype in (torch.float32, torch.float16):
        for with_backward in (False, True):
            report(coords, dtype, with_backward)


if __name__ == "__main__":
    main()
