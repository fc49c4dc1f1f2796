"""Tensors that are held in f64, and what is known of the dtypes that they stand for."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .._dtypes import FORMATS, Format
from .._torch import NAMES
from . import torch_ops


@dataclass(slots=True)
class Mark:
    """What is known of a storage that a run has made. It is kept there, for all its views."""

    is_narrow: bool = False
    """Whether it comes from an operand in the kernel's dtype. If not, a kernel computes it in f32,
    as it does the angles of a rotary embedding."""
    cast: Format | None = None
    """The coarsest 16-bit format that it has been cast to on the way."""
    dtype: torch.dtype | None = None
    """The dtype that it would have, if that is known and is not f64."""
    is_due: bool = False
    """Whether the rounding to `dtype` is still to be added. That of a last cast never is, since the
    judge allows for one rounding of each result."""
    is_written: bool = False


def mark_of(tensor: Tensor) -> Mark | None:
    if tensor.layout is not torch.strided:
        return Mark(is_narrow=True)
    return getattr(tensor.untyped_storage(), "_opinfo_mark", None)


def set_mark(tensor: Tensor, mark: Mark) -> None:
    if tensor.layout is torch.strided:
        setattr(tensor.untyped_storage(), "_opinfo_mark", mark)  # noqa: B010


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def widest(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if dtype.is_complex else torch.float64 if is_inexact(dtype) else dtype


def format_of(dtype: torch.dtype | None) -> Format | None:
    return None if dtype is None else FORMATS.get(NAMES.get(dtype, ""))


def tensors_in(items: Any) -> Iterator[Tensor]:
    for item in items if isinstance(items, (list, tuple)) else (items,):
        if isinstance(item, Tensor):
            yield item
        elif isinstance(item, (list, tuple)):
            yield from tensors_in(item)


def replaced(item: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """An argument with each tensor in it changed."""
    if isinstance(item, Tensor):
        return change(item)
    if type(item) in (list, tuple):
        return type(item)(replaced(entry, change) for entry in item)
    return item


def as_wide_as_it_runs(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Runs an operator in f64. One that has no such kernel gets f32, or else its real dtypes."""
    try:
        return func(*args, **kwargs)
    except RuntimeError:
        if torch_ops.classify(func).written:
            raise
        for narrow in (_in_f32, _in_real_dtype):
            with contextlib.suppress(RuntimeError):
                given = {name: replaced(arg, narrow) for name, arg in kwargs.items()}
                result = func(*replaced(list(args), narrow), **given)
                return replaced(result, lambda tensor: tensor.to(widest(tensor.dtype)))
        raise


def _in_f32(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype is torch.float64 else tensor


def _in_real_dtype(tensor: Tensor) -> Tensor:
    mark = mark_of(tensor)
    is_known = mark and mark.dtype and tensor.is_floating_point()
    return tensor.to(mark.dtype) if mark and is_known else _in_f32(tensor)
