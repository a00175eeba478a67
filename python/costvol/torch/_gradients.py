"""The backward pass of the operators that have gradients for their first two tensors."""

from collections.abc import Callable
from typing import Any, NoReturn

from torch import Tensor

from costvol import _core
from costvol.torch._launch import launch
from costvol.torch._registry import Function, Operator, Options


def differentiable(
    name: str,
    tensors: str,
    options: str,
    kernel: Function,
    fake: Function,
    *,
    results: str = "Tensor",
    backward_options: Callable[[Options], Options] = tuple,
) -> Operator:
    """Defines `name` and `name_backward`. A third tensor or a second result has no gradient."""
    count = tensors.count("Tensor")
    forward_operator = Operator(name, f"({tensors}, {options}) -> {results}", kernel, fake)
    backward_operator = Operator(
        f"{name}_backward",
        f"({tensors}, Tensor grad_out, bool[2] wanted, {options}) -> (Tensor, Tensor)",
        *_backward_kernels(getattr(_core, f"{name}_backward"), count, backward_options),
    )

    def remember(ctx: Any, inputs: tuple[Tensor | None, ...], output: object) -> None:
        if count > 2 and ctx.needs_input_grad[2]:
            third = tensors.split()[-1]
            raise ValueError(f"{name}: {third} requires a gradient, and gets none; detach it")
        if isinstance(output, tuple):
            ctx.mark_non_differentiable(output[1])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs)

    def backward(ctx: Any, grad_out: Tensor | None, *_: object) -> list[Tensor | None]:
        gradients: list[Tensor | None] = [None] * count
        if grad_out is not None:
            wanted = ctx.needs_input_grad[:2]
            first, second = backward_operator.call(
                *ctx.saved_tensors, grad_out, wanted, *ctx.options
            )
            gradients[:2] = first if wanted[0] else None, second if wanted[1] else None
        return gradients

    def refuse(*_: object) -> NoReturn:
        raise RuntimeError(f"costvol's {name} has no second derivative")

    forward_operator.define_gradient(backward, remember)
    backward_operator.define_gradient(refuse)
    return forward_operator


def _backward_kernels(
    function: Function, count: int, core_options: Callable[[Options], Options]
) -> tuple[Function, Function]:
    # An operator cannot return None, so a gradient that nobody wants is empty.
    def fake(*arguments: Any) -> tuple[Tensor, Tensor]:
        first, second = arguments[:2]
        wants_first, wants_second = arguments[count + 1]
        return (
            first.new_empty(first.shape if wants_first else 0),
            second.new_empty(second.shape if wants_second else 0),
        )

    def kernel(*arguments: Any) -> tuple[Tensor, Tensor]:
        first, second = fake(*arguments)
        grad_out, wanted = arguments[count : count + 2]
        if grad_out.ndim == 0:
            grad_out = grad_out.unsqueeze(0)  # In the core a mean has one axis.
        gradients = first if wanted[0] else None, second if wanted[1] else None
        tensors = *arguments[:count], grad_out, *gradients
        launch(function, tensors, core_options(arguments[count + 2 :]))
        return first, second

    return kernel, fake
