"""Each standard op that NumPy has, as the call that its users make. None repairs the library."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opinfo import Constraint, Limit, NumPy

Function = Callable[..., Any]

UNARY = """abs sign reciprocal square sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos
    atan sinh cosh tanh asinh acosh atanh floor ceil trunc isnan isinf isfinite logical_not
    bitwise_not neg signbit conj"""
BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor shift_left shift_right matmul fmax fmin nextafter logaddexp2 heaviside gcd lcm"""
OTHER_NAMES = {
    "neg": "negative", "sub": "subtract", "mul": "multiply", "div": "divide", "eq": "equal",
    "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal",
    "shift_left": "left_shift", "shift_right": "right_shift",
}  # fmt: skip
ORDERS: dict[str, Any] = {"1": 1, "2": 2, "inf": np.inf, "fro": "fro", "nuc": "nuc"}


def function_of(op: str) -> Function:
    function: Function = getattr(np, OTHER_NAMES.get(op, op))
    return function


def plain(function: Function) -> Function:
    return lambda input: function(input)


def bind_all(backend: NumPy) -> None:
    for bind in (
        bind_elementwise,
        bind_reductions,
        bind_linalg,
        bind_indexing,
        bind_shapes,
        bind_random,
    ):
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
    for name in ("real", "imag", "angle", "frexp", "i0", "sinc"):
        op(name, plain(function_of(name)))
    op("frac", lambda input: np.modf(input)[0])
    op("ldexp", lambda input, other: np.ldexp(input, other))
    op(
        "isclose",
        lambda input, other, rtol, atol, equal_nan: np.isclose(input, other, rtol, atol, equal_nan),
    )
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

    def widening(function: Function) -> Function:
        return lambda input, axes, keepdim, to=None: function(
            input, tuple(axes), to, keepdims=keepdim
        )

    def over_axis(function: Function) -> Function:
        return lambda input, axis, keepdim: function(input, axis, keepdims=keepdim)

    def spread(function: Function) -> Function:
        return lambda input, axes, correction, keepdim: function(
            input, tuple(axes), ddof=correction, keepdims=keepdim
        )

    for names, call in (
        ("sum mean", widening),
        ("nansum nanmean amax amin all any count_nonzero", over_axes),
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
    op("cumsum", lambda input, axis, to=None: np.cumsum(input, axis, to))
    op("cumprod", lambda input, axis: np.cumprod(input, axis))
    op("cummax", lambda input, axis: np.maximum.accumulate(input, axis), limits=[Limit.outputs(1)])
    op(
        "sort",
        lambda input, axis, descending: np.sort(input, axis, descending=descending),
        limits=[Limit.outputs(1)],
    )
    op("argsort", lambda input, axis, descending: np.argsort(input, axis, descending=descending))
    op("cummin", lambda input, axis: np.minimum.accumulate(input, axis), limits=[Limit.outputs(1)])
    op("logcumsumexp", lambda input, axis: np.logaddexp.accumulate(input, axis))
    op("diff", lambda input, n, axis: np.diff(input, n, axis))
    op("trace", lambda input: np.trace(input))

    # `np.median` is the midpoint of two values, and so is not the op of that name.
    op(
        "quantile",
        lambda input, q, axis, keepdim, interpolation: np.quantile(
            input, q, axis, method=interpolation, keepdims=keepdim
        ),
    )
    op("unique", lambda input: tuple(np.unique(input, return_counts=True)))
    op("bincount", lambda input, length: np.bincount(input, minlength=length))
    op(
        "searchsorted",
        lambda input, sorted, right: np.searchsorted(sorted, input, "right" if right else "left"),
    )


def bind_linalg(backend: NumPy) -> None:
    op, linalg = backend.bind, np.linalg

    def binary(function: Function) -> Function:
        return lambda input, other: function(input, other)

    def of_rows(function: Function) -> Function:
        return lambda input, axis, norm: function(input, None, axis, norm)

    def of_images(function: Function) -> Function:
        return lambda input, norm: function(input, norm=norm)

    for name in ("dot", "outer", "kron", "cross"):
        op(name, binary(function_of(name)))
    op("einsum", lambda input, other, equation: np.einsum(equation, input, other))

    for name in ("det", "slogdet", "inv", "qr", "eigh"):
        op(name, plain(getattr(linalg, name)))
    op("cholesky", lambda input, upper: linalg.cholesky(input, upper=upper))
    op("svd", lambda input: linalg.svd(input, full_matrices=False))
    op("solve", binary(linalg.solve))
    op("pinv", lambda input, rtol: linalg.pinv(input, rtol=rtol))
    op(
        "lstsq",
        lambda input, other: linalg.lstsq(input, other)[0],
        constraints=[Constraint.rank("input", 2, 2)],
    )
    op("matrix_norm", lambda input, ord: linalg.matrix_norm(input, ord=ORDERS[ord]))

    for name in ("fft", "ifft", "rfft"):
        op(name, of_rows(getattr(np.fft, name)))
        op(f"{name}2", of_images(getattr(np.fft, f"{name}2")))
    op(
        "irfft",
        lambda input, axis, norm, odd: np.fft.irfft(
            input, 2 * input.shape[axis] - 1 if odd else None, axis, norm
        ),
    )
    op(
        "irfft2",
        lambda input, norm, odd: np.fft.irfft2(
            input, (-1, 2 * input.shape[-1] - 1) if odd else None, (-2, -1), norm
        ),
    )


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


def index_copy(input: Any, axis: int, index: Any, source: Any) -> None:
    input[along(axis, input.ndim, index)] = source


def index_fill(input: Any, axis: int, index: Any, value: float) -> None:
    input[along(axis, input.ndim, index)] = value


def index_put(input: Any, row_index: Any, column_index: Any, source: Any, accumulate: bool) -> None:
    if accumulate:
        np.add.at(input, (row_index, column_index), source)
    else:
        input[row_index, column_index] = source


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
    op("index", lambda input, row_index, column_index: input[row_index, column_index])
    op("index_put", index_put, writes="inplace")
    op("index_copy", index_copy, writes="inplace")
    op("index_fill", index_fill, writes="inplace")
    op("masked_select", lambda input, mask: np.extract(np.broadcast_to(mask, input.shape), input))
    op("repeat_interleave", lambda input, repeats, axis: np.repeat(input, repeats, axis))
    op("isin", lambda input, other, invert: np.isin(input, other, invert=invert))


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
    op("split", lambda input, axis, head: np.split(input, [head], axis))
    op("diagonal", lambda input, offset: np.diagonal(input, offset, -2, -1))
    op("eye", lambda rows, columns, dtype: np.eye(rows, columns, dtype=dtype))
    op("linspace", lambda start, end, count, dtype: np.linspace(start, end, count, dtype=dtype))


def bind_random(backend: NumPy) -> None:
    """Only the generators of the standard distributions take a dtype."""
    op, seeded = backend.bind, np.random.default_rng

    op(
        "uniform",
        lambda shape, seed, dtype: seeded(seed).random(shape, dtype),
        limits=[Limit.fixed("low", 0.0), Limit.fixed("high", 1.0)],
    )
    op(
        "normal",
        lambda shape, seed, dtype: seeded(seed).standard_normal(shape, dtype),
        limits=[Limit.fixed("mean", 0.0), Limit.fixed("std", 1.0)],
    )
    op(
        "randint",
        lambda shape, low, high, seed, dtype: seeded(seed).integers(low, high, shape, dtype),
    )
    op(
        "randperm",
        lambda count, seed, dtype: seeded(seed).permutation(np.arange(count, dtype=dtype)),
    )
    op("bernoulli", lambda input, seed: seeded(seed).binomial(1, input))
