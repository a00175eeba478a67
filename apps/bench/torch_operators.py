"""Times each operator of costvol.torch beside plain and compiled PyTorch, and a call's overhead.

Usage: python torch_operators.py [--device cuda] [--dtype float16] [--no-compile] [CASE...]

Each figure is the median time of a call from Python, in microseconds: forward / forward and
backward. Compiling the correlations takes minutes, as each displacement becomes its own code.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

import costvol.torch as ours
import plain_operators as plain

Function = Callable[..., Any]
Shape = tuple[int, ...]


@dataclass
class Case:
    operator: Function
    peer: Function
    shapes: list[Shape]
    tiny_shapes: list[Shape]
    """With these the kernels take no time, and the overhead remains."""
    positions: Callable[[Shape], Tensor] | None = None
    """Makes the last input."""
    variables: int = 2
    """So many of the first inputs get gradients."""

    def inputs(self, shapes: list[Shape], device: str, dtype: torch.dtype) -> list[Tensor]:
        tensors = [torch.rand(shape, device=device, dtype=dtype) for shape in shapes]
        if self.positions:
            tensors[-1] = self.positions(shapes[-1]).to(device)
        return tensors


def grid(shape: Shape) -> Tensor:
    sides = torch.arange(shape[3]), torch.arange(shape[2])
    return torch.stack(torch.meshgrid(*sides, indexing="xy")).expand(shape).float()


def waves(shape: Shape) -> Tensor:
    return 20 * torch.sin(grid(shape).flip(1) / 90)


def both(name: str, **options: object) -> tuple[Function, Function]:
    return partial(getattr(ours, name), **options), partial(getattr(plain, name), **options)


def sweep(module: ModuleType) -> Function:
    """MVSNet's: 192 planes, and a source to each side."""

    def run(reference: Tensor, sources: Tensor) -> Tensor:
        projections = torch.eye(3, 4, device=reference.device).repeat(len(reference), 2, 1, 1)
        projections[:, 0, 0, 3], projections[:, 1, 0, 3] = -20, 20
        depths = torch.linspace(1, 5, 192, device=reference.device).expand(len(reference), -1)
        volume: Tensor = module.plane_sweep(reference, sources, projections, depths)
        return volume

    return run


TINY: Shape = (1, 2, 16, 16)
WINDOW: dict[str, Any] = {"size": (8, 8), "shift": (4, 4)}
CASES = {
    "correlation": Case(*both("correlation", patch=(9, 9)), [(8, 64, 96, 128)] * 2, [TINY] * 2),
    "row_product": Case(*both("row_pairs"), [(2, 96, 312, 256)] * 2, [TINY] * 2),
    "row_difference": Case(
        *both("row_pairs", comparison="subtract"), [(2, 96, 312, 64)] * 2, [TINY] * 2
    ),
    "lookup": Case(
        *both("lookup"),
        [(1, 256, 135, 240), (1, 256, 135, 240), (1, 2, 135, 240)],
        [TINY] * 3,
        lambda shape: grid(shape) + waves(shape),
    ),
    "ssim": Case(
        partial(ours.ssim, result="mean"),
        lambda a, b: plain.ssim(a, b).mean(),
        [(1, 3, 1080, 1920)] * 2,
        [TINY] * 2,
    ),
    "photometric_loss": Case(*both("photometric_loss"), [(12, 3, 192, 640)] * 2, [TINY] * 2),
    "warp": Case(*both("warp"), [(12, 3, 192, 640), (12, 2, 192, 640)], [TINY] * 2, waves),
    "window_partition": Case(*both("window_partition", **WINDOW), [(8, 96, 320, 128)], [TINY]),
    "window_merge": Case(
        *both("window_merge", height=96, width=320, **WINDOW), [(3840, 8, 8, 128)], [(480, 8, 8, 1)]
    ),
    "convex_upsample": Case(
        *both("convex_upsample", factor=8),
        [(6, 2, 50, 90), (6, 576, 50, 90)],
        [(1, 2, 2, 2), (1, 576, 2, 2)],
    ),
    "soft_argmin": Case(
        *both("soft_argmin", size=(192, 256, 512)), [(4, 48, 64, 128)], [(1, 2, 2, 2)]
    ),
    "volume_lookup": Case(
        *both("volume_lookup"),
        [(4, 8, 48, 80, 184), (4, 1, 80, 184)],
        [(1, 1, 4, 2, 2), (1, 1, 2, 2)],
        lambda shape: 24 + waves((shape[0], 2, *shape[2:]))[:, 1:],
        variables=1,
    ),
    "plane_sweep": Case(
        sweep(ours),
        sweep(plain),
        [(1, 32, 128, 160), (1, 2, 32, 128, 160)],
        [(1, 1, 2, 2), (1, 2, 1, 2, 2)],
    ),
    "concat_volume": Case(
        partial(ours.concat_volume, min_disparity=0, max_disparity=47),
        partial(plain.concat_volume_at_once, disparities=48),
        [(4, 32, 64, 128)] * 2,
        [TINY] * 2,
    ),
    "census_loss": Case(*both("census_loss"), [(4, 3, 384, 832)] * 2, [(1, 3, 8, 8)] * 2),
}


def passes(function: Function, inputs: Sequence[Tensor], count: int) -> list[Callable[[], object]]:
    """Forward; forward while autograd records; and forward and backward."""
    variables = [tensor.detach().requires_grad_() for tensor in inputs[:count]]

    def recorded() -> Tensor:
        out = function(*variables, *inputs[count:])
        result: Tensor = out[0] if isinstance(out, tuple) else out
        return result

    grad_out = torch.rand_like(recorded())
    return [
        lambda: function(*inputs),
        recorded,
        lambda: torch.autograd.grad(recorded(), variables, grad_out),
    ]


def microseconds(work: Callable[[], object], device: str, waits: bool = True) -> float:
    """Calls follow each other as in a network: the host runs ahead of a GPU where it can."""

    def run(calls: int) -> float:
        if device != "cpu":
            torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(calls):
            work()
        if waits and device != "cpu":
            torch.cuda.synchronize()
        return (time.perf_counter() - began) / calls

    run(1)
    calls = min(50, int(0.02 / run(1)) + 1)
    return 1e6 * statistics.median(run(calls) for _ in range(9 if calls > 1 else 3))


def report(name: str, device: str, dtype: torch.dtype, compiles: bool) -> None:
    case = CASES[name]
    functions = [case.operator, case.peer]
    if compiles:
        torch.compiler.reset()
        functions.append(torch.compile(case.peer, fullgraph=True, dynamic=False))
    inputs = case.inputs(case.shapes, device, dtype)
    cells = []
    for function in functions:
        try:
            times = [
                microseconds(work, device) for work in passes(function, inputs, case.variables)[::2]
            ]
            cells.append("{:.0f} / {:.0f}".format(*times))
        except (torch.OutOfMemoryError, NotImplementedError) as error:
            cells.append(type(error).__name__)  # cdist has no 16-bit kernel.
    tiny = passes(case.operator, case.inputs(case.tiny_shapes, device, dtype), case.variables)[:2]
    overhead = "{:.0f}, {:.0f}".format(*(microseconds(work, device, waits=False) for work in tiny))
    print(f"| {name} | {' | '.join(cells)} | {overhead} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--dtype", default="float32", choices=["float32", "float16", "bfloat16"])
    parser.add_argument("--no-compile", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"there is no case {unknown.pop()}")
    peers = "plain" if arguments.no_compile else "plain | compiled"
    print(f"PyTorch {torch.__version__}, {arguments.device}, {arguments.dtype}")
    print(f"| operator | costvol | {peers} | overhead, and with autograd |")
    for name in arguments.cases or CASES:
        report(name, arguments.device, getattr(torch, arguments.dtype), not arguments.no_compile)


if __name__ == "__main__":
    main()
