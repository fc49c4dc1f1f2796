"""Lays out tensors so that a kernel shows where it reads and writes."""

import mmap
import sys
from collections.abc import Sequence
from math import prod

from ._dtypes import ITEM_SIZES
from ._packed import packed, unpacked
from ._tensor import HostTensor, Narrow, Select, Spread, View

# At least this many elements follow a destination. That is the widest vector of bytes.
_GUARD_ELEMENTS = 64
# In every float dtype this gives a finite value, which computing on it changes.
_GUARD_BYTE = b"\x3d"
# Linux's `MAP_NORESERVE`, which `mmap` names only since Python 3.13.
_NO_RESERVE = 0x4000


def guarded(tensor: HostTensor) -> tuple[HostTensor, View]:
    """A storage in which guard elements follow the tensor, and the view that shows the tensor."""
    rows, *rest = tensor.shape or (1,)
    added = -(-_GUARD_ELEMENTS // prod(rest))
    filler = b"\1" if tensor.dtype == "bool" else _GUARD_BYTE
    data = tensor.data + filler * (added * prod(rest) * ITEM_SIZES[tensor.dtype])
    view = Narrow(0, 0, rows) if tensor.shape else Select(0, 0)
    return HostTensor(tensor.dtype, (rows + added, *rest), data), view


def outside(storage: HostTensor, view: View) -> bytes:
    """The bytes of a storage that a view does not show."""
    match view:
        case Narrow(axis, start, length):
            end = start + length
        case Select(axis, start):
            end = start + 1
        case _:
            return b""
    step = prod(storage.shape[axis + 1 :]) * ITEM_SIZES.get(storage.dtype, 1)
    data = storage.data if storage.dtype in ITEM_SIZES else unpacked(storage)
    block = step * storage.shape[axis]
    return b"".join(
        data[at : at + start * step] + data[at + end * step : at + block]
        for at in range(0, len(data), block)
    )


def reversed_floats(tensor: HostTensor) -> HostTensor:
    """The elements in reverse order, if they are floats. They then stay in their domain."""
    if not tensor.dtype.startswith(("f", "bf")):
        return tensor
    if tensor.dtype not in ITEM_SIZES:
        return HostTensor(tensor.dtype, tensor.shape, packed(tensor.dtype, unpacked(tensor)[::-1]))
    data, size = tensor.data, ITEM_SIZES[tensor.dtype]
    elements = [data[at : at + size] for at in range(0, len(data), size)]
    return HostTensor(tensor.dtype, tensor.shape, b"".join(reversed(elements)))


def repeated(tensor: HostTensor, times: int) -> HostTensor:
    """Copies of a tensor that follow one another along its first axis."""
    if times == 1:
        return tensor
    return HostTensor(
        tensor.dtype, (tensor.shape[0] * times, *tensor.shape[1:]), tensor.data * times
    )


def rows(tensor: HostTensor, indices: Sequence[int]) -> HostTensor:
    """These indices of the first axis, as far as the tensor has them."""
    length, *rest = tensor.shape or (0,)
    size = prod(rest) * ITEM_SIZES[tensor.dtype]
    kept = [tensor.data[at * size : (at + 1) * size] for at in indices if at < length]
    return HostTensor(tensor.dtype, (len(kept), *rest), b"".join(kept))


def spread_memory(
    shape: Sequence[int], item_size: int, view: Spread
) -> tuple[mmap.mmap, list[int]] | None:
    """Untouched memory for a spread view, and its strides in elements.

    There is none where the system would have to reserve it.
    """
    if sys.platform != "linux":
        return None
    dense = [1 if axis == view.axis else length for axis, length in enumerate(shape)]
    strides = [prod(dense[axis + 1 :]) for axis in range(len(shape))]
    strides[view.axis] = view.stride
    size = ((shape[view.axis] - 1) * view.stride + prod(dense)) * item_size
    try:
        memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)
    except OSError:
        return None
    return memory, strides
