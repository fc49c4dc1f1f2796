"""Tensors as they cross the protocol, and the views that a call can ask for."""

from dataclasses import dataclass


@dataclass(slots=True)
class HostTensor:
    """A tensor as dense, row-major, little-endian bytes. `dtype` is opinfo's name, such as `bf16`.

    Elements of 4 and 6 bits lie end to end, from the lowest bit of each byte on. A block format has
    the bytes of its blocks.

    >>> import struct
    >>> ones = HostTensor("f32", (1, 2), struct.pack("<2f", 1, 1))
    """

    dtype: str
    shape: tuple[int, ...]
    data: bytes


@dataclass(slots=True)
class Permute:
    """Axis `i` of the view is axis `axes[i]` of the tensor."""

    axes: list[int]


@dataclass(slots=True)
class Narrow:
    """The view has `len` positions of one axis, beginning at `start`."""

    axis: int
    start: int
    len: int


@dataclass(slots=True)
class Select:
    """The view has one position of an axis, and lacks that axis."""

    axis: int
    index: int


@dataclass(slots=True)
class Broadcast:
    """The view stretches axes of length 1 to `shape`, with a stride of zero."""

    shape: list[int]


@dataclass(slots=True)
class Spread:
    """A copy in which one axis has a stride of over 2^30 elements, and the others are dense.

    Offer it only where the gaps cost no memory.
    """

    axis: int
    stride: int


@dataclass(slots=True)
class Reversed:
    """A copy in which one axis has a negative stride. It shows the elements in the same order."""

    axis: int


View = Permute | Narrow | Select | Broadcast | Spread | Reversed
