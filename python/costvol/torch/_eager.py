"""Tells when PyTorch's dispatcher would only hand a call on. It takes as long as the rest."""

import torch
from torch import Tensor, _C

_IDLE_KEYS = _C.DispatchKeySet(_C.DispatchKey.BackendSelect).add(_C.DispatchKey.ADInplaceOrView)
_ORDINARY_KEYS = _IDLE_KEYS
for _name in ("CPU", "CUDA"):
    for _layer in ("", "Autograd", "Autocast"):
        _ORDINARY_KEYS = _ORDINARY_KEYS.add(getattr(_C.DispatchKey, _layer + _name))
_NOT_IDLE = ~_IDLE_KEYS.raw_repr()
_NOT_ORDINARY = ~_ORDINARY_KEYS.raw_repr()


def is_plain_call(tensors: tuple[Tensor | None, ...]) -> bool:
    """No tracer, transform, mode, autocast or profiler is on, and the tensors are ordinary ones."""
    if (
        _C._dispatch_tls_local_include_set().raw_repr() & _NOT_IDLE
        or _C._is_any_autocast_enabled()
        or _C._autograd._profiler_enabled()
        or _C._has_torch_function(tensors)
    ):
        return False
    for tensor in tensors:
        if tensor is not None and _C._dispatch_keys(tensor).raw_repr() & _NOT_ORDINARY:
            return False
    return True
