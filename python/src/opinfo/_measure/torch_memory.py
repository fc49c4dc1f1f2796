"""Gets the memory of large tensors on the CPU in huge pages.

Each step of each run makes a new tensor. In small pages, Linux takes several times as long to
supply its memory as the step takes to fill it. Nothing here changes a value.
"""

import ctypes
import mmap
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from .torch_wide import tensors_in

_HUGE_PAGE = 2 << 20
# The allocator mostly serves a smaller tensor from memory that it already has.
_LEAST_ELEMENTS = 1 << 20


def empty_like(tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    empty = torch.empty_like(tensor, dtype=dtype)
    if sys.platform == "linux" and _is_large(empty):
        skipped = -empty.data_ptr() % _HUGE_PAGE
        length = (empty.numel() * empty.element_size() - skipped) // _HUGE_PAGE * _HUGE_PAGE
        start = ctypes.c_void_p(empty.data_ptr() + skipped)
        # This is only advice, so a failure does no harm.
        _libc().madvise(start, ctypes.c_size_t(max(length, 0)), mmap.MADV_HUGEPAGE)
    return empty


def copy_of(tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    if _is_large(tensor):
        return empty_like(tensor, dtype).copy_(tensor)
    return tensor.to(dtype or tensor.dtype, copy=True)


def with_destination(
    func: Any, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """For a pointwise operator whose result has its operands' dtype, the overload and the keywords
    that write a large result to huge pages. Any other call stays as it is."""
    tensors = list(tensors_in(args))
    if not any(map(_is_large, tensors)) or (overload := _out_overload(func)) is None:
        return func, kwargs
    largest = max(tensors, key=Tensor.numel)
    # Only then are the result's shape, strides and dtype sure to be those of the largest operand.
    is_like_largest = all(
        _is_plain(tensor)
        and tensor.dtype is torch.float64
        and tensor.is_contiguous()
        and _broadcasts_to(tensor, largest)
        for tensor in tensors
    )
    if not is_like_largest or any(isinstance(arg, complex) for arg in (*args, *kwargs.values())):
        return func, kwargs
    return overload, {**kwargs, "out": empty_like(largest)}


@cache
def _out_overload(func: Any) -> Any:
    """The overload that takes the same arguments, and then `out`."""

    def signature(overload: Any) -> list[tuple[str, str]]:
        return [(item.name, str(item.type)) for item in overload._schema.arguments]

    packet, wanted = func.overloadpacket, [*signature(func), ("out", "Tensor")]
    overloads = (getattr(packet, name) for name in packet.overloads())
    return next((overload for overload in overloads if signature(overload) == wanted), None)


def _broadcasts_to(tensor: Tensor, other: Tensor) -> bool:
    lengths = zip(reversed(tensor.shape), reversed(other.shape), strict=False)
    return tensor.dim() <= other.dim() and all(ours in (1, theirs) for ours, theirs in lengths)


def _is_large(tensor: Tensor) -> bool:
    return tensor.numel() >= _LEAST_ELEMENTS and _is_plain(tensor)


def _is_plain(tensor: Tensor) -> bool:
    is_dense = tensor.layout is torch.strided and not (tensor.is_nested or tensor.is_quantized)
    return type(tensor) is Tensor and tensor.is_cpu and is_dense


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)
