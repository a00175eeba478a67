"""Batches and channels-first arrays, for the functions that take images in any layout."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple


def _library_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    return sys.modules[type(array).__module__.partition(".")[0]]


def _moved(array: Any, source: int, target: int) -> Any:
    if hasattr(array, "movedim"):
        return array.movedim(source, target)
    return _library_of(array).moveaxis(array, source, target)


class Layout(NamedTuple):
    is_batch: bool
    is_channels_first: bool

    @classmethod
    def of(cls, name: str, image: object) -> "Layout":
        """Up to 4 in the last axis are channels. The core refuses what fits no layout."""
        shape = tuple(getattr(image, "shape", ()))
        is_channels_first = len(shape) in (3, 4) and shape[-1] > 4 >= shape[-3]
        if len(shape) == 3 and shape[-1] > 4 and shape[0] not in (1, 3):
            # Otherwise a last batch of three would pass for one colour image.
            raise ValueError(
                f"{name} has shape {shape}; it must be (height, width, channels) or (1 or 3, "
                "height, width), and a batch of grey images needs an axis for its channel too"
            )
        if len(shape) == 4 and shape[0] == 0:
            raise ValueError(f"{name} is an empty batch")
        return cls(len(shape) == 4, is_channels_first)

    def channels_last(self, array: Any) -> Any:
        return _moved(array, -3, -1) if self.is_channels_first and array is not None else array

    def as_given(self, result: Any) -> Any:
        """From one with its channels last, or with none."""
        if not self.is_channels_first:
            return result
        has_channels = result.ndim == 3 + self.is_batch
        return _moved(result, -1, -3) if has_channels else result[..., None, :, :]


def items_of(**batches: Any) -> list[tuple[Any, ...]]:
    """The first item of each, and then the second. A batch of None has None for each."""
    (name, first), *others = batches.items()
    for other, batch in others:
        if batch is not None and (batch.ndim != 4 or batch.shape[0] != first.shape[0]):
            raise ValueError(
                f"{name} is a batch of {first.shape[0]}, and {other} has shape {tuple(batch.shape)}"
            )
    return [
        tuple(None if each is None else each[index, ...] for each in batches.values())
        for index in range(first.shape[0])
    ]


def stacked(results: Sequence[Any]) -> Any:
    if hasattr(results[0], "movedim"):  # A subclass of PyTorch's tensor has a module of its own.
        return sys.modules["torch"].stack(results)
    return _library_of(results[0]).stack(results)
