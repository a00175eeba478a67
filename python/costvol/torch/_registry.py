"""Registers operators with torch.library. Their options are in the order that the core reads."""

from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from costvol.torch._eager import is_plain_call

_LIBRARY = torch.library.Library("costvol", "DEF")
_TAGS = (torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout)

Function = Callable[..., Any]
Options = tuple[Any, ...]

_PLAIN_FORMS: dict[Any, Function] = {}


def decompositions() -> dict[Any, Function]:
    """For an ExportedProgram's `run_decompositions`, which leaves only PyTorch's operators."""
    return dict(_PLAIN_FORMS)


def is_transformed() -> bool:
    """Whether this runs inside torch.func.grad, vmap or their relatives."""
    return bool(torch._C._are_functorch_transforms_active())


class _Opaque:
    """Keeps torch.func from looking for tensors among the options."""

    def __init__(self, options: Options) -> None:
        self.options = options


class Operator:
    """An operator whose arguments are some tensors, and then its options."""

    def __init__(
        self,
        name: str,
        signature: str,
        kernel: Function,
        fake: Function,
        plain: Function | None = None,
    ) -> None:
        """`fake` gives results of the right shapes, for sizes that may be symbols.

        `plain` computes the same with PyTorch's own operators, which ONNX has too.
        """
        torch.library.define(f"costvol::{name}", signature, lib=_LIBRARY, tags=_TAGS)
        _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
        torch.library.register_fake(f"costvol::{name}", _on_one_device(name, fake), lib=_LIBRARY)
        self.name = name
        self.call = getattr(torch.ops.costvol, name).default
        self._kernel = kernel
        self._tensor_count = signature.partition("->")[0].count("Tensor")
        self._plain = plain
        self._node: Any = None
        self._transformable: Any = None
        if plain:
            _PLAIN_FORMS[self.call] = plain

    def __call__(self, *arguments: Any) -> Any:
        is_compiling = torch.compiler.is_compiling()
        if not is_compiling and self._node and is_plain_call(arguments[: self._tensor_count]):
            return self._recorded(self._kernel, arguments)
        if is_compiling or torch.jit.is_tracing():
            if self._plain and torch.onnx.is_in_onnx_export():
                return self._plain(*arguments)
        elif self._transformable and is_transformed():
            count = self._tensor_count
            return self._transformable.apply(*arguments[:count], _Opaque(arguments[count:]))
        return self.call(*arguments)

    def define_gradient(self, backward: Function, remember: Function | None = None) -> None:
        """`remember(ctx, tensors, output)` keeps what `backward(ctx, *grads)` needs.

        That finds the options in `ctx.options`, and gives a gradient or None for each tensor.
        torch.library.register_autograd would do, but it doubles the time of a small call: it
        goes through the dispatcher twice, and handles each option as if it were a tensor.
        """
        name = self.name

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
        self._node = type(name.title().replace("_", ""), (torch.autograd.Function,), methods)
        self._transformable = self._define_transformable(methods["backward"], remember)
        routes: dict[int, Function] = {}

        def autograd_kernel(keys: Any, *arguments: Any) -> Any:
            run = routes.get(keys.raw_repr()) or routes.setdefault(
                keys.raw_repr(), self._route_below_autograd(keys)
            )
            return self._recorded(run, arguments)

        _LIBRARY.impl(name, autograd_kernel, "Autograd", with_keyset=True)

    def define_autocast(self, narrowed: int = 0, saves_uncast: bool = False) -> None:
        """The first `narrowed` tensors take autocast's type, and the rest float32. Doubles stay.

        With `saves_uncast`, the backward pass casts again instead of keeping the copies.
        """
        count = self._tensor_count

        def for_device(device_type: str) -> Function:
            def cast(index: int, tensor: Tensor | None) -> Tensor | None:
                if tensor is None or not tensor.is_floating_point():
                    return tensor
                dtype = torch.get_autocast_dtype(device_type) if index < narrowed else torch.float32
                return tensor if tensor.dtype in (dtype, torch.float64) else tensor.to(dtype)

            def run(*arguments: Any) -> Any:
                return self.call(*map(cast, range(count), arguments), *arguments[count:])

            def kernel(*arguments: Any) -> Any:
                torch.set_autocast_enabled(device_type, False)
                try:
                    if saves_uncast and _needs_gradient(arguments[:count]):
                        return self._node.apply(*arguments[:count], (run, arguments[count:]))
                    return run(*arguments)
                finally:
                    torch.set_autocast_enabled(device_type, True)

            return kernel

        _LIBRARY.impl(self.name, for_device("cpu"), "AutocastCPU")
        _LIBRARY.impl(self.name, for_device("cuda"), "AutocastCUDA")

    def _recorded(self, run: Function, arguments: tuple[Any, ...]) -> Any:
        tensors = arguments[: self._tensor_count]
        _refuse_tangents(self.name, tensors)
        if _needs_gradient(tensors):
            return self._node.apply(*tensors, (run, arguments[self._tensor_count :]))
        return run(*arguments)

    def _define_transformable(self, backward: Any, remember: Function | None) -> Any:
        """torch.func takes only this slower kind of function, and only above the dispatcher."""

        def setup_context(ctx: Any, arguments: tuple[Any, ...], output: object) -> None:
            ctx.options = arguments[-1].options
            if remember:
                remember(ctx, arguments[:-1], output)

        def jvp(*_: object) -> NoReturn:
            raise NotImplementedError(f"costvol's {self.name} has no forward-mode derivative")

        def vmap(info: Any, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, Any]:
            def one(index: int) -> Any:
                pairs = zip(arguments[:-1], axes, strict=False)
                tensors = (
                    each if axis is None else each.select(axis, index) for each, axis in pairs
                )
                return self(*tensors, *arguments[-1].options)

            results = [one(index) for index in range(info.batch_size)]
            if isinstance(results[0], Tensor):
                return torch.stack(results), 0
            return tuple(map(torch.stack, zip(*results, strict=True))), 0

        def forward(*arguments: Any) -> Any:
            return self.call(*arguments[:-1], *arguments[-1].options)

        methods = {
            each.__name__: staticmethod(each) for each in (forward, setup_context, jvp, vmap)
        }
        return type(
            self._node.__name__, (torch.autograd.Function,), {**methods, "backward": backward}
        )

    def _route_below_autograd(self, keys: Any) -> Function:
        """The kernel itself, unless a tracer, a mode or a tensor subclass comes before it."""
        rest = keys.remove(keys.highestPriorityTypeId())
        if rest.highestPriorityTypeId().name in ("CPU", "CUDA"):
            return self._kernel
        return lambda *arguments: self.call.redispatch(rest, *arguments)


def _needs_gradient(tensors: tuple[Tensor | None, ...]) -> bool:
    if torch.is_grad_enabled():
        for tensor in tensors:
            if tensor is not None and tensor.requires_grad:
                return True
    return False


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
