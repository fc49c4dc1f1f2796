"""Reads ONNX's operator schemas, as far as `check-model` needs them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import TensorProto
from onnxruntime.capi import _pybind_state as runtime  # type: ignore[import-untyped]

# opinfo's dtypes, with ONNX's names for them.
ELEMENTS = {
    "bool": "bool",
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    "f8e4m3": "float8e4m3fn",
    "f8e5m2": "float8e5m2",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float",
    "f64": "double",
    "c64": "complex64",
    "c128": "complex128",
    "f8e4m3fnuz": "float8e4m3fnuz",
    "f8e5m2fnuz": "float8e5m2fnuz",
    "f8e8m0": "float8e8m0",
    "f4e2m1": "float4e2m1",
    "i4": "int4",
    "u4": "uint4",
}
GROUPS = {"ints": "u8 u16 u32 u64 i8 i16 i32 i64", "floats": "f16 bf16 f32 f64"}


def type_code(dtype: str) -> int:
    """Returns ONNX's number for a dtype."""
    return int(TensorProto.DataType.Value(ELEMENTS[dtype].upper()))


def dtype_list(dtypes: Iterable[str]) -> str:
    """Writes dtypes as the tables have them, with `ints` and `floats` for whole groups."""
    chosen = set(dtypes)
    text = " ".join(dtype for dtype in ELEMENTS if dtype in chosen)
    for group, members in GROUPS.items():
        text = f" {text} ".replace(f" {members} ", f" {group} ").strip()
    return text


@dataclass
class Schema:
    """One version of one operator. `row` gives what `src/onnx/schema.rs` reads."""

    operator: str
    since: int
    # The type variable of each input and output. A fixed type stands for itself.
    inputs: list[str]
    outputs: list[str]
    # ONNX's names of the types that each variable can be.
    types: dict[str, set[str]]
    # The positions of the inputs that cannot be left out.
    required: list[int]
    # How the last input repeats, if it does: with the `same` type or with `any`.
    repeats: str | None
    # The name of each attribute, and whether it is required.
    attributes: dict[str, bool]
    # Whether a runtime may replace the node by other nodes, which depend on the operator set.
    is_function: bool

    def dtypes(self, variable: str) -> list[str]:
        """Returns the dtypes that a type variable allows, in a tensor or in a sequence."""
        names = {name.rstrip(")").rpartition("(")[2] for name in self.types[variable]}
        return [dtype for dtype, name in ELEMENTS.items() if name in names]

    def row(self) -> dict[str, Any]:
        row = {
            "operator": self.operator,
            "since": self.since,
            "inputs": self.inputs,
            "required": self.required,
            "repeats": self.repeats,
            "outputs": self.outputs,
            "types": {variable: dtype_list(self.dtypes(variable)) for variable in self.types},
            "attributes": dict(sorted(self.attributes.items())),
        }
        return {key: value for key, value in row.items() if value}


def read(schema: Any) -> Schema:
    """Reads a schema of onnx or of ONNX Runtime, which spell a few fields differently."""

    def variable(formal: Any) -> str:
        return str(getattr(formal, "type_str", None) or formal.typeStr)

    last = schema.inputs[-1] if schema.inputs else None
    repeats = None
    if last is not None and last.option.name == "Variadic":
        repeats = "same" if last.is_homogeneous else "any"
    return Schema(
        operator=schema.name,
        since=schema.since_version,
        inputs=[variable(formal) for formal in schema.inputs],
        outputs=[variable(formal) for formal in schema.outputs],
        types={variable(formal): set(formal.types) for formal in [*schema.inputs, *schema.outputs]},
        required=[
            position
            for position, formal in enumerate(schema.inputs[: schema.min_input])
            if formal.option.name != "Optional"
        ],
        repeats=repeats,
        attributes={name: attribute.required for name, attribute in schema.attributes.items()},
        is_function=getattr(schema, "has_function", False)
        or getattr(schema, "has_context_dependent_function", False),
    )


def all_schemas() -> list[Schema]:
    """Every version of every operator of ONNX's own domain.

    ONNX Runtime had a few operators, such as LayerNormalization, before ONNX did. Models that it
    has optimized use them under older operator sets, so those versions are included.
    """
    found = {
        (schema.name, schema.since_version): schema
        for schema in onnx.defs.get_all_schemas_with_history()
        if not schema.domain
    }
    operators = {operator for operator, _ in found}
    for schema in runtime.get_all_operator_schema():
        if not schema.domain and schema.name in operators:
            found.setdefault((schema.name, schema.since_version), schema)
    return [read(found[key]) for key in sorted(found)]
