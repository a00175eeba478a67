"""Brings a public function's arguments into the forms that the registered operators take."""

import operator
from collections.abc import Sequence

import torch
from torch import Tensor

PerAxis = int | Sequence[int]


def integer(name: str, value: int) -> int:
    if isinstance(value, (int, torch.SymInt)):
        return value
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}; it must be an integer")
    return operator.index(value)


def per_axis(name: str, value: PerAxis) -> tuple[int, int]:
    """(y, x)."""
    if isinstance(value, int):
        return value, value
    if isinstance(value, (tuple, list)):
        if len(value) == 2:
            return integer(name, value[0]), integer(name, value[1])
    elif hasattr(value, "__index__"):
        return operator.index(value), operator.index(value)
    raise TypeError(f"{name} is {value!r}; it must be an integer, or two as (y, x)")


def require_tensors(owner: str, **tensors: object) -> None:
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{owner}: {name} is a {type(tensor).__name__}; it must be a tensor")


def as_positions(positions: Tensor, data: Tensor) -> Tensor:
    """Widens coordinates or a field to the type that goes with `data`. It never narrows them."""
    wanted = torch.float64 if data.dtype == torch.float64 else torch.float32
    if positions.dtype == wanted or positions.dtype == torch.float64:
        return positions
    return positions.to(wanted)
