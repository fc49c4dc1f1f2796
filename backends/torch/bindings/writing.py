"""The in-place and `out=` forms of the ops that have them."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from opinfo import Torch

from .common import Function, since
from .elementwise import BINARY, UNARY

WITHOUT_IN_PLACE = {"isnan", "isinf", "isfinite", "maximum", "minimum", "logaddexp"}
WITHOUT_OUT = {"isnan", "isinf", "isfinite", "relu"}
SHIFTS = {"shift_left": "bitwise_left_shift", "shift_right": "bitwise_right_shift"}


def bind(backend: Torch) -> None:
    bind_in_place(partial(backend.bind, writes="inplace"))
    bind_out(partial(backend.bind, writes="out"))


def bind_in_place(op: Function) -> None:
    def unary(method: Function) -> Function:
        return lambda input: method(input)

    def binary(method: Function) -> Function:
        return lambda input, other: method(input, other)

    def with_scalar(method: Function) -> Function:
        return lambda input, value: method(input, value)

    def writing(method: Function) -> Function:
        return lambda input, axis, index, source: method(input, axis, index, source)

    def activation(function: Function) -> Function:
        return lambda input: function(input, inplace=True)

    for names, call in ((UNARY.split(), unary), ([*BINARY.split(), *SHIFTS], binary)):
        for name in names:
            if name not in WITHOUT_IN_PLACE:
                op(name, call(getattr(Tensor, f"{SHIFTS.get(name, name)}_")))
    for name in ("add", "mul", "div", "pow"):
        op(f"{name}_scalar", with_scalar(getattr(Tensor, f"{name}_")))
    for name in ("index_add", "scatter", "scatter_add"):
        op(name, writing(getattr(Tensor, f"{name}_")))
    for name in ("selu", "silu", "mish", "hardsigmoid", "hardswish"):
        op(name, activation(getattr(F, name)))
    op("leaky_relu", lambda input, negative_slope: F.leaky_relu_(input, negative_slope))
    op("elu", lambda input, alpha: F.elu_(input, alpha))
    op("hardtanh", lambda input, min, max: F.hardtanh_(input, min, max))
    op("nan_to_num", lambda input, nan, posinf, neginf: input.nan_to_num_(nan, posinf, neginf))
    op("clamp", lambda input, min, max: input.clamp_(min, max))
    op("lerp", lambda input, end, weight: input.lerp_(end, weight))
    op("masked_fill", lambda input, mask, value: input.masked_fill_(mask, value))
    op("cumsum", lambda input, axis: input.cumsum_(axis))
    op("cumprod", lambda input, axis: input.cumprod_(axis))
    op("tril", lambda input, diagonal: input.tril_(diagonal))
    op("triu", lambda input, diagonal: input.triu_(diagonal))
    op(
        "addmm",
        lambda input, mat1, mat2, beta, alpha: input.addmm_(mat1, mat2, beta=beta, alpha=alpha),
    )


def bind_out(op: Function) -> None:
    def unary(function: Function) -> Function:
        return lambda input, out: function(input, out=out)

    def binary(function: Function) -> Function:
        return lambda input, other, out: function(input, other, out=out)

    def over_axes(function: Function) -> Function:
        return lambda input, axes, keepdim, out: function(input, axes, keepdim, out=out)

    def over_axis(function: Function) -> Function:
        return lambda input, axis, keepdim, out: function(input, axis, keepdim, out=out)

    def along_axis(function: Function) -> Function:
        return lambda input, axis, out: function(input, axis, out=out)

    def spread(function: Function) -> Function:
        return lambda input, axes, correction, keepdim, out: function(
            input, axes, correction=correction, keepdim=keepdim, out=out
        )

    def reading(function: Function) -> Function:
        return lambda input, axis, index, out: function(input, axis, index, out=out)

    def writing(function: Function) -> Function:
        return lambda input, axis, index, source, out: function(input, axis, index, source, out=out)

    def joining(function: Function) -> Function:
        return lambda first, second, axis, out, third=None: function(
            [first, second] if third is None else [first, second, third], axis, out=out
        )

    def triangle(function: Function) -> Function:
        return lambda input, diagonal, out: function(input, diagonal, out=out)

    for names, call in (
        (UNARY, unary),
        (f"{BINARY} {' '.join(SHIFTS)} dot matmul outer", binary),
        ("sum mean amax amin logsumexp" + (" all any" if since(2, 2) else ""), over_axes),
        ("prod argmax argmin", over_axis),
        ("cumsum cumprod softmax log_softmax", along_axis),
        ("var std", spread),
        ("gather index_select", reading),
        ("index_add scatter scatter_add", writing),
        ("cat stack", joining),
        ("tril triu", triangle),
    ):
        for name in names.split():
            if name not in WITHOUT_OUT:
                op(name, call(getattr(torch, SHIFTS.get(name, name))))
    op("gelu", unary(F.gelu))
    op("clamp", lambda input, min, max, out: torch.clamp(input, min, max, out=out))
    op("lerp", lambda input, end, weight, out: torch.lerp(input, end, weight, out=out))
    op("where", lambda condition, input, other, out: torch.where(condition, input, other, out=out))
    # Its type stub lacks the `out` that it takes.
    linear: Function = F.linear
    op("linear", lambda input, weight, out, bias=None: linear(input, weight, bias, out=out))
    op("arange", lambda start, end, step, out: torch.arange(start, end, step, out=out))
    op("full", lambda shape, value, out: torch.full(shape, value, out=out))
    op(
        "nan_to_num",
        lambda input, nan, posinf, neginf, out: torch.nan_to_num(
            input, nan, posinf, neginf, out=out
        ),
    )
    op(
        "vector_norm",
        lambda input, ord, axes, keepdim, out: torch.linalg.vector_norm(
            input, ord, axes, keepdim, out=out
        ),
    )
    op(
        "addmm",
        lambda input, mat1, mat2, beta, alpha, out: torch.addmm(
            input, mat1, mat2, beta=beta, alpha=alpha, out=out
        ),
    )
