"""Reductions, sorts, indexing, and ops that move data or make it."""

from typing import Any

import jax.numpy as jnp
from jax import Array, lax, nn

from opinfo import Jax, Limit

from .elementwise import Function, bind_each

FIRST_OUTPUT = [Limit.outputs(1)]
# A subscript with too few axes takes whole rows.
BY_SUBSCRIPT = [Limit.defines("rank-mismatch")]
UPDATES = {"amax": "max", "amin": "min", "sum": "add", "prod": "multiply"}


def bind(backend: Jax) -> None:
    bind_reductions(backend)
    bind_indexing(backend)
    bind_shapes(backend)


def over_axes(function: Function) -> Function:
    return lambda input, axes, keepdim: function(input, tuple(axes), keepdims=keepdim)


def over_axis(function: Function) -> Function:
    return lambda input, axis, keepdim: function(input, axis, keepdims=keepdim)


def along_axis(function: Function) -> Function:
    return lambda input, axis: function(input, axis)


def spread(function: Function) -> Function:
    return lambda input, axes, correction, keepdim: function(
        input, tuple(axes), ddof=correction, keepdims=keepdim
    )


def ordering(function: Function) -> Function:
    return lambda input, axis, descending: function(input, axis, descending=descending)


def bind_reductions(backend: Jax) -> None:
    op = backend.bind

    bind_each(backend, jnp, "sum mean amax amin all any nansum nanmean count_nonzero", over_axes)
    bind_each(backend, jnp, "prod argmax argmin", over_axis)
    bind_each(backend, jnp, "var std", spread)
    op("logsumexp", over_axes(nn.logsumexp))
    op(
        "vector_norm",
        lambda input, ord, axes, keepdim: jnp.linalg.vector_norm(
            input, axis=tuple(axes), keepdims=keepdim, ord=ord
        ),
    )
    bind_each(backend, jnp, "cumsum cumprod", along_axis)
    op("cummax", along_axis(lax.cummax), limits=FIRST_OUTPUT)
    op("cummin", along_axis(lax.cummin), limits=FIRST_OUTPUT)
    op("logcumsumexp", along_axis(lax.cumlogsumexp))
    op("diff", lambda input, n, axis: jnp.diff(input, n, axis))
    op("trace", lambda input: jnp.trace(input))
    op(
        "quantile",
        lambda input, q, axis, keepdim, interpolation: jnp.quantile(
            input, q, axis, method=interpolation, keepdims=keepdim
        ),
    )
    op("unique", lambda input: tuple(jnp.unique(input, return_counts=True)))
    op("histc", lambda input, bins, min, max: jnp.histogram(input, bins, (min, max))[0])
    op("bincount", lambda input, length: jnp.bincount(input, length=length))
    op(
        "searchsorted",
        lambda input, sorted, right: jnp.searchsorted(sorted, input, "right" if right else "left"),
    )
    bind_each(backend, nn, "softmax log_softmax", along_axis)
    op("sort", ordering(jnp.sort), limits=FIRST_OUTPUT)
    op("argsort", ordering(jnp.argsort))
    op(
        "topk",
        lambda input, k, axis: lax.top_k(input, k, axis=axis),
        limits=[Limit.fixed("largest", True)],
    )


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The subscript that applies an index to one axis."""
    return (*[slice(None)] * axis, index)


def corner(input: Array, axis: int, index: Array) -> Array:
    """The part of the input that the index covers. JAX would broadcast the index over the rest."""
    return input[tuple(slice(None if at == axis else n) for at, n in enumerate(index.shape))]


def pointed_at(axis: int, index: Array) -> tuple[Array, ...]:
    """The subscript of the elements that an index points at, along one axis."""
    grid = [*jnp.indices(index.shape, sparse=True)]
    grid[axis] = index
    return tuple(grid)


def index_put(
    input: Array, row_index: Array, column_index: Array, source: Array, accumulate: bool
) -> Array:
    place = input.at[row_index, column_index]
    return place.add(source) if accumulate else place.set(source)


def scatter_reduce(input: Array, axis: int, index: Array, source: Array, reduce: str) -> Array:
    update: Function = getattr(input.at[pointed_at(axis, index)], UPDATES[reduce])
    result: Array = update(source)
    return result


def bind_indexing(backend: Jax) -> None:
    op = backend.bind

    op("embedding", lambda weight, indices: jnp.take(weight, indices, 0))
    op("index_select", lambda input, axis, index: jnp.take(input, index, axis))
    op(
        "gather",
        lambda input, axis, index: jnp.take_along_axis(corner(input, axis, index), index, axis),
    )
    op(
        "scatter",
        lambda input, axis, index, source: input.at[pointed_at(axis, index)].set(source),
        limits=BY_SUBSCRIPT,
    )
    op(
        "scatter_add",
        lambda input, axis, index, source: input.at[pointed_at(axis, index)].add(source),
        limits=BY_SUBSCRIPT,
    )
    op("index_add", lambda input, axis, index, source: input.at[along(axis, index)].add(source))
    op("index_copy", lambda input, axis, index, source: input.at[along(axis, index)].set(source))
    op("index_fill", lambda input, axis, index, value: input.at[along(axis, index)].set(value))
    op("index_put", index_put)
    op(
        "scatter_reduce",
        scatter_reduce,
        limits=[
            *BY_SUBSCRIPT,
            Limit.one_of("reduce", [*UPDATES]),
            Limit.fixed("include_self", True),
        ],
    )
    op("masked_select", lambda input, mask: jnp.extract(jnp.broadcast_to(mask, input.shape), input))
    op("masked_fill", lambda input, mask, value: jnp.where(mask, value, input))
    op("one_hot", lambda input, classes: nn.one_hot(input, classes, dtype=input.dtype))
    op("nonzero", lambda input: jnp.argwhere(input))
    op("index", lambda input, row_index, column_index: input[row_index, column_index])
    op("repeat_interleave", lambda input, repeats, axis: jnp.repeat(input, repeats, axis))
    op("isin", lambda input, other, invert: jnp.isin(input, other, invert=invert))


def joining(function: Function) -> Function:
    return lambda first, second, axis, third=None: function(
        [first, second] if third is None else [first, second, third], axis
    )


def pad(input: Array, before: list[int], after: list[int], mode: str, value: float) -> Array:
    widths = list(zip(before, after, strict=True))
    if mode == "constant":
        return jnp.pad(input, widths, constant_values=value)
    return jnp.pad(input, widths, "edge" if mode == "replicate" else mode)


def bind_shapes(backend: Jax) -> None:
    op = backend.bind

    op("cast", lambda input, to: input.astype(to))
    op("cat", joining(jnp.concatenate))
    op("stack", joining(jnp.stack))
    op(
        "slice",
        lambda input, axis, start, end, step: lax.slice_in_dim(input, start, end, step, axis),
    )
    op("permute", lambda input, axes: jnp.transpose(input, axes))
    op("reshape", lambda input, shape: jnp.reshape(input, shape))
    op("expand", lambda input, shape: jnp.broadcast_to(input, shape))
    op("repeat", lambda input, repeats: jnp.tile(input, repeats))
    op("flip", lambda input, axes: jnp.flip(input, tuple(axes)))
    op("roll", lambda input, shift, axis: jnp.roll(input, shift, axis))
    op("pad", pad)
    op("tril", lambda input, diagonal: jnp.tril(input, diagonal))
    op("triu", lambda input, diagonal: jnp.triu(input, diagonal))
    op("arange", lambda start, end, step, dtype: jnp.arange(start, end, step, dtype=dtype))
    op("full", lambda shape, value, dtype: jnp.full(shape, value, dtype))
    op("split", lambda input, axis, head: jnp.split(input, [head], axis))
    op("diagonal", lambda input, offset: jnp.diagonal(input, offset, -2, -1))
    op("eye", lambda rows, columns, dtype: jnp.eye(rows, columns, dtype=dtype))
    op("linspace", lambda start, end, count, dtype: jnp.linspace(start, end, count, dtype=dtype))
