"""Converts models and runs them in ONNX Runtime: `convert.py CASES.json`.

For each case it prints a line of JSON with two errors: `converted` is that of the converted model,
and `fixed` that of the same model after the report's fixes. `null` means that the model ran.
"""

import ctypes
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16

ELEMENTS = {
    "f16": TensorProto.FLOAT16,
    "bf16": TensorProto.BFLOAT16,
    "f32": TensorProto.FLOAT,
    "f64": TensorProto.DOUBLE,
}


def retype(tensor: TensorProto, element: int) -> None:
    if tensor.data_type == TensorProto.FLOAT != element:
        with np.errstate(over="ignore"):
            values = numpy_helper.to_array(tensor).astype(helper.tensor_dtype_to_np_dtype(element))
        tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


def convert(model: ModelProto, element: int, keep: list[str], constants: bool) -> None:
    graph = model.graph
    for weight in graph.initializer:
        if not any(part in weight.name for part in keep):
            retype(weight, element)
    for declared in graph.input:
        if declared.type.tensor_type.elem_type == TensorProto.FLOAT:
            declared.type.tensor_type.elem_type = element
    for node in graph.node if constants else ():
        for attribute in node.attribute:
            retype(attribute.t, element)
            if (attribute.name, attribute.i) == ("to", TensorProto.FLOAT):
                attribute.i = element
    # The declared types are out of date now, and the runtime can infer them.
    del graph.value_info[:]
    for output in graph.output:
        output.ClearField("type")


def add_cast(model: ModelProto, source: str, target: str, dtype: str) -> None:
    model.graph.node.append(helper.make_node("Cast", [source], [target], to=ELEMENTS[dtype]))


def cast_input(model: ModelProto, node: NodeProto, index: int, dtype: str) -> None:
    name = f"cast.{len(model.graph.node)}"
    add_cast(model, node.input[index], name, dtype)
    node.input[index] = name


def cast_strays(model: ModelProto, nodes: dict[str, NodeProto], blocker: Any) -> None:
    for stray in blocker["strays"]:
        assert stray["tensor"] in blocker["fix"]["tensors"]
        for node in (nodes[named["name"]] for named in stray["nodes"]):
            for index in [at for at, name in enumerate(node.input) if name == stray["tensor"]]:
                cast_input(model, node, index, blocker["fix"]["to"])


def keep_op(model: ModelProto, nodes: dict[str, NodeProto], blocker: Any) -> None:
    for node in (nodes[named["name"]] for named in blocker["nodes"]):
        formal = onnx.defs.get_schema(node.op_type).inputs
        for index in range(len(node.input)):
            if formal[min(index, len(formal) - 1)].type_str != "tensor(int64)":
                cast_input(model, node, index, blocker["fix"]["dtype"])
        name = f"kept.{len(model.graph.node)}"
        add_cast(model, name, node.output[0], blocker["dtype"])
        node.output[0] = name


def apply_fixes(model: ModelProto, blockers: list[Any]) -> None:
    nodes = {node.name or node.output[0]: node for node in model.graph.node}
    for blocker in blockers:
        {"cast": cast_strays, "keep": keep_op}[blocker["fix"]["action"]](model, nodes, blocker)


def ones(declared: onnx.ValueInfoProto) -> Any:
    kind = declared.type.tensor_type
    shape = [axis.dim_value or 2 for axis in kind.shape.dim]
    values = np.ones(shape, helper.tensor_dtype_to_np_dtype(kind.elem_type))
    # The bytes are copied directly, because the runtime does not know NumPy's bf16.
    value = ort.OrtValue.ortvalue_from_shape_and_type(shape, kind.elem_type)
    ctypes.memmove(value.data_ptr(), values.ctypes.data, values.nbytes)
    return value


def error_of(model: ModelProto) -> str | None:
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    inputs = {declared.name: ones(declared) for declared in model.graph.input}
    try:
        session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        session.run_with_ort_values(None, inputs)
    except Exception as error:
        return str(error)
    return None


if __name__ == "__main__":
    for case in json.loads(Path(sys.argv[1]).read_text()):
        report = case["report"]
        model = onnx.load(report["model"])
        if report["dtype"] == "f16":
            model = convert_float_to_float16(model)
        elif report["dtype"]:
            convert(model, ELEMENTS[report["dtype"]], case["keep"], case["constants"])
        converted = fixed = error_of(model)
        if case["apply_fixes"] and report["blockers"]:
            apply_fixes(model, report["blockers"])
            fixed = error_of(model)
        print(json.dumps({"converted": converted, "fixed": fixed}))
