"""Has one call judged on its real operands: as a standard op, or else by a measured bound."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._check.judge import Judge
from .._check.torch_call import TorchCall
from .._measure.torch_jitter import has_repeats
from .._measure.torch_wide import is_inexact, replaced, tensors_in
from .._torch import NAMES, host_memory
from .._torch_conventions import OF_OWN_KERNELS
from .call import Call
from .standard import StandardCall, with_used_rows

# Judging takes about 100 bytes for each element. A larger call is cut into slabs, or left out.
MOST_ELEMENTS = 1 << 21
TOO_LARGE = "these calls are too large to judge in little memory, unless `--all` is given"
_NOT_UNIQUE = re.compile("linalg_(svd|eig|qr|lstsq|lu$|lu_factor|ldl_factor)|geqrf")


class Verdict(NamedTuple):
    status: str
    """`right`, `wrong`, `imprecise` or `unjudged`."""
    message: str = ""


def as_standard_op(
    judge: Judge, call: Call, standard: StandardCall, most_elements: int
) -> Verdict | None:
    """Returns `None` if the standard op cannot tell."""
    standard, results = with_used_rows(standard), call.results[: standard.results]
    operands = list(standard.tensors.values())
    tf32 = {"tf32": True} if torch.get_float32_matmul_precision() != "highest" else {}
    request = {
        "call": standard.describe(),
        "results": [(NAMES[result.dtype], result.shape) for result in results],
        "device": results[0].device.type,
        "conventions": [{"preset": "pytorch"}, *OF_OWN_KERNELS, tf32],
        "is_random": not any(
            is_inexact(t.dtype) and t.numel() and has_repeats(t) for t in operands
        ),
        "most_elements": most_elements,
    }
    ruling = judge.rule_on_standard_op(request, map(host_memory, [*operands, *results]))
    if ruling["verdict"] == "not_covered":
        return None
    if ruling["verdict"] == "too_large":
        return Verdict("unjudged", TOO_LARGE)
    return Verdict(ruling["verdict"], ruling.get("message", ""))


def by_measuring(
    judge: Judge, call: Call, reference: Callable[..., Any] | None, most_elements: int
) -> Verdict:
    """Without a `reference`, PyTorch's own f64 kernel is the one, on contiguous operands."""
    has_narrower = any(
        t.dtype.itemsize < (16 if t.is_complex() else 8) and is_inexact(t.dtype)
        for t in [*call.inputs, *call.results]
    )
    if reference is None and not has_narrower:
        return Verdict(
            "unjudged", "these are no standard ops, and have no wider dtype to be held to"
        )
    # The gradient of a greatest distance looks for the element that equals the forward result.
    if _NOT_UNIQUE.search(call.traits.name) or call.argument("p") == math.inf:
        return Verdict("unjudged", "the right results of these calls are not unique")
    verdict = Verdict("unjudged", "the bounds of these calls would pass a result of zeros")
    for cut in _slabs(call, most_elements):
        if cut is None:
            return Verdict("unjudged", TOO_LARGE)
        checked = _as_checked(call, cut, reference)
        with torch.no_grad():
            results, problems = checked.run()
        rulings = judge.rule_on(checked, results)
        # An op that works in place returns what it writes, so two results can fail alike.
        labels = {ruling: result.label for result, ruling in zip(results, rulings, strict=True)}
        problems += [
            f"{label}: {ruling.message}" if len(labels) > 1 else ruling.message
            for ruling, label in labels.items()
            if ruling.verdict == "failed"
        ]
        failed = [ruling for ruling in rulings if ruling.verdict == "failed"]
        # A reference says which steps a kernel may take. PyTorch's fused kernels do not.
        is_close = reference is None and failed and all(ruling.is_close for ruling in failed)
        if problems and not is_close:
            return Verdict("wrong", "\n".join(problems))
        if problems:
            verdict = Verdict("imprecise", "\n".join(problems))
        elif verdict.status == "unjudged" and any(ruling.verdict == "right" for ruling in rulings):
            verdict = Verdict("right")
    return verdict


def _as_checked(
    call: Call, cut: Callable[[Tensor], Tensor], reference: Callable[..., Any] | None
) -> TorchCall:
    """A call whose kernel gives what the real one has given."""
    copies: dict[int, Tensor] = {}

    def copy(tensor: Tensor, before: Tensor) -> Tensor:
        copies[id(tensor)] = cut(before).detach().clone(memory_format=torch.contiguous_format)
        return copies[id(tensor)]

    def defined(returned: Any) -> Any:
        """What a forward kernel also returns for its backward one has no stated meaning."""
        name = call.traits.name
        has_workspace = name.startswith(("_", "native", "cudnn", "mkldnn")) or name.endswith(
            "forward"
        )
        is_plain = reference or "backward" in name or "foreach" in name or not has_workspace
        return returned[0] if isinstance(returned, tuple) and not is_plain else returned

    def kernel(*_args: Any, **_kwargs: Any) -> Any:
        for tensor in call.written:
            copies[id(tensor)].copy_(cut(tensor))
        return replaced(
            defined(call.returned), lambda t: copies[id(t)] if id(t) in copies else cut(t).detach()
        )

    def own_kernel(*args: Any, **kwargs: Any) -> Any:
        return defined(call.func(*args, **kwargs))

    args, kwargs = call.arguments(copy)
    return TorchCall(kernel, reference or own_kernel, args, kwargs, gradients=False)


def _slabs(call: Call, most_elements: int) -> Iterator[Callable[[Tensor], Tensor] | None]:
    """For each slab of a call, what cuts it out of a tensor. `None` means that it cannot be cut."""
    tensors: Sequence[Tensor] = [*call.inputs, *tensors_in(call.returned)]
    elements, shape = sum(tensor.numel() for tensor in tensors), call.results[0].shape
    if elements <= most_elements:
        yield lambda tensor: tensor
        return
    if not call.traits.operator.is_pointwise or not shape:
        yield None
        return
    axis = max(range(-len(shape), 0), key=shape.__getitem__)
    thickness = max(shape[axis] * MOST_ELEMENTS // elements, 1)
    for start in range(0, shape[axis], thickness):

        def cut(tensor: Tensor, start: int = start) -> Tensor:
            with contextlib.suppress(IndexError):
                if tensor.shape[axis] > 1:
                    return tensor.narrow(axis, start, min(thickness, shape[axis] - start))
            return tensor

        yield cut
