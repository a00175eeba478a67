"""The backward pass of the operators that have gradients for their first tensors."""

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
    plain: Function,
    *,
    results: str = "Tensor",
    backward_options: Callable[[Options], Options] = tuple,
    variables: int = 2,
    positions: int = 0,
    last_gradient: Function | None = None,
) -> Operator:
    """Defines `name` and `name_backward`. A second result has no gradient.

    Args:
        variables: How many tensors get a gradient from the core.
        positions: How many of the last tensors are float32 whatever the data's type.
        last_gradient: Gives the last tensor's, from the tensors, `grad_out` and the options.
    """
    names = [each.split()[-1] for each in tensors.split(",")]
    count = len(names)
    forward_operator = Operator(name, f"({tensors}, {options}) -> {results}", kernel, fake, plain)
    gradient_types = ", ".join(["Tensor"] * variables)
    backward_operator = Operator(
        f"{name}_backward",
        f"({tensors}, Tensor grad_out, bool[{variables}] wanted, {options}) -> ({gradient_types})",
        *_backward_kernels(getattr(_core, f"{name}_backward"), count, backward_options),
    )

    def remember(ctx: Any, inputs: tuple[Tensor | None, ...], output: object) -> None:
        for index in range(variables, count - bool(last_gradient)):
            if ctx.needs_input_grad[index]:
                raise ValueError(
                    f"{name}: {names[index]} requires a gradient, and gets none; detach it"
                )
        if isinstance(output, tuple):
            ctx.mark_non_differentiable(output[1])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs)

    def backward(ctx: Any, grad_out: Tensor | None, *_: object) -> list[Tensor | None]:
        gradients: list[Tensor | None] = [None] * count
        if grad_out is None:
            return gradients
        inputs = list(ctx.saved_tensors)
        for index, saved in enumerate(inputs[: count - positions]):
            if saved is not None and saved.dtype != grad_out.dtype:  # As autocast had them.
                inputs[index] = saved.to(grad_out.dtype)
        wanted = ctx.needs_input_grad[:variables]
        if any(wanted):
            found = backward_operator(*inputs, grad_out, wanted, *ctx.options)
            for index, gradient in enumerate(found if variables > 1 else [found]):
                gradients[index] = gradient if wanted[index] else None
        if last_gradient and ctx.needs_input_grad[count - 1]:
            gradients[-1] = last_gradient(*inputs, grad_out, *ctx.options)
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
    def room(arguments: Options) -> tuple[Tensor, ...]:
        pairs = zip(arguments, arguments[count + 1], strict=False)
        return tuple(each.new_empty(each.shape if is_wanted else 0) for each, is_wanted in pairs)

    def fake(*arguments: Any) -> Any:
        gradients = room(arguments)
        return gradients if len(gradients) > 1 else gradients[0]

    def kernel(*arguments: Any) -> Any:
        gradients = room(arguments)
        grad_out, wanted = arguments[count : count + 2]
        if grad_out.ndim == 0:
            grad_out = grad_out.unsqueeze(0)  # In the core a mean has one axis.
        written = (
            each if is_wanted else None for each, is_wanted in zip(gradients, wanted, strict=True)
        )
        launch(
            function, (*arguments[:count], grad_out, *written), core_options(arguments[count + 2 :])
        )
        return gradients if len(gradients) > 1 else gradients[0]

    return kernel, fake
