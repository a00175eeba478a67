"""Registers operators with torch.library. Their options are in the order that the core reads."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

_LIBRARY = torch.library.Library("costvol", "DEF")
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)

Function = Callable[..., Any]
Options = tuple[Any, ...]


class Operator:
    """An operator whose arguments are some tensors, and then its options."""

    def __init__(self, name: str, signature: str, kernel: Function, fake: Function) -> None:
        """`fake` gives results of the right shapes, for sizes that may be symbols."""
        torch.library.define(f"costvol::{name}", signature, lib=_LIBRARY, tags=_TAGS)
        _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
        torch.library.register_fake(f"costvol::{name}", _on_one_device(name, fake), lib=_LIBRARY)
        self.name = name
        self.call = getattr(torch.ops.costvol, name).default
        self._kernel = kernel
        self._tensor_count = signature.partition("->")[0].count("Tensor")

    def define_gradient(self, backward: Function, remember: Function | None = None) -> None:
        """`remember(ctx, tensors, output)` keeps what `backward(ctx, *grads)` needs.

        That finds the options in `ctx.options`, and gives a gradient or None for each tensor.
        torch.library.register_autograd would do, but it doubles the time of a small call: it
        goes through the dispatcher twice, and handles each option as if it were a tensor.
        """
        name, count = self.name, self._tensor_count

        def forward(ctx: Any, *arguments: Any) -> Any:
            tensors, (run, ctx.options) = arguments[:-1], arguments[-1]
            output = run(*tensors, *ctx.options)
            if remember:
                remember(ctx, tensors, output)
            return output

        methods = {
            "forward": staticmethod(forward),
            "backward": staticmethod(lambda ctx, *grads: (*backward(ctx, *grads), None)),
        }
        node: Any = type(name.title().replace("_", ""), (torch.autograd.Function,), methods)
        routes: dict[int, Function] = {}

        def autograd_kernel(keys: Any, *arguments: Any) -> Any:
            run = routes.get(keys.raw_repr()) or routes.setdefault(
                keys.raw_repr(), self._route_below_autograd(keys)
            )
            tensors = arguments[:count]
            _refuse_tangents(name, tensors)
            if torch.is_grad_enabled():
                for tensor in tensors:
                    if tensor is not None and tensor.requires_grad:
                        return node.apply(*tensors, (run, arguments[count:]))
            return run(*arguments)

        _LIBRARY.impl(name, autograd_kernel, "Autograd", with_keyset=True)

    def define_autocast(self, narrowed: int = 0) -> None:
        """The first `narrowed` tensors take autocast's type, and the rest float32. Doubles stay."""
        count = self._tensor_count

        def for_device(device_type: str) -> Function:
            def cast(index: int, tensor: Tensor | None) -> Tensor | None:
                if tensor is None or not tensor.is_floating_point():
                    return tensor
                dtype = torch.get_autocast_dtype(device_type) if index < narrowed else torch.float32
                return tensor if tensor.dtype in (dtype, torch.float64) else tensor.to(dtype)

            def kernel(*arguments: Any) -> Any:
                torch.set_autocast_enabled(device_type, False)
                try:
                    return self.call(*map(cast, range(count), arguments), *arguments[count:])
                finally:
                    torch.set_autocast_enabled(device_type, True)

            return kernel

        _LIBRARY.impl(self.name, for_device("cpu"), "AutocastCPU")
        _LIBRARY.impl(self.name, for_device("cuda"), "AutocastCUDA")

    def _route_below_autograd(self, keys: Any) -> Function:
        """The kernel itself, unless a tracer, a mode or a tensor subclass comes before it."""
        rest = keys.remove(keys.highestPriorityTypeId())
        if rest.highestPriorityTypeId().name in ("CPU", "CUDA"):
            return self._kernel
        return lambda *arguments: self.call.redispatch(rest, *arguments)


def _on_one_device(name: str, fake: Function) -> Function:
    """One meta tensor among real ones leads here, and the result would be uninitialised memory."""

    def checked(*arguments: Any) -> Any:
        devices = sorted({str(each.device) for each in arguments if isinstance(each, Tensor)})
        if len(devices) > 1:
            raise ValueError(f"{name}: tensors are on {' and '.join(devices)}; they must be on one")
        return fake(*arguments)

    return checked


def _refuse_tangents(name: str, tensors: tuple[Tensor | None, ...]) -> None:
    """They would be dropped, which reads as a derivative of zero."""
    if getattr(forward_ad, "_current_level", 0) < 0:  # Only a short cut.
        return
    for tensor in tensors:
        if tensor is not None and forward_ad.unpack_dual(tensor).tangent is not None:
            raise NotImplementedError(f"costvol's {name} has no forward-mode derivative")
