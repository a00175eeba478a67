"""Two small stereo networks, after GwcNet and IGEV, with costvol or with plain PyTorch.

Usage: python3 stereo_networks.py [DEVICE [BATCH]]

It times a training step of each at 256x512, and gives the most memory that tensors took at once.
"""

import statistics
import sys
import time
import types
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.profiler import ProfilerActivity, profile

import costvol.torch
import plain_operators


def _plain_groups(a: Tensor, b: Tensor, lowest: int, highest: int, groups: int) -> Tensor:
    patch, first = (1, highest - lowest + 1), (0, -lowest)
    return plain_operators.correlation(a, b, patch, (1, -1), first, groups=groups)[:, :, 0]


PLAIN = types.SimpleNamespace(
    disparity_correlation=_plain_groups,
    concat_volume=plain_operators.concat_volume,
    soft_argmin=plain_operators.soft_argmin,
    convex_upsample=plain_operators.convex_upsample,
    VolumeLookup=plain_operators.volume_lookups,
)


def _encoder(channels: int) -> nn.Module:
    """To a quarter of the size."""
    layers = nn.Conv2d(3, 16, 3, 2, 1), nn.ReLU(), nn.Conv2d(16, 32, 3, 2, 1), nn.ReLU()
    return nn.Sequential(*layers, nn.Conv2d(32, channels, 3, 1, 1))


class GwcLike(nn.Module):
    """Group-wise and concatenated volumes, and an estimate after each of some 3-D stages."""

    def __init__(self, ops: Any, disparities: int = 192, groups: int = 40, stages: int = 4) -> None:
        super().__init__()
        self.ops, self.disparities, self.groups = ops, disparities, groups
        self.encoder = _encoder(8 * groups)
        self.entry = nn.Conv3d(groups + 24, 8, 1)
        self.stages = nn.ModuleList(nn.Conv3d(8, 8, 3, 1, 1) for _ in range(stages))

    def forward(self, left: Tensor, right: Tensor) -> list[Tensor]:
        a, b, highest = self.encoder(left), self.encoder(right), self.disparities // 4 - 1
        products = self.ops.disparity_correlation(a, b, 0, highest, groups=self.groups)
        pairs = self.ops.concat_volume(a[:, :12], b[:, :12], 0, highest)
        volume, estimates = self.entry(torch.cat([products, pairs], 1)), []
        for stage in self.stages:
            volume = volume + stage(volume.relu())
            estimates.append(
                self.ops.soft_argmin(volume[:, 0], size=(self.disparities, *left.shape[2:]))
            )
        return estimates


class IgevLike(nn.Module):
    """A first estimate from a filtered volume, which many updates then look up."""

    def __init__(
        self, ops: Any, disparities: int = 192, groups: int = 8, updates: int = 22
    ) -> None:
        super().__init__()
        self.ops, self.disparities, self.groups, self.updates = ops, disparities, groups, updates
        self.encoder = _encoder(12 * groups)
        self.filter = nn.Conv3d(groups, groups, 3, 1, 1)
        self.update = nn.Conv2d(18 * groups + 32, 32, 1)
        self.head = nn.Conv2d(32, 1 + 9 * 16, 1)

    def forward(self, left: Tensor, right: Tensor) -> list[Tensor]:
        a, b = self.encoder(left), self.encoder(right)
        highest = self.disparities // 4 - 1
        volume = self.filter(self.ops.disparity_correlation(a, b, 0, highest, groups=self.groups))
        look = self.ops.VolumeLookup(volume, levels=2, radius=4)
        disparity, hidden, estimates = self.ops.soft_argmin(volume[:, 0]), a[:, :32].tanh(), []
        for index in range(self.updates):
            hidden = self.update(torch.cat([look(disparity.detach()), hidden], 1)).tanh()
            change, mask = self.head(hidden).split([1, 9 * 16], 1)
            disparity = (disparity.detach() if index else disparity) + change
            estimates.append(self.ops.convex_upsample(disparity, mask, 4))
        return estimates


NETWORKS: dict[str, Callable[..., nn.Module]] = {"gwcnet": GwcLike, "igev": IgevLike}


def _peak_bytes(step: Callable[[], None], device: str) -> int:
    if device != "cpu":
        torch.cuda.reset_peak_memory_stats()
        step()
        return torch.cuda.max_memory_allocated()
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recorded:
        step()
    records: Any = recorded.profiler
    events = [each for each in records.kineto_results.events() if each.name() == "[memory]"]
    sizes = [each.nbytes() for each in sorted(events, key=lambda each: each.start_ns())]
    return int(torch.tensor(sizes).cumsum(0).max())


def measure(model: nn.Module, device: str, batch: int) -> str:
    left, right = torch.rand(2, batch, 3, 256, 512, device=device)
    optimiser = torch.optim.AdamW(model.to(device).parameters())

    def step() -> None:
        optimiser.zero_grad()
        loss = torch.stack([(each - 20).abs().mean() for each in model(left, right)]).sum()
        loss.backward()
        optimiser.step()
        loss.item()  # Which waits for a GPU.

    times = []
    for _ in range(4):
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return (
        f"{1e3 * statistics.median(times[1:]):.0f} ms, {_peak_bytes(step, device) / 2**20:.0f} MiB"
    )


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda" if torch.cuda.is_available() else "cpu"
    batch = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    for name, network in NETWORKS.items():
        for label, ops in (("costvol", costvol.torch), ("plain", PLAIN)):
            print(name, label, measure(network(ops), device, batch), flush=True)


if __name__ == "__main__":
    main()
