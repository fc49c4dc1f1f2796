"""Each standard op that NumPy has, as the call that its users make. None repairs the library."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opinfo import Limit, NumPy

Function = Callable[..., Any]

UNARY = """abs sign reciprocal square sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos
    atan sinh cosh tanh asinh acosh atanh floor ceil trunc isnan isinf isfinite logical_not
    bitwise_not neg"""
BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor shift_left shift_right matmul"""
OTHER_NAMES = {
    "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide", "eq": "equal",
    "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
    "shift_left": "left_shift", "shift_right": "right_shift",
}  # fmt: skip


def function_of(op: str) -> Function:
    function: Function = getattr(np, OTHER_NAMES.get(op, op))
    return function


def bind_all(backend: NumPy) -> None:
    for bind in (bind_elementwise, bind_reductions, bind_indexing, bind_shapes):
        bind(backend)


def bind_elementwise(backend: NumPy) -> None:
    op = backend.bind

    def unary(name: str, function: Function) -> None:
        op(name, lambda input: function(input))
        op(name, lambda input, out: function(input, out=out), writes="out")

    def binary(name: str, function: Function) -> None:
        op(name, lambda input, other: function(input, other))
        op(name, lambda input, other, out: function(input, other, out=out), writes="out")

    def with_scalar(name: str, function: Function) -> None:
        op(name, lambda input, value: function(input, value))

    for name in UNARY.split():
        unary(name, function_of(name))
    for name in BINARY.split():
        binary(name, function_of(name))
    for name in ("add", "mul", "div", "pow"):
        with_scalar(f"{name}_scalar", function_of(name))
    op("add", lambda input, other: np.add(input, other, out=input), writes="inplace")
    op("sub", lambda input, other: np.subtract(input, other, out=input), writes="inplace")
    op("mul", lambda input, other: np.multiply(input, other, out=input), writes="inplace")
    op("round", lambda input: np.round(input))
    op("clamp", lambda input, min, max: np.clip(input, min, max))
    op("where", lambda condition, input, other: np.where(condition, input, other))
    op(
        "nan_to_num",
        lambda input, nan, posinf, neginf: np.nan_to_num(input, True, nan, posinf, neginf),
    )


def bind_reductions(backend: NumPy) -> None:
    op = backend.bind

    def over_axes(function: Function) -> Function:
        return lambda input, axes, keepdim: function(input, tuple(axes), keepdims=keepdim)

    def over_axis(function: Function) -> Function:
        return lambda input, axis, keepdim: function(input, axis, keepdims=keepdim)

    def spread(function: Function) -> Function:
        return lambda input, axes, correction, keepdim: function(
            input, tuple(axes), ddof=correction, keepdims=keepdim
        )

    for names, call in (
        ("sum mean amax amin all any", over_axes),
        ("prod argmax argmin", over_axis),
        ("var std", spread),
    ):
        for name in names.split():
            op(name, call(function_of(name)))
    op(
        "vector_norm",
        lambda input, ord, axes, keepdim: np.linalg.vector_norm(
            input, axis=tuple(axes), keepdims=keepdim, ord=ord
        ),
    )
    op("cumsum", lambda input, axis: np.cumsum(input, axis))
    op("cumprod", lambda input, axis: np.cumprod(input, axis))
    op("cummax", lambda input, axis: np.maximum.accumulate(input, axis), limits=[Limit.outputs(1)])
    op(
        "sort",
        lambda input, axis, descending: np.sort(input, axis, descending=descending),
        limits=[Limit.outputs(1)],
    )
    op("argsort", lambda input, axis, descending: np.argsort(input, axis, descending=descending))
    op("dot", lambda input, other: np.dot(input, other))
    op("outer", lambda input, other: np.outer(input, other))


def along(axis: int, rank: int, index: Any) -> tuple[Any, ...]:
    """The subscript that applies an index to one axis."""
    return (*[slice(None)] * (axis if axis >= 0 else axis + rank), index)


def corner(input: Any, axis: int, index: Any) -> Any:
    """The part of the input that the index covers. NumPy would broadcast the index over the
    rest."""
    lengths = [*index.shape]
    lengths[axis] = None
    return input[tuple(map(slice, lengths))]


def index_add(input: Any, axis: int, index: Any, source: Any) -> None:
    np.add.at(input, along(axis, input.ndim, index), source)


def bind_indexing(backend: NumPy) -> None:
    op = backend.bind

    op("embedding", lambda weight, indices: np.take(weight, indices, 0))
    op("index_select", lambda input, axis, index: np.take(input, index, axis))
    op(
        "gather",
        lambda input, axis, index: np.take_along_axis(corner(input, axis, index), index, axis),
    )
    op(
        "scatter",
        lambda input, axis, index, source: np.put_along_axis(
            corner(input, axis, index), index, source, axis
        ),
        writes="inplace",
    )
    op("index_add", index_add, writes="inplace")
    op("masked_fill", lambda input, mask, value: np.where(mask, value, input))
    op("nonzero", lambda input: np.argwhere(input))


def pad(input: Any, before: list[int], after: list[int], mode: str, value: float) -> Any:
    function: Function = np.pad
    widths = list(zip(before, after, strict=True))
    if mode == "constant":
        return function(input, widths, constant_values=value)
    return function(input, widths, "edge" if mode == "replicate" else mode)


def bind_shapes(backend: NumPy) -> None:
    op = backend.bind

    def joining(function: Function) -> Function:
        return lambda first, second, axis, third=None: function(
            [first, second] if third is None else [first, second, third], axis
        )

    op("cast", lambda input, to: input.astype(to))
    op("cat", joining(np.concatenate))
    op("stack", joining(np.stack))
    op(
        "slice",
        lambda input, axis, start, end, step: input[
            along(axis, input.ndim, slice(start, end, step))
        ],
    )
    op("permute", lambda input, axes: np.transpose(input, axes))
    op("reshape", lambda input, shape: np.reshape(input, shape))
    op("expand", lambda input, shape: np.broadcast_to(input, shape))
    op("repeat", lambda input, repeats: np.tile(input, repeats))
    op("flip", lambda input, axes: np.flip(input, tuple(axes)))
    op("roll", lambda input, shift, axis: np.roll(input, shift, axis))
    op("pad", pad)
    op("tril", lambda input, diagonal: np.tril(input, diagonal))
    op("triu", lambda input, diagonal: np.triu(input, diagonal))
    op("arange", lambda start, end, step, dtype: np.arange(start, end, step, dtype=dtype))
    op("full", lambda shape, value, dtype: np.full(shape, value, dtype))
