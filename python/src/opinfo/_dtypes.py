"""The one table of opinfo's dtypes, and the lookups that follow from it."""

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
    "f8e4m3": DType("float", 1, "float8_e4m3fn", in_numpy=False),
    "f8e5m2": DType("float", 1, "float8_e5m2", in_numpy=False),
    "f16": DType("float", 2, "float16"),
    "bf16": DType("float", 2, "bfloat16", in_numpy=False),
    "f32": DType("float", 4, "float32"),
    "f64": DType("float", 8, "float64"),
    "c64": DType("complex", 8, "complex64"),
    "c128": DType("complex", 16, "complex128"),
}
ITEM_SIZES = {name: dtype.size for name, dtype in TABLE.items()}
INTEGERS = frozenset(name for name, dtype in TABLE.items() if dtype.kind == "integer")
