"""Ops that take indices or masks, or give them."""

import torch
import torch.nn.functional as F

from opinfo import Torch

from .common import Function, bind_each, unary


def reading(function: Function) -> Function:
    return lambda input, axis, index: function(input, axis, index)


def writing(function: Function) -> Function:
    return lambda input, axis, index, source: function(input, axis, index, source)


def bind(backend: Torch) -> None:
    op = backend.bind

    op("embedding", lambda indices, weight: F.embedding(indices, weight))
    op("embedding_bag", lambda indices, weight, mode: F.embedding_bag(indices, weight, mode=mode))
    bind_each(backend, torch, "gather index_select", reading)
    bind_each(backend, torch, "index_add index_copy scatter scatter_add", writing)
    op("masked_fill", lambda input, mask, value: torch.masked_fill(input, mask, value))
    op("one_hot", lambda input, classes: F.one_hot(input, classes))
    op("nonzero", unary(torch.nonzero))
    op("index", lambda input, row_index, column_index: input[row_index, column_index])
    op(
        "index_put",
        lambda input, row_index, column_index, source, accumulate: input.index_put(
            (row_index, column_index), source, accumulate
        ),
    )
    op("index_fill", lambda input, axis, index, value: input.index_fill(axis, index, value))
    op("masked_select", lambda input, mask: input.masked_select(mask))
    op("masked_scatter", lambda input, mask, source: input.masked_scatter(mask, source))
    op(
        "scatter_reduce",
        lambda input, axis, index, source, reduce, include_self: input.scatter_reduce(
            axis, index, source, reduce, include_self=include_self
        ),
    )
    op("repeat_interleave", lambda input, repeats, axis: input.repeat_interleave(repeats, axis))
    op("isin", lambda input, other, invert: torch.isin(input, other, invert=invert))
