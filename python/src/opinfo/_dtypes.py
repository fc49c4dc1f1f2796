"""The one table of opinfo's dtypes, and the lookups that follow from it."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple


class DType(NamedTuple):
    kind: Literal["bool", "integer", "float", "complex"]
    bits: int
    spelling: str
    """The name in NumPy or else in ml_dtypes. PyTorch has the same one, if it has the dtype."""
    array_code: str | None = None
    """For a dtype of whole numbers, its type code in the `array` module."""
    in_numpy: bool = True
    precision: int = 0
    """For a float, the bits of its significand."""
    least_exponent: int = 0
    """For a float, the power of two that is its least subnormal number."""


def _mini(bits: int, spelling: str, precision: int, least_exponent: int) -> DType:
    return DType("float", bits, spelling, None, False, precision, least_exponent)


_USUAL = {
    "bool": DType("bool", 8, "bool", "B"),
    "u8": DType("integer", 8, "uint8", "B"),
    "u16": DType("integer", 16, "uint16", "H"),
    "u32": DType("integer", 32, "uint32", "I"),
    "u64": DType("integer", 64, "uint64", "Q"),
    "i8": DType("integer", 8, "int8", "b"),
    "i16": DType("integer", 16, "int16", "h"),
    "i32": DType("integer", 32, "int32", "i"),
    "i64": DType("integer", 64, "int64", "q"),
    "f8e4m3": _mini(8, "float8_e4m3fn", 4, -9),
    "f8e5m2": _mini(8, "float8_e5m2", 3, -16),
    "f16": DType("float", 16, "float16", precision=11, least_exponent=-24),
    "bf16": DType("float", 16, "bfloat16", in_numpy=False, precision=8, least_exponent=-133),
    "f32": DType("float", 32, "float32", precision=24, least_exponent=-149),
    "f64": DType("float", 64, "float64", precision=53, least_exponent=-1074),
    "c64": DType("complex", 64, "complex64"),
    "c128": DType("complex", 128, "complex128"),
}
_EXTRA = {
    "f8e4m3fnuz": _mini(8, "float8_e4m3fnuz", 4, -10),
    "f8e5m2fnuz": _mini(8, "float8_e5m2fnuz", 3, -17),
    "f8e8m0": _mini(8, "float8_e8m0fnu", 1, -127),
    "f6e2m3": _mini(6, "float6_e2m3fn", 4, -3),
    "f6e3m2": _mini(6, "float6_e3m2fn", 3, -4),
    "f4e2m1": _mini(4, "float4_e2m1fn", 2, -1),
    "i4": DType("integer", 4, "int4", in_numpy=False),
    "u4": DType("integer", 4, "uint4", in_numpy=False),
}
TABLE = _USUAL | _EXTRA
BLOCKS = {
    "mxfp8": (32, 33),
    "mxfp4": (32, 17),
    "nvfp4": (64, 36),
    "q4_0": (32, 18),
    "q4_1": (32, 20),
    "q5_0": (32, 22),
    "q5_1": (32, 24),
    "q8_0": (32, 34),
    "q2_k": (256, 84),
    "q3_k": (256, 110),
    "q4_k": (256, 144),
    "q5_k": (256, 176),
    "q6_k": (256, 210),
    "iq4_nl": (32, 18),
}
"""The elements and the bytes of one block of each block format."""
NAMES = [*TABLE, *BLOCKS]
EXTRA = frozenset([*_EXTRA, *BLOCKS])
"""What is probed only on a device that lists it."""
ITEM_SIZES = {name: dtype.bits // 8 for name, dtype in TABLE.items() if dtype.bits >= 8}
"""The bytes of an element, for the dtypes that are not packed."""
INTEGERS = frozenset(name for name, dtype in TABLE.items() if dtype.kind == "integer")
BY_SPELLING = {dtype.spelling: name for name, dtype in TABLE.items()}


def byte_count(dtype: str, shape: Sequence[int]) -> int:
    if dtype in BLOCKS:
        elements, size = BLOCKS[dtype]
        return math.prod(shape) // elements * size
    return (math.prod(shape) * TABLE[dtype].bits + 7) // 8


class Format(NamedTuple):
    """A float dtype. A coarser one compares as greater."""

    unit: float
    """The greatest relative error of one rounding."""
    name: str
    least: float
    """The least subnormal number."""

    @property
    def bits(self) -> int:
        return TABLE[self.name].bits

    @property
    def has_short_range(self) -> bool:
        """Whether ordinary computations reach its subnormal numbers."""
        return self.least > 1e-30

    def holds(self, value: float) -> bool:
        """Whether its precision is enough for a value, whatever its range."""
        return not math.isfinite(value) or (math.frexp(value)[0] / self.unit).is_integer()


FORMATS = {
    name: Format(2.0**-row.precision, name, 2.0**row.least_exponent)
    for name, row in TABLE.items()
    if row.precision
}
