"""Tells when PyTorch's dispatcher would only hand a call on, which takes several microseconds."""

import functools
import operator
from typing import Any

import torch
from torch import Tensor

_C: Any = torch._C


def _all_but(*names: str) -> int:
    """The bits of the other dispatch keys."""
    sets = (_C.DispatchKeySet(getattr(_C.DispatchKey, name)) for name in names)
    return ~int(functools.reduce(operator.or_, sets).raw_repr())


_MODES = _all_but("BackendSelect", "ADInplaceOrView")
_SPECIAL_TENSORS = _all_but(
    "ADInplaceOrView", "CPU", "CUDA", "AutogradCPU", "AutogradCUDA", "AutocastCPU", "AutocastCUDA"
)


def is_plain_call(tensors: tuple[Tensor | None, ...]) -> bool:
    """No tracer, transform, mode, autocast or profiler is on, and the tensors are ordinary ones."""
    if (
        _C._dispatch_tls_local_include_set().raw_repr() & _MODES
        or _C._is_any_autocast_enabled()
        or _C._autograd._profiler_enabled()
        or _C._has_torch_function(tensors)
    ):
        return False
    for tensor in tensors:
        if tensor is not None and _C._dispatch_keys(tensor).raw_repr() & _SPECIAL_TENSORS:
            return False
    return True
