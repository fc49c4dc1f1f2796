"""Finds which nodes ONNX Runtime loads on the CPU, by giving it a model of each."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import onnxruntime as ort  # type: ignore[import-untyped]
from onnx import ModelProto, NodeProto, TypeProto, ValueInfoProto, helper
from schemas import ELEMENTS, Schema, code, written

# A value for each attribute that some operator requires.
ATTRIBUTES: dict[str, Any] = {
    "axes": [0],
    "axis": 0,
    "blocksize": 2,
    "direction": "LEFT",
    "ends": [1],
    "equation": "i,j->ij",
    "k": 1,
    "kernel_shape": [1, 1],
    "num_groups": 1,
    "pads": [0, 0],
    "scales": [1.0, 1.0],
    "size": 1,
    "starts": [0],
    "to": code("f32"),
}
# The operators that are expanded only if the rank of their inputs is known.
RANKS = {"Attention": 4}
# The runtime promises nothing for older operator sets.
OLDEST = 7


def error_of(model: ModelProto) -> str | None:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    except Exception as error:
        return str(error)
    return None


def model_of(node: NodeProto, inputs: list[ValueInfoProto], opset: int, ir: int = 8) -> ModelProto:
    graph = helper.make_graph([node], "probe", inputs, [ValueInfoProto(name="y0")])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=ir)


def newest(what: str) -> int:
    """The last `opset` or `ir` version under which the runtime loads a model."""
    node = helper.make_node("Relu", ["x"], ["y0"])
    inputs = [helper.make_tensor_value_info("x", code("f32"), None)]
    versions = ({"opset": 13, what: version} for version in itertools.count(8))
    return next(one[what] for one in versions if error_of(model_of(node, inputs, **one))) - 1


def type_of(schema: Schema, variable: str, dtype: str) -> TypeProto:
    rank = RANKS.get(schema.operator)
    tensor = helper.make_tensor_type_proto(code(dtype), [None] * rank if rank else None)
    is_tensor = f"tensor({ELEMENTS[dtype]})" in schema.types[variable]
    return tensor if is_tensor else helper.make_sequence_type_proto(tensor)


def probe(schema: Schema, opset: int, dtypes: dict[str, str]) -> ModelProto:
    """The node has its required inputs, and the first input of each variable in `dtypes`."""
    variables = schema.inputs + schema.inputs[-1:] * (schema.repeats is not None)
    given = {*schema.required, *(variables.index(variable) for variable in dtypes)}
    given |= {len(variables) - 1} if schema.repeats else set()
    names = [f"x{place}" if place in given else "" for place in range(max(given, default=-1) + 1)]
    inputs = [
        helper.make_value_info(name, type_of(schema, variable, dtypes[variable]))
        for name, variable in zip(names, variables, strict=False)
        if name
    ]
    attributes = {name: value for name, value in ATTRIBUTES.items() if schema.attributes.get(name)}
    outputs = ["y0", "y1"] if schema.operator == "TopK" else ["y0"]
    return model_of(helper.make_node(schema.operator, names, outputs, **attributes), inputs, opset)


def products(schema: Schema, opset: int) -> list[dict[str, str]] | None:
    """The dtypes that load. In each product, any dtype of a variable goes with any of another.

    It is `None` where that is not found out: if the node has no input, or if it never loads and
    the reason is not a missing kernel, as when it needs a subgraph.
    """
    variables = [one for one in dict.fromkeys(schema.inputs) if len(schema.types[one]) > 1]
    fixed = {schema.inputs[place] for place in schema.required} - set(variables)
    choices = {variable: schema.dtypes(variable) for variable in [*variables, *fixed]}
    errors = {
        dtypes: error_of(probe(schema, opset, dict(zip(choices, dtypes, strict=True))))
        for dtypes in itertools.product(*choices.values())
    }
    rows = [
        tuple(frozenset([dtype]) for dtype in dtypes[: len(variables)])
        for dtypes, error in errors.items()
        if error is None
    ]
    reasons = [error for error in errors.values() if error and "complex" not in error]
    is_lacking = reasons and all("NOT_IMPLEMENTED" in one or "deprecated" in one for one in reasons)
    if not choices or not (rows or is_lacking):
        return None
    for place in reversed(range(len(variables))):
        merged: dict[tuple[Any, Any], frozenset[str]] = defaultdict(frozenset)
        for row in rows:
            merged[row[:place], row[place + 1 :]] |= row[place]
        rows = [(*before, dtypes, *after) for (before, after), dtypes in merged.items()]
    return [dict(zip(variables, map(written, row), strict=True)) for row in rows]


def rows_of(versions: list[Schema], last: int) -> Iterator[dict[str, Any]]:
    """A row for each operator set from which one operator loads in other dtypes than before."""
    ends = [schema.since for schema in versions[1:]] + [last + 1]
    previous = None
    for schema, end in zip(versions, ends, strict=True):
        opsets = range(max(schema.since, OLDEST), min(end, last + 1))
        for opset in opsets if schema.is_function else opsets[:1]:
            found = products(schema, opset)
            if found != previous:
                yield {"operator": schema.operator, "since": opset, "loads": found}
            previous = found


def all_rows(schemas: list[Schema], last: int) -> Iterator[dict[str, Any]]:
    for _, versions in itertools.groupby(schemas, lambda schema: schema.operator):
        yield from rows_of(list(versions), last)
