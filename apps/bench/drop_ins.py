"""Times each class of costvol.compat in turns with what it replaces.

Usage: OMP_WAIT_POLICY=passive python3 drop_ins.py [DEVICE]

torchvision's block is the real one. The other originals are plain PyTorch that works as they do,
as the extensions need a GPU or a compiler. A block's time has its building and all its lookups.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torchvision.models.optical_flow.raft import CorrBlock

import plain_operators as plain
from costvol import compat

Work = Callable[[Tensor, Tensor], Tensor]
Look = Callable[[Tensor], Tensor]


def _torchvision(block: Any) -> Callable[[Tensor, Tensor], Look]:
    def build(a: Tensor, b: Tensor) -> Look:
        block.build_pyramid(a, b)
        return lambda coords: block.index_pyramid(coords)

    return build


def _raft_stereo(a: Tensor, b: Tensor) -> Look:
    volume = torch.einsum("nchi,nchj->nhij", a, b) / a.shape[1] ** 0.5
    look = plain.volume_lookups(volume.permute(0, 3, 1, 2)[:, None], 4, 4)
    return lambda coords: look(coords[:, :1]).contiguous()


def _lookups(build: Callable[[Tensor, Tensor], Look], count: int) -> Work:
    def work(a: Tensor, b: Tensor) -> Tensor:
        sides = [torch.arange(side, device=a.device) for side in a.shape[:1:-1]]
        grid = torch.stack(torch.meshgrid(sides, indexing="xy")).expand(len(a), -1, -1, -1)
        look = build(a, b)
        return torch.stack([look(grid + 0.3 * index) for index in range(count)])

    return work


def cases() -> Iterator[tuple[str, tuple[int, ...], Work, Work]]:
    yield (
        "CorrBlock1D, 22 lookups",
        (1, 256, 80, 180),
        _lookups(compat.CorrBlock1D, 22),
        _lookups(_raft_stereo, 22),
    )
    for shape, count in ((1, 256, 46, 62), 12), ((1, 256, 46, 62), 32), ((1, 256, 55, 128), 12):
        ours, theirs = _torchvision(compat.TorchvisionCorrBlock()), _torchvision(CorrBlock())
        yield f"CorrBlock, {count} lookups", shape, _lookups(ours, count), _lookups(theirs, count)
    yield (
        "Correlation",
        (1, 256, 48, 64),
        compat.Correlation(20, 1, 20),
        lambda a, b: plain.correlation(a, b, (21, 21), (2, 2)),
    )
    yield (
        "SpatialCorrelationSampler",
        (2, 64, 96, 128),
        compat.SpatialCorrelationSampler(patch_size=9),
        lambda a, b: plain.correlation(a, b, (9, 9)),
    )
    yield "fused_ssim", (1, 3, 540, 960), compat.fused_ssim, plain.ssim
    for batch in (16, 192):
        yield (
            "WindowProcess",
            (batch, 56, 56, 96),
            lambda a, _: compat.WindowProcess.apply(a, len(a), 56, 56, 96, -3, 7),
            lambda a, _: plain.window_partition(a, (7, 7), (3, 3)),
        )


def seconds_for(work: Work, inputs: list[Tensor]) -> float:
    start = time.perf_counter()
    result = work(*inputs)
    if result.requires_grad:
        # Any dense gradient will do. That of a sum is one broadcast number, which no layer gives.
        result = torch.autograd.grad(result, inputs, result.detach(), allow_unused=True)[0]
    result[(0,) * result.ndim].item()  # Which waits for a GPU.
    return time.perf_counter() - start


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda" if torch.cuda.is_available() else "cpu"
    for name, shape, ours, theirs in cases():
        ratios = []
        for trains in (False, True):
            inputs = [torch.rand(shape, device=device, requires_grad=trains) for _ in range(2)]
            turns = [seconds_for(ours, inputs) / seconds_for(theirs, inputs) for _ in range(5)]
            ratios.append(f"{statistics.median(turns):.2f}")
        print(
            f"{name}, {shape}: {ratios[0]} of the original's time, and {ratios[1]} with backward",
            flush=True,
        )


if __name__ == "__main__":
    main()
