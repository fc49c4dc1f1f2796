"""Casts, and ops that move data or make it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from opinfo import Torch

from .common import Function, bind_each


def joining(function: Function) -> Function:
    return lambda first, second, axis, third=None: function(
        [first, second] if third is None else [first, second, third], axis
    )


def triangle(function: Function) -> Function:
    return lambda input, diagonal: function(input, diagonal)


def slice_axis(input: Tensor, axis: int, start: int, end: int, step: int) -> Tensor:
    before = axis if axis >= 0 else axis + input.dim()
    return input[(*[slice(None)] * before, slice(start, end, step))]


def pad(input: Tensor, before: list[int], after: list[int], mode: str, value: float) -> Tensor:
    pairs = list(zip(before, after, strict=True))
    # These modes take widths for the axes after the batch and the channels only.
    if mode != "constant" and pairs[:2] == [(0, 0)] * 2:
        pairs = pairs[2:]
    return F.pad(input, [width for pair in reversed(pairs) for width in pair], mode, value)


def bind(backend: Torch) -> None:
    op = backend.bind

    op("cast", lambda input, to: input.to(to))
    bind_each(backend, torch, "cat stack", joining)
    op("slice", slice_axis)
    op("permute", lambda input, axes: input.permute(axes))
    op("reshape", lambda input, shape: input.reshape(shape))
    op("expand", lambda input, shape: input.expand(shape))
    op("repeat", lambda input, repeats: input.repeat(repeats))
    op("flip", lambda input, axes: input.flip(axes))
    op("roll", lambda input, shift, axis: input.roll(shift, axis))
    op("pad", pad)
    bind_each(backend, torch, "tril triu", triangle)
    op(
        "arange",
        lambda start, end, step, dtype, device: torch.arange(
            start, end, step, dtype=dtype, device=device
        ),
    )
    op(
        "full",
        lambda shape, value, dtype, device: torch.full(shape, value, dtype=dtype, device=device),
    )
    op("split", lambda input, axis, head: input.split([head, input.size(axis) - head], axis))
    op("diagonal", lambda input, offset: input.diagonal(offset, -2, -1))
    op("diag_embed", lambda input, offset: input.diag_embed(offset))
    op(
        "eye",
        lambda rows, columns, dtype, device: torch.eye(rows, columns, dtype=dtype, device=device),
    )
    op(
        "linspace",
        lambda start, end, count, dtype, device: torch.linspace(
            start, end, count, dtype=dtype, device=device
        ),
    )
