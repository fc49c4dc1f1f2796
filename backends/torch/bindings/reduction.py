"""Reductions, scans and sorts."""

import torch

from opinfo import Limit, Torch

from .common import Function, bind_each, since


def over_axes(function: Function) -> Function:
    return lambda input, axes, keepdim: function(input, axes, keepdim)


def widening(function: Function) -> Function:
    return lambda input, axes, keepdim, to=None: function(input, axes, keepdim, dtype=to)


def over_one_of_axes(function: Function) -> Function:
    return lambda input, axes, keepdim: function(input, *axes, keepdim)


def over_axis(function: Function) -> Function:
    return lambda input, axis, keepdim: function(input, axis, keepdim)


def along_axis(function: Function) -> Function:
    return lambda input, axis: function(input, axis)


def spread(function: Function) -> Function:
    return lambda input, axes, correction, keepdim: function(
        input, axes, correction=correction, keepdim=keepdim
    )


def ordering(function: Function) -> Function:
    return lambda input, axis, descending: function(input, axis, descending)


def bind(backend: Torch) -> None:
    op = backend.bind

    bind_each(backend, torch, "sum mean", widening)
    bind_each(backend, torch, "nansum nanmean amax amin logsumexp", over_axes)
    if since(2, 2):
        bind_each(backend, torch, "all any", over_axes)
    else:
        op("all", over_one_of_axes(torch.all), limits=[Limit.single_axis("axes")])
        op("any", over_one_of_axes(torch.any), limits=[Limit.single_axis("axes")])
    bind_each(backend, torch, "prod argmax argmin median nanmedian mode", over_axis)
    bind_each(backend, torch, "var std", spread)
    op(
        "vector_norm",
        lambda input, ord, axes, keepdim: torch.linalg.vector_norm(input, ord, axes, keepdim),
    )

    op("cumsum", lambda input, axis, to=None: torch.cumsum(input, axis, dtype=to))
    bind_each(backend, torch, "cumprod cummax cummin logcumsumexp softmax log_softmax", along_axis)
    bind_each(backend, torch, "sort argsort", ordering)
    op("topk", lambda input, k, axis, largest: torch.topk(input, k, axis, largest))
    op("kthvalue", lambda input, k, axis, keepdim: torch.kthvalue(input, k, axis, keepdim))
    op(
        "quantile",
        lambda input, q, axis, keepdim, interpolation: torch.quantile(
            input, q, axis, keepdim, interpolation=interpolation
        ),
    )
    op("diff", lambda input, n, axis: torch.diff(input, n, axis))
    op("trace", lambda input: torch.trace(input))

    op(
        "count_nonzero",
        lambda input, axes: torch.count_nonzero(input, axes),
        limits=[Limit.fixed("keepdim", False)],
    )
    op("unique", lambda input: torch.unique(input, return_counts=True))
    op("bincount", lambda input, length: torch.bincount(input, minlength=length))
    op("histc", lambda input, bins, min, max: torch.histc(input, bins, min, max))
    op("searchsorted", lambda input, sorted, right: torch.searchsorted(sorted, input, right=right))
