"""A few costs around each pixel's estimate, once or many times."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from costvol import _core
from costvol.torch._arguments import as_positions, integer, require_tensors
from costvol.torch._gradients import differentiable
from costvol.torch._launch import launch
from costvol.torch._plain import volumes as plain
from costvol.torch._registry import is_transformed


def _run_lookup(volume: Tensor, position: Tensor, levels: int, radius: int) -> Tensor:
    options = levels, radius, False
    out = volume.new_empty(_core.volume_lookup_shape(volume.shape, options))
    launch(_core.volume_lookup, (volume, position, out), options)
    return out


def _fake_lookup(volume: Tensor, position: Tensor, levels: int, radius: int) -> Tensor:
    count, channels, _, height, width = volume.shape
    return volume.new_empty((count, levels * channels * (2 * radius + 1), height, width))


_lookup = differentiable(
    "volume_lookup",
    "Tensor volume, Tensor position",
    "int levels, int radius",
    _run_lookup,
    _fake_lookup,
    plain.volume_lookup,
    variables=1,
    positions=1,
    backward_options=lambda options: (*options, False),
)


def volume_lookup(volume: Tensor, position: Tensor, *, levels: int = 2, radius: int = 4) -> Tensor:
    """Samples `volume` (N, C, D, H, W) along D, around `position` (N, 1, H, W).

    Each further level averages the costs in pairs. The result is
    (N, levels C (2 radius + 1), H, W). `position` gets no gradient. For many lookups in one volume,
    VolumeLookup has a quicker backward pass.
    """
    require_tensors("volume_lookup", volume=volume, position=position)
    options = integer("volume_lookup: levels", levels), integer("volume_lookup: radius", radius)
    out: Tensor = _lookup(volume, as_positions(position, volume), *options)
    return out


class _Link(torch.autograd.Function):
    """A lookup that hands the volume on to the next, and so gets that one's gradient to add to."""

    @staticmethod
    def forward(
        ctx: Any, volume: Tensor, position: Tensor, levels: int, radius: int
    ) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(volume, position)
        ctx.set_materialize_grads(False)
        ctx.options = levels, radius, True
        return volume_lookup(volume, position, levels=levels, radius=radius), volume.detach()

    @staticmethod
    @once_differentiable
    def backward(
        ctx: Any, grad_out: Tensor | None, later: Tensor | None
    ) -> tuple[Tensor | None, ...]:
        if grad_out is not None:
            volume, position = ctx.saved_tensors
            later = torch.zeros_like(volume) if later is None else later
            launch(_core.volume_lookup_backward, (volume, position, grad_out, later), ctx.options)
        return later, None, None, None


class VolumeLookup:
    """`volume_lookup` for one volume and many positions, whose gradients share one buffer."""

    def __init__(self, volume: Tensor, *, levels: int = 2, radius: int = 4) -> None:
        require_tensors("volume_lookup", volume=volume)
        self._volume = self._last_link = volume
        self._levels, self._radius = levels, radius

    def __call__(self, position: Tensor) -> Tensor:
        """The samples around `position`."""
        require_tensors("volume_lookup", position=position)
        volume = self._volume
        is_eager = not (torch.compiler.is_compiling() or torch.jit.is_tracing() or is_transformed())
        trains = volume.requires_grad and torch.is_grad_enabled() and not position.requires_grad
        if not (is_eager and trains) or volume.is_meta:
            return volume_lookup(volume, position, levels=self._levels, radius=self._radius)
        samples: Tensor
        samples, self._last_link = _Link.apply(
            self._last_link, as_positions(position, volume), self._levels, self._radius
        )
        return samples
