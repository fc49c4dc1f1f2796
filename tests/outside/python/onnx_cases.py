"""Generates the node cases of ONNX, and sends those that read as calls of standard ops."""

import warnings
from typing import Any

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase
from onnx_ops import CONVERTERS, Array, Converter, Node, Unmatched, need
from wire import Blob, send

DTYPES = {
    "bool": "bool",
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "float8_e4m3fn": "f8e4m3",
    "float8_e5m2": "f8e5m2",
}


# This case gives its expected values to four decimals, which is far coarser than f32.
TOO_COARSE = "test_averagepool_2d_ceil_last_window_starts_on_pad"


def dtype_name(dtype: np.dtype[Any]) -> str:
    need(dtype.name in DTYPES)
    return DTYPES[dtype.name]


def blob(array: Array) -> Blob:
    return Blob(dtype_name(array.dtype), array.shape, array.tobytes())


def as_array(value: object) -> Array:
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def attribute(proto: AttributeProto) -> object:
    value = helper.get_attribute_value(proto)
    if isinstance(value, TensorProto):
        return as_array(value)
    return value.decode() if isinstance(value, bytes) else value


def bare(value: object) -> object:
    return dtype_name(value) if isinstance(value, np.dtype) else value


def only_operator(case: TestCase) -> str | None:
    """The operator of a case that has one node. A function's expansion repeats its case."""
    nodes = case.model.graph.node if case.model else []
    return nodes[0].op_type if len(nodes) == 1 and "_expanded" not in case.name else None


def node_of(case: TestCase) -> Node:
    assert case.model
    assert case.data_sets
    [proto], [(inputs, outputs)] = case.model.graph.node, case.data_sets
    indices = [index for index, name in enumerate(proto.input) if name]
    return Node(
        dict(zip(indices, map(as_array, inputs), strict=True)),
        {attr.name: attribute(attr) for attr in proto.attribute},
        [as_array(output) for output in outputs],
    )


def send_case(case: TestCase, op: str, convert: Converter) -> None:
    need(case.name != TOO_COARSE)
    node = node_of(case)
    arguments = convert(node)
    operands = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    data = next((a for name, a in operands.items() if name != "condition"), node.outputs[0])
    call = {
        "op": op,
        "dtype": dtype_name(data.dtype),
        "operands": [{"name": name, "view": None} for name in operands],
        "attrs": {name: bare(v) for name, v in arguments.items() if name not in operands},
    }
    send({"name": case.name, "call": call}, [blob(a) for a in (*operands.values(), *node.outputs)])


def main() -> None:
    warnings.simplefilter("ignore")
    # The cases draw from NumPy's global generator.
    np.random.seed(0)  # noqa: NPY002
    cases = [(only_operator(case), case) for case in collect_testcases(None)]
    send([op for op, _, _ in CONVERTERS], [])
    for op, operator, convert in CONVERTERS:
        for case in (case for its_operator, case in cases if its_operator == operator):
            try:
                send_case(case, op, convert)
            except Unmatched:
                continue
    send(None, [])


if __name__ == "__main__":
    main()
