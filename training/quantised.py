"""The network in whole numbers, as the library runs it, and its file."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from training.bench import COMPONENTS
from training.network import (
    MOST_ACTIVE,
    UNIT,
    ZERO_CODE,
    FloatNetwork,
    Layer,
    Network,
    Shape,
    convolve,
)

_MAGIC = b"costvol weights\n"
_VERSION = 1
_HEADER = struct.Struct("<16s4I")
_SHAPE = struct.Struct("<3I")
_GROUP, _QUAD = 16, 4


@dataclass
class QuantisedLayer:
    shape: Shape
    biases: Tensor
    scales: Tensor
    weights: Tensor

    @classmethod
    def of(cls, shape: Shape, weight: Tensor, bias: Tensor) -> "QuantisedLayer":
        weight = weight[: shape.outputs, : shape.fan_in].detach().cpu()
        # A least scale keeps the bias within its bounds.
        scales = (weight.abs().amax(1) / 127).clamp_min(1e-4)
        weights = (weight / scales[:, None]).round()
        offset = UNIT * bias[: shape.outputs].detach().cpu() + ZERO_CODE * shape.is_head
        biases = (offset / scales).round() - ZERO_CODE * weights[:, : shape.centred].sum(1)
        return cls(shape, biases.int(), scales, weights.char())

    def as_floats(self) -> tuple[Tensor, Tensor]:
        weight = self.weights * self.scales[:, None]
        offset = self.biases * self.scales + ZERO_CODE * weight[:, : self.shape.centred].sum(1)
        return weight, (offset - ZERO_CODE * self.shape.is_head) / UNIT

    def __call__(self, codes: Tensor) -> Tensor:
        # Doubles hold the sums exactly.
        weights, biases = (each.to(codes) for each in (self.weights, self.biases))
        sums = convolve(codes, self.shape, weights, biases).round().float()
        result = (sums * self.scales.to(sums)).round().double()
        result = (result + codes if self.shape.side == 3 else result).clamp(0, MOST_ACTIVE)
        return result - ZERO_CODE * self.shape.is_head


class QuantisedNetwork(Network):
    def __init__(self, task: str, layers: list[QuantisedLayer]):
        super().__init__()
        self.task, self._layers = task, layers

    def take(self, features: Tensor) -> Tensor:
        return features.double()

    def layers(self) -> Iterator[Layer]:
        return iter(self._layers)

    @classmethod
    def of(cls, task: str, network: FloatNetwork) -> "QuantisedNetwork":
        layers = map(QuantisedLayer.of, network.shapes, network.weights, network.biases)
        return cls(task, list(layers))

    def as_floats(self) -> FloatNetwork:
        network = FloatNetwork([layer.shape for layer in self._layers])
        for index, layer in enumerate(self._layers):
            weight, bias = layer.as_floats()
            network.weights.data[index, : len(weight), : weight.shape[1]] = weight
            network.biases.data[index, : len(bias)] = bias
        return network

    def save(self, path: Path) -> None:
        body = b""
        for layer in self._layers:
            shape = layer.shape
            grouped = layer.weights.view(shape.outputs // _GROUP, _GROUP, -1, _QUAD).transpose(1, 2)
            body += _SHAPE.pack(shape.inputs, shape.outputs, shape.side)
            body += b"".join(t.numpy().tobytes() for t in (layer.biases, layer.scales, grouped))
        counts = COMPONENTS[self.task], len(self._layers)
        path.write_bytes(_HEADER.pack(_MAGIC, _VERSION, *counts, zlib.crc32(body)) + body)

    @classmethod
    def load(cls, path: Path, task: str, shapes: list[Shape]) -> "QuantisedNetwork":
        data = path.read_bytes()
        body = data[_HEADER.size :]
        header = _HEADER.pack(_MAGIC, _VERSION, COMPONENTS[task], len(shapes), zlib.crc32(body))
        if not data.startswith(header):
            raise ValueError(f"{path} is damaged, or has no {task} weights of version {_VERSION}")
        layers, start = [], 0
        for shape in shapes:
            start += _SHAPE.size
            parts = []
            for kind, count in (("<i4", 1), ("<f4", 1), ("i1", shape.fan_in)):
                part = np.frombuffer(body, kind, count * shape.outputs, start)
                parts.append(torch.tensor(part))
                start += part.nbytes
            grouped = parts.pop().view(shape.outputs // _GROUP, -1, _GROUP, _QUAD)
            weights = grouped.transpose(1, 2).reshape(shape.outputs, -1)
            layers.append(QuantisedLayer(shape, parts[0], parts[1], weights))
        return cls(task, layers)
