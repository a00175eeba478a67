"""Runs a function of the core on tensors: on their device, and on its current stream."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from costvol import _core


def _public_stream(device: int) -> int:
    return torch.cuda.current_stream(device).cuda_stream


# The private one saves microseconds, and nothing depends on its staying.
_current_stream: Callable[[int], int] = getattr(
    torch._C, "_cuda_getCurrentRawStream", _public_stream
)


def _scratch_on(device: torch.device) -> Callable[[int], torch.UntypedStorage]:
    return functools.partial(torch.UntypedStorage, device=device)


@functools.lru_cache(maxsize=2)
def _cpu_context(threads: int) -> _core.Context:
    return _core.Context.cpu(threads, _scratch_on(torch.device("cpu")))


@functools.lru_cache(maxsize=256)
def _cuda_context(device: int, stream: int) -> _core.Context:
    return _core.Context.cuda(device, stream, _scratch_on(torch.device("cuda", device)))


def context_for(tensor: Tensor) -> _core.Context:
    if tensor.is_cuda:
        device = tensor.get_device()
        return _cuda_context(device, _current_stream(device))
    if not tensor.is_cpu:
        raise ValueError(f"costvol runs on the CPU and on CUDA, and a tensor is on {tensor.device}")
    return _cpu_context(torch.get_num_threads())


def into_new(
    function: Callable[..., None], shape_of: Callable[..., Sequence[int]], count: int
) -> Callable[..., Tensor]:
    """A kernel for `count` tensors and then options, with a result like the first tensor."""

    def kernel(*arguments: Any) -> Tensor:
        first: Tensor = arguments[0]
        out = first.new_empty(shape_of(first.shape, arguments[count:]))
        launch(function, (*arguments[:count], out), arguments[count:])
        return out

    return kernel


def launch(
    function: Callable[[_core.Context, tuple[object, ...], tuple[object, ...]], None],
    tensors: tuple[Tensor | None, ...],
    options: tuple[object, ...],
) -> None:
    """The first tensor picks the device."""
    first = tensors[0]
    assert first is not None
    capsules = [None if tensor is None else to_dlpack(tensor) for tensor in tensors]
    function(context_for(first), tuple(capsules), options)
