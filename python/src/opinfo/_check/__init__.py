"""`opinfo.check`, which judges one call of a kernel in the caller's own process."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

from .._command import find_command
from .call import CheckedCall, Result
from .judge import Judge, Ruling
from .nested import leaves

_TRITON_HINT = (
    "Triton's interpreter truncates when it casts to bf16, though a GPU rounds to nearest"
)


def check(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    gradients: bool | None = None,
    **kwargs: Any,
) -> None:
    """Raises `AssertionError` unless `kernel(*args, **kwargs)` is right within rounding.

    The reference gets the same arguments, but with f64 copies of the float tensors, which are
    PyTorch's or NumPy's. opinfo measures how far rounding the reference's steps can move each
    element, so there is no tolerance to choose. Results may be nested in tuples, lists and dicts.

    Gradients are checked too if an argument requires them and is no `nn.Parameter`. With
    `gradients=True` and no such argument, those of all float arguments are. With `False` none are.
    A reference that fails raises `AdapterError`.

    >>> import torch
    >>> x = torch.randn(8, 1000).bfloat16()
    >>> check(torch.softmax, lambda x, dim: x.exp() / x.exp().sum(dim, keepdim=True), x, dim=-1)
    >>> check(lambda x: x * 1.02, lambda x: x, x)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: the result (bf16, [8, 1000]) is not right
    ...
    """
    __tracebackhide__ = True
    for role, function in (("kernel", kernel), ("reference", reference)):
        if not callable(function):
            raise TypeError(
                f"the {role} must be a function, but is a {type(function).__name__}: "
                "pass the functions themselves, and then their arguments"
            )
    call = _call_of(kernel, reference, args, kwargs, gradients)
    results, problems = call.run()
    with contextlib.closing(Judge(find_command())) as judge:
        rulings = judge.rule_on(call, results)
    problems += _problems(results, rulings)
    if problems:
        raise AssertionError("\n".join(problems))


def _call_of(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    gradients: bool | None,
) -> CheckedCall:
    torch = sys.modules.get("torch")
    arrays = [leaf for _, leaf in leaves((args, kwargs)) if hasattr(leaf, "__array__")]
    if torch and (not arrays or any(isinstance(array, torch.Tensor) for array in arrays)):
        from .torch_call import TorchCall

        return TorchCall(kernel, reference, args, kwargs, gradients)
    if gradients:
        raise TypeError("gradients come from autograd, so they need PyTorch's tensors")
    from .numpy_call import NumPyCall

    return NumPyCall(kernel, reference, args, kwargs)


def _problems(results: list[Result], rulings: list[Ruling]) -> list[str]:
    pairs = list(zip(results, rulings, strict=True))
    judged = {result.is_gradient for result, ruling in pairs if ruling.verdict == "right"}
    problems = []
    for result, ruling in pairs:
        # An answer that rounding swamps is zero within rounding, if others show that the call as a
        # whole can be judged. The gradient of a bias before a norm is such an answer.
        is_zero = (ruling.is_negligible and False in judged) or (
            result.is_gradient and True in judged
        )
        if ruling.verdict == "right" or (ruling.verdict == "unjudged" and is_zero):
            continue
        lines = ruling.message.splitlines()
        if "truncated" in ruling.message and os.environ.get("TRITON_INTERPRET") == "1":
            lines.append(_TRITON_HINT)
        state = "is not right" if ruling.verdict == "failed" else "cannot be judged"
        heading = f"{result.label} ({result.dtype}, {list(result.shape)}) {state}"
        problems.append("\n  ".join([heading, *lines]))
    return problems
