"""Writes the tests' models: `models.py NAME FILE [NAME FILE]...`.

A name that starts with `<` is a whole model, in ONNX's text syntax.
"""

import shutil
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, parser

# The exit status if a model cannot be downloaded.
UNAVAILABLE = 77


def minilm(path: str) -> None:
    from huggingface_hub import hf_hub_download

    try:
        cached = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except Exception as error:
        print(f"Xenova/all-MiniLM-L6-v2 cannot be downloaded: {error}", file=sys.stderr)
        sys.exit(UNAVAILABLE)
    shutil.copyfile(cached, path)


def dlrm(path: str) -> None:
    """A recommendation model: three pooled embedding tables, one of width 1, and two layers."""
    widths = {"users": 8, "items": 8, "bias": 1}
    shapes = {f"emb.{name}.weight": (50, width) for name, width in widths.items()}
    shapes |= {"bottom.weight": (8, 13), "top.weight": (1, 8 + sum(widths.values()))}
    random = np.random.default_rng(0)
    weights = [
        numpy_helper.from_array(random.standard_normal(shape, np.float32), name)
        for name, shape in shapes.items()
    ]
    weights.append(numpy_helper.from_array(np.array([1]), "members"))
    inputs = [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["batch", 13])]
    nodes = [helper.make_node("Gemm", ["features", "bottom.weight"], ["dense"], "bottom", transB=1)]
    for name in widths:
        inputs.append(helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", 3]))
        table, rows, bag = f"emb.{name}.weight", f"{name}.rows", f"{name}.bag"
        nodes += [
            helper.make_node("Gather", [table, name], [rows], f"{name}.lookup"),
            helper.make_node("ReduceSum", [rows, "members"], [bag], f"{name}.pool", keepdims=0),
        ]
    joined = ["dense", *(f"{name}.bag" for name in widths)]
    nodes += [
        helper.make_node("Concat", joined, ["joined"], "interaction", axis=1),
        helper.make_node("Gemm", ["joined", "top.weight"], ["score"], "top", transB=1),
    ]
    score = helper.make_tensor_value_info("score", TensorProto.FLOAT, ["batch", 1])
    graph = helper.make_graph(nodes, "dlrm", inputs, [score], weights)
    opsets = [helper.make_opsetid("", 21)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)


def quantized(name: str, path: str) -> None:
    """Two layers, quantized by the runtime's own tools. `name` ends in the tool."""
    from onnxruntime import quantization as tools  # type: ignore[import-untyped]
    from onnxruntime.quantization import matmul_nbits_quantizer  # type: ignore[import-untyped]

    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        layers (float[2, 64] x) => (float[2, 64] y)
        { h = MatMul(x, first) r = Relu(h) y = MatMul(r, second) }""")
    random = np.random.default_rng(0)
    for weight in ("first", "second"):
        values = random.standard_normal((64, 64), np.float32)
        model.graph.initializer.append(numpy_helper.from_array(values, weight))
    batches = iter([{"x": random.standard_normal((2, 64), np.float32)}])
    match name.removeprefix("quantized-"):
        case "dynamic":
            tools.quantize_dynamic(model, path)
        case "static":
            reader = SimpleNamespace(get_next=lambda: next(batches, None))
            tools.quantize_static(model, path, reader, per_channel=True)
        case _:
            quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(model, block_size=32)
            quantizer.process()
            onnx.save(quantizer.model.model, path)


def cnn() -> tuple[Any, tuple[int, ...]]:
    from torch import nn

    # Exporters fold a norm that follows a convolution into it, so one stands after a pool.
    layers = [nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)]
    layers += [nn.BatchNorm2d(8), nn.Conv2d(8, 8, 3), nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(1)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(8, 4)), (2, 3, 16, 16)


def transformer() -> tuple[Any, tuple[int, ...]]:
    from torch import nn

    return nn.Sequential(nn.TransformerEncoderLayer(16, 4, 32, batch_first=True)), (2, 5, 16)


def export(name: str, path: str) -> None:
    """Exports from PyTorch. `name` is NETWORK-EXPORTER, as in `cnn-dynamo` or `cnn-script`."""
    import torch

    network, exporter = name.split("-")
    module, shape = {"cnn": cnn, "transformer": transformer}[network]()
    # The fused encoder layer has no ONNX form.
    torch.backends.mha.set_fastpath_enabled(False)
    example = (torch.randn(shape),)
    is_dynamo = exporter == "dynamo"
    torch.onnx.export(module.eval(), example, path, dynamo=is_dynamo, external_data=False)


if __name__ == "__main__":
    for name, path in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        if name.startswith("<"):
            onnx.save(parser.parse_model(name), path)
        elif name in ("minilm", "dlrm"):
            {"minilm": minilm, "dlrm": dlrm}[name](path)
        elif name.startswith("quantized"):
            quantized(name, path)
        else:
            export(name, path)
