"""Tensors as they cross the protocol, and the views that a call can ask for."""

from dataclasses import dataclass

ITEM_SIZES = {
    **dict.fromkeys(["bool", "u8", "i8", "f8e4m3", "f8e5m2"], 1),
    **dict.fromkeys(["u16", "i16", "f16", "bf16"], 2),
    **dict.fromkeys(["u32", "i32", "f32"], 4),
    **dict.fromkeys(["u64", "i64", "f64", "c64"], 8),
    "c128": 16,
}


@dataclass(slots=True)
class HostTensor:
    """Dense, row-major, little-endian bytes, with opinfo's name for their dtype, such as `bf16`.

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
    """A part of one axis."""

    axis: int
    start: int
    len: int


@dataclass(slots=True)
class Select:
    """One place of an axis, with that axis removed."""

    axis: int
    index: int


@dataclass(slots=True)
class Broadcast:
    """Unit axes stretched, with a stride of zero."""

    shape: list[int]


View = Permute | Narrow | Select | Broadcast
