"""The one table of opinfo's dtypes, and the lookups that follow from it."""

import math
from typing import Literal, NamedTuple


class DType(NamedTuple):
    kind: Literal["bool", "integer", "float", "complex"]
    size: int
    """The bytes of one element."""
    spelling: str
    """The name in PyTorch, which is also that in NumPy if NumPy has the dtype."""
    array_code: str | None = None
    """For a dtype of whole numbers, its type code in the `array` module."""
    in_numpy: bool = True
    precision: int = 0
    """For a float, the bits of its significand."""
    least_exponent: int = 0
    """For a float, the power of two that is its least subnormal number."""


TABLE = {
    "bool": DType("bool", 1, "bool", "B"),
    "u8": DType("integer", 1, "uint8", "B"),
    "u16": DType("integer", 2, "uint16", "H"),
    "u32": DType("integer", 4, "uint32", "I"),
    "u64": DType("integer", 8, "uint64", "Q"),
    "i8": DType("integer", 1, "int8", "b"),
    "i16": DType("integer", 2, "int16", "h"),
    "i32": DType("integer", 4, "int32", "i"),
    "i64": DType("integer", 8, "int64", "q"),
    "f8e4m3": DType("float", 1, "float8_e4m3fn", in_numpy=False, precision=4, least_exponent=-9),
    "f8e5m2": DType("float", 1, "float8_e5m2", in_numpy=False, precision=3, least_exponent=-16),
    "f16": DType("float", 2, "float16", precision=11, least_exponent=-24),
    "bf16": DType("float", 2, "bfloat16", in_numpy=False, precision=8, least_exponent=-133),
    "f32": DType("float", 4, "float32", precision=24, least_exponent=-149),
    "f64": DType("float", 8, "float64", precision=53, least_exponent=-1074),
    "c64": DType("complex", 8, "complex64"),
    "c128": DType("complex", 16, "complex128"),
}
ITEM_SIZES = {name: dtype.size for name, dtype in TABLE.items()}
INTEGERS = frozenset(name for name, dtype in TABLE.items() if dtype.kind == "integer")
BY_SPELLING = {dtype.spelling: name for name, dtype in TABLE.items()}


class Format(NamedTuple):
    """A float dtype. A coarser one compares as greater."""

    unit: float
    """The greatest relative error of one rounding."""
    name: str
    least: float
    """The least subnormal number."""

    @property
    def bits(self) -> int:
        return 8 * ITEM_SIZES[self.name]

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
