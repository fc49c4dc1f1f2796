"""Finds which nodes ONNX Runtime loads on the CPU, by giving it a model of each."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import onnxruntime as ort  # type: ignore[import-untyped]
from onnx import ModelProto, NodeProto, TypeProto, ValueInfoProto, helper
from schemas import ELEMENTS, Schema, dtype_list, type_code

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
    "to": type_code("f32"),
}
# The runtime expands these operators into other nodes only if it knows the rank of their inputs.
RANKS = {"Attention": 4}
# The runtime promises nothing for older operator sets.
OLDEST = 7


def load_error(model: ModelProto) -> str | None:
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
    """Returns the newest version that the runtime loads. `what` is "opset" or "ir"."""
    node = helper.make_node("Relu", ["x"], ["y0"])
    inputs = [helper.make_tensor_value_info("x", type_code("f32"), None)]
    versions = ({"opset": 13, what: version} for version in itertools.count(8))
    return next(pair[what] for pair in versions if load_error(model_of(node, inputs, **pair))) - 1


def type_of(schema: Schema, variable: str, dtype: str) -> TypeProto:
    rank = RANKS.get(schema.operator)
    tensor = helper.make_tensor_type_proto(type_code(dtype), [None] * rank if rank else None)
    is_tensor = f"tensor({ELEMENTS[dtype]})" in schema.types[variable]
    return tensor if is_tensor else helper.make_sequence_type_proto(tensor)


def probe_model(schema: Schema, opset: int, dtypes: dict[str, str]) -> ModelProto:
    """Builds one node, with its required inputs and one input of each variable in `dtypes`."""
    variables = schema.inputs + schema.inputs[-1:] * (schema.repeats is not None)
    given = {*schema.required, *(variables.index(variable) for variable in dtypes)}
    given |= {len(variables) - 1} if schema.repeats else set()
    names = [f"x{index}" if index in given else "" for index in range(max(given, default=-1) + 1)]
    inputs = [
        helper.make_value_info(name, type_of(schema, variable, dtypes[variable]))
        for name, variable in zip(names, variables, strict=False)
        if name
    ]
    attributes = {name: value for name, value in ATTRIBUTES.items() if schema.attributes.get(name)}
    outputs = ["y0", "y1"] if schema.operator == "TopK" else ["y0"]
    return model_of(helper.make_node(schema.operator, names, outputs, **attributes), inputs, opset)


def loading_dtypes(schema: Schema, opset: int) -> list[dict[str, str]] | None:
    """Tries every combination of dtypes, and returns those that load.

    Each entry gives every type variable a list of dtypes, and any choice from those lists loads.
    The result is `None` if the operator cannot be tried: it has no input, or it never loads for
    another reason than a missing kernel, as when it needs a subgraph.
    """
    variables = [name for name in dict.fromkeys(schema.inputs) if len(schema.types[name]) > 1]
    fixed = {schema.inputs[index] for index in schema.required} - set(variables)
    choices = {variable: schema.dtypes(variable) for variable in [*variables, *fixed]}
    errors = {
        dtypes: load_error(probe_model(schema, opset, dict(zip(choices, dtypes, strict=True))))
        for dtypes in itertools.product(*choices.values())
    }
    rows = [
        tuple(frozenset([dtype]) for dtype in dtypes[: len(variables)])
        for dtypes, error in errors.items()
        if error is None
    ]
    reasons = [error for error in errors.values() if error and "complex" not in error]
    lacks_kernel = reasons and all(
        "NOT_IMPLEMENTED" in reason or "deprecated" in reason for reason in reasons
    )
    if not choices or not (rows or lacks_kernel):
        return None
    # Rows that differ in only one variable are merged, for each variable in turn.
    for index in reversed(range(len(variables))):
        merged: dict[tuple[Any, Any], frozenset[str]] = defaultdict(frozenset)
        for row in rows:
            merged[row[:index], row[index + 1 :]] |= row[index]
        rows = [(*before, dtypes, *after) for (before, after), dtypes in merged.items()]
    return [dict(zip(variables, map(dtype_list, row), strict=True)) for row in rows]


def rows_of(versions: list[Schema], last: int) -> Iterator[dict[str, Any]]:
    """Yields a row for each operator set at which the dtypes that load for an operator change."""
    ends = [schema.since for schema in versions[1:]] + [last + 1]
    previous = None
    for schema, end in zip(versions, ends, strict=True):
        opsets = range(max(schema.since, OLDEST), min(end, last + 1))
        for opset in opsets if schema.is_function else opsets[:1]:
            found = loading_dtypes(schema, opset)
            if found != previous:
                yield {"operator": schema.operator, "since": opset, "loads": found}
            previous = found


def all_rows(schemas: list[Schema], last: int) -> Iterator[dict[str, Any]]:
    for _, versions in itertools.groupby(schemas, lambda schema: schema.operator):
        yield from rows_of(list(versions), last)
