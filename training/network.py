"""The refiner's layers in PyTorch. They are wired as in lib/network/refiner.h."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from training.bench import Bench

MOST_ACTIVE = 127
ZERO_CODE = 64
# While it learns, the network counts in units of this many codes.
UNIT = 16
CONTEXT_LEVELS = 3


@dataclass(frozen=True)
class Shape:
    inputs: int
    outputs: int
    side: int = 1
    centred: int = 0
    """How many of the first inputs count from ZERO_CODE."""
    is_head: bool = False

    @property
    def fan_in(self) -> int:
        return self.side**2 * self.inputs


def shapes_for(bench: Bench) -> list[Shape]:
    shapes, inherited = [], 0
    for stage in bench.stages:
        square = Shape(stage.hidden, stage.hidden, 3)
        shapes.append(Shape(stage.features + inherited, stage.hidden, centred=stage.features))
        if stage.shift < 2:
            shapes.append(square)
        else:
            shapes += [Shape(4 * stage.hidden, stage.hidden), square] * CONTEXT_LEVELS
            shapes += [Shape(2 * stage.hidden, stage.hidden), square] * CONTEXT_LEVELS
        shapes.append(Shape(stage.hidden, stage.head, is_head=True))
        inherited = stage.hidden
    return shapes


Layer = Callable[[Tensor], Tensor]


def convolve(x: Tensor, shape: Shape, weight: Tensor, bias: Tensor) -> Tensor:
    """Channels come last. A row of `weight` runs over rows, columns and inputs."""
    if shape.side == 1:
        return F.linear(x, weight, bias)
    kernel = weight.reshape(shape.outputs, 3, 3, shape.inputs).permute(0, 3, 1, 2)
    return F.conv2d(x.permute(0, 3, 1, 2), kernel, bias, padding=1).permute(0, 2, 3, 1)


def _halved(x: Tensor) -> Tensor:
    if x.shape[1] % 2 or x.shape[2] % 2:
        x = torch.cat([x, x[:, -1:]][: 1 + x.shape[1] % 2], 1)
        x = torch.cat([x, x[:, :, -1:]][: 1 + x.shape[2] % 2], 2)
    x = x.unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
    return x.transpose(2, 3).flatten(3)


def _merged(fine: Tensor, coarse: Tensor) -> Tensor:
    if coarse.shape[1:3] != fine.shape[1:3]:
        coarse = F.interpolate(coarse.permute(0, 3, 1, 2), scale_factor=2).permute(0, 2, 3, 1)
    return torch.cat([fine, coarse[:, : fine.shape[1], : fine.shape[2]]], 3)


@dataclass
class StageResult:
    shift: int
    head: Tensor
    """(N, C, h, w), in codes from ZERO_CODE."""
    candidates: Tensor
    chosen: Tensor


class Network(nn.Module):
    """The wiring. A subclass has the arithmetic."""

    def layers(self) -> Iterator[Layer]:
        raise NotImplementedError

    def take(self, features: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, bench: Bench, memory: Tensor) -> list[StageResult]:
        layers = self.layers()

        def block(x: Tensor) -> Tensor:
            mixed = next(layers)(x)
            return next(layers)(mixed)

        results, hidden = [], None
        for index, stage in enumerate(bench.stages):
            features = self.take(bench.weigh(memory, index))
            hidden = next(layers)(features if hidden is None else _merged(features, hidden))
            if stage.shift < 2:
                hidden = next(layers)(hidden)
            else:
                finer = []
                for _ in range(CONTEXT_LEVELS):
                    finer.append(hidden)
                    hidden = block(_halved(hidden))
                while finer:
                    hidden = block(_merged(finer.pop(), hidden))
            head = next(layers)(hidden)
            codes = (head.detach().round() + ZERO_CODE).clamp(0, MOST_ACTIVE).byte()
            head = head.permute(0, 3, 1, 2).float().contiguous()
            results.append(StageResult(stage.shift, head, *bench.choose(memory, index, codes)))
        return results


class FloatNetwork(Network):
    """All layers lie in one padded tensor, so that the optimiser is a few large operations."""

    def __init__(self, shapes: list[Shape]):
        super().__init__()
        self.shapes = shapes
        rows, columns = max(s.outputs for s in shapes), max(s.fan_in for s in shapes)
        weights = torch.zeros(len(shapes), rows, columns)
        for weight, shape in zip(weights, shapes, strict=True):
            gain = 0.1 if shape.is_head else 0.5 if shape.centred or shape.side == 3 else 1
            weight[: shape.outputs, : shape.fan_in].normal_(std=gain / math.sqrt(shape.fan_in))
        self.weights = nn.Parameter(weights)
        self.biases = nn.Parameter(torch.zeros(len(shapes), rows))

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.weights.is_cuda else torch.float32

    def take(self, features: Tensor) -> Tensor:
        return features.to(self.dtype).div_(UNIT).sub_(ZERO_CODE / UNIT)

    def layers(self) -> Iterator[Layer]:
        def layer(shape: Shape, weight: Tensor, bias: Tensor) -> Layer:
            def run(x: Tensor) -> Tensor:
                own = weight[: shape.outputs, : shape.fan_in].contiguous()
                y = convolve(x, shape, own, bias[: shape.outputs])
                if shape.is_head:
                    return y * UNIT
                return F.hardtanh(y + x if shape.side == 3 else y, 0, MOST_ACTIVE / UNIT)

            return run

        weights, biases = (p.to(self.dtype).unbind() for p in (self.weights, self.biases))
        return map(layer, self.shapes, weights, biases)
