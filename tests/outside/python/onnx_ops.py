"""How the node cases of ONNX read as calls of standard ops.

A converter gives the call's operands and attributes, and may rearrange the node's expected outputs
to match. It raises `Unmatched` for a case that asks for something the standard op does not do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arguments = dict[str, object]


@dataclass
class Node:
    """One case of one operator. Its inputs go by position, without those that are left out."""

    inputs: dict[int, Array]
    attrs: dict[str, Any]
    outputs: list[Array]

    def axis(self, default: int) -> int:
        return int(self.attrs.get("axis", default)) % self.inputs[0].ndim

    def operands(self, *names: str) -> Arguments:
        """The inputs under these names. There must be no others."""
        need(max(self.inputs) < len(names))
        return {names[index]: array for index, array in self.inputs.items()}


class Unmatched(Exception):
    """The case has no counterpart among the standard ops."""


Converter = Callable[[Node], Arguments]


def need(condition: object) -> None:
    if not condition:
        raise Unmatched


def when(convert: Converter, **wanted: tuple[object, object]) -> Converter:
    """Takes only the cases in which each attribute, given as (value, default), has that value."""

    def limited(n: Node) -> Arguments:
        need(all(n.attrs.get(name, default) == value for name, (value, default) in wanted.items()))
        return convert(n)

    return limited


def unary(n: Node) -> Arguments:
    return n.operands("input")


def binary(n: Node) -> Arguments:
    need(len(n.inputs) == 2 and n.inputs[0].dtype == n.inputs[1].dtype)
    return n.operands("input", "other")


def shift(n: Node) -> Arguments:
    need(n.inputs[1].min() >= 0 and n.inputs[1].max() < 8 * n.inputs[1].itemsize)
    return binary(n)


def clip(n: Node) -> Arguments:
    need(len(n.inputs) == 3)
    return {"input": n.inputs[0], "min": float(n.inputs[1]), "max": float(n.inputs[2])}


def prelu(n: Node) -> Arguments:
    # ONNX matches the slopes with the last axes, which become the channels here.
    slopes = n.inputs[1].ravel()
    n.outputs = [n.outputs[0].reshape(-1, slopes.size)]
    return {"input": n.inputs[0].reshape(-1, slopes.size), "weight": slopes}


def over_axes(n: Node) -> Arguments:
    data = n.inputs[0]
    axes = [int(axis) % data.ndim for axis in n.inputs.get(1, ())]
    if not axes and not n.attrs.get("noop_with_empty_axes"):
        axes = list(range(data.ndim))
    return {"input": data, "axes": axes, "keepdim": bool(n.attrs.get("keepdims", 1))}


def extreme(n: Node) -> Arguments:
    need(n.inputs[0].size > 0)
    return over_axes(n)


def quantifier(n: Node) -> Arguments:
    need(n.inputs[0].dtype == np.bool_)
    return over_axes(n)


def product(n: Node) -> Arguments:
    need(len(n.inputs.get(1, ())) == 1)
    return over_axes(n) | {"axis": int(n.inputs[1][0]) % n.inputs[0].ndim}


def position(n: Node) -> Arguments:
    return unary(n) | {"axis": n.axis(0), "keepdim": bool(n.attrs.get("keepdims", 1))}


def scan(n: Node) -> Arguments:
    need(not n.attrs.get("exclusive") and not n.attrs.get("reverse"))
    return {"input": n.inputs[0], "axis": n.inputs[1].item() % n.inputs[0].ndim}


def topk(n: Node) -> Arguments:
    largest = bool(n.attrs.get("largest", 1))
    return {"input": n.inputs[0], "axis": n.axis(-1), "k": n.inputs[1].item(), "largest": largest}


def dot(n: Node) -> Arguments:
    need(n.inputs[0].ndim == n.inputs[1].ndim == 1)
    return binary(n)


def addmm(n: Node) -> Arguments:
    need(len(n.inputs) == 3 and n.inputs[0].ndim == 2)
    return {
        "input": n.inputs[2],
        "mat1": n.inputs[0].T if n.attrs.get("transA") else n.inputs[0],
        "mat2": n.inputs[1].T if n.attrs.get("transB") else n.inputs[1],
        "beta": n.attrs.get("beta", 1.0),
        "alpha": n.attrs.get("alpha", 1.0),
    }


def linear(n: Node) -> Arguments:
    need(set(n.attrs) <= {"transB"})
    if not n.attrs.get("transB"):
        n.inputs[1] = n.inputs[1].T
    if 2 in n.inputs:
        need(n.inputs[2].shape == (1, len(n.inputs[1])))
        n.inputs[2] = n.inputs[2][0]
    return n.operands("input", "weight", "bias")


def sliding(n: Node, axes: int) -> Arguments:
    need(n.inputs[0].ndim == axes + 2 and n.attrs.get("auto_pad", "NOTSET") in ("NOTSET", "VALID"))
    pads = n.attrs.get("pads", [0] * 2 * axes)
    need(pads[:axes] == pads[axes:])
    return {
        "stride": n.attrs.get("strides", [1] * axes),
        "padding": pads[:axes],
        "dilation": n.attrs.get("dilations", [1] * axes),
    }


def convolution(axes: int) -> Converter:
    def convert(n: Node) -> Arguments:
        need("output_shape" not in n.attrs)
        extra = n.attrs.get("output_padding", [0] * axes)
        attrs = {"groups": n.attrs.get("group", 1), "output_padding": extra}
        return n.operands("input", "weight", "bias") | sliding(n, axes) | attrs

    return convert


def pooling(axes: int) -> Converter:
    def convert(n: Node) -> Arguments:
        kernel = n.attrs["kernel_shape"]
        need(2 * max(n.attrs.get("pads", [0])) <= min(kernel))
        del n.outputs[1:]
        flags = {name: bool(n.attrs.get(name)) for name in ("ceil_mode", "count_include_pad")}
        return unary(n) | sliding(n, axes) | {"kernel": kernel} | flags

    return convert


def averaging(axes: int) -> Converter:
    return when(pooling(axes), dilations=([1] * axes, [1] * axes))


def resized(n: Node) -> Arguments:
    before, after = n.inputs[0].shape, n.outputs[0].shape
    need(len(before) == 4 and before[:2] == after[:2])
    return {"input": n.inputs[0], "size": list(after[2:])}


def bilinear(n: Node) -> Arguments:
    need(set(n.attrs) <= {"mode", "coordinate_transformation_mode"})
    corners = n.attrs.get("coordinate_transformation_mode", "half_pixel")
    need(corners in ("half_pixel", "align_corners"))
    # A scale counts by itself in ONNX, so it must be the ratio of the lengths.
    need(2 not in n.inputs or np.array_equal(n.inputs[2] * n.inputs[0].shape, n.outputs[0].shape))
    return resized(n) | {"align_corners": corners == "align_corners"}


def grid_sample(n: Node) -> Arguments:
    mode = n.attrs.get("mode", "linear")
    need(n.inputs[0].ndim == 4 and mode != "cubic")
    return n.operands("input", "grid") | {
        "mode": "bilinear" if mode == "linear" else mode,
        "padding_mode": n.attrs.get("padding_mode", "zeros"),
        "align_corners": bool(n.attrs.get("align_corners")),
    }


def norm(*operands: str) -> Converter:
    def convert(n: Node) -> Arguments:
        del n.outputs[1:]
        attrs = {"axis": n.axis(-1), "groups": n.attrs.get("num_groups", 1)}
        return n.operands("input", *operands) | attrs | {"eps": n.attrs.get("epsilon", 1e-5)}

    return convert


def batch_norm_train(n: Node) -> Arguments:
    del n.inputs[3], n.inputs[4]
    return norm("weight", "bias")(n)


def attention(n: Node) -> Arguments:
    query, key, mask = n.inputs[0], n.inputs[1], n.inputs.get(3)
    need(set(n.attrs) <= {"is_causal", "scale"} and query.ndim == 4)
    need(query.shape[1] == key.shape[1])
    need(mask is None or (mask.shape, mask.dtype) == ((query.shape[2], key.shape[2]), query.dtype))
    del n.outputs[1:]
    return n.operands("query", "key", "value", "mask") | {
        "scale": n.attrs.get("scale", query.shape[3] ** -0.5),
        "causal": bool(n.attrs.get("is_causal")),
    }


def rope(n: Node) -> Arguments:
    need(set(n.attrs) <= {"interleaved"})
    # Each batch entry has tables of its own in ONNX, so only the first is taken.
    rows = n.inputs[3][0] if 3 in n.inputs else 0
    n.outputs = [n.outputs[0][:1]]
    tables = {"cos": n.inputs[1][rows], "sin": n.inputs[2][rows]}
    return {"input": n.inputs[0][:1], **tables, "interleaved": bool(n.attrs.get("interleaved"))}


def classification(n: Node) -> Arguments:
    need("ignore_index" not in n.attrs)
    del n.outputs[1:]
    # Further axes join the batch.
    n.inputs[0] = np.moveaxis(n.inputs[0], 1, -1).reshape(-1, n.inputs[0].shape[1])
    n.inputs[1] = n.inputs[1].ravel()
    reduction = n.attrs.get("reduction", "mean")
    if reduction == "none":
        n.outputs = [n.outputs[0].ravel()]
    return n.operands("input", "target") | {"reduction": reduction}


def indexed(n: Node) -> Arguments:
    need(n.inputs[1].min() >= 0)
    return n.operands("input", "index", "source") | {"axis": n.axis(0)}


def index_select(n: Node) -> Arguments:
    need(n.inputs[1].ndim == 1)
    return indexed(n)


def embedding(n: Node) -> Arguments:
    need(n.axis(0) == 0 and n.inputs[1].min() >= 0)
    n.outputs = [n.outputs[0].reshape(*n.inputs[1].shape, -1)]
    return {"weight": n.inputs[0].reshape(len(n.inputs[0]), -1), "indices": n.inputs[1]}


def one_hot(n: Node) -> Arguments:
    labels, classes, (_, on) = n.inputs[0], int(n.inputs[1].item()), n.inputs[2]
    need(labels.min() >= 0 and labels.max() < classes)
    hot = np.moveaxis(n.outputs[0], n.attrs.get("axis", -1), -1) == on
    n.outputs = [hot.astype(labels.dtype)]
    return {"input": labels, "classes": classes}


def nonzero(n: Node) -> Arguments:
    n.outputs = [n.outputs[0].T]
    return unary(n)


def slice_(n: Node) -> Arguments:
    # The standard op cuts one axis, so the others must be left whole.
    data = n.inputs[0]
    need(len(n.inputs[1]) == 1)
    start, end, axis, step = (n.inputs[index].item() for index in range(1, 5))
    start, end, step = slice(start, end, step).indices(data.shape[axis])
    return {"input": data, "axis": axis % data.ndim, "start": start, "end": end, "step": step}


def permute(n: Node) -> Arguments:
    return unary(n) | {"axes": n.attrs.get("perm", list(range(n.inputs[0].ndim))[::-1])}


def reshaped(n: Node) -> Arguments:
    # The standard ops take no placeholders in a shape.
    return {"input": n.inputs[0], "shape": list(n.outputs[0].shape)}


def pad(n: Node) -> Arguments:
    data, widths = n.inputs[0], n.inputs[1].tolist()
    mode = n.attrs.get("mode", "constant")
    need(3 not in n.inputs and mode != "wrap" and min(widths) >= 0)
    return {
        "input": data,
        "before": widths[: data.ndim],
        "after": widths[data.ndim :],
        "mode": "replicate" if mode == "edge" else mode,
        "value": float(n.inputs.get(2, 0)),
    }


def triangle(n: Node) -> Arguments:
    return {"input": n.inputs[0], "diagonal": int(n.inputs.get(1, 0))}


def arange(n: Node) -> Arguments:
    return {name: float(n.inputs[index]) for index, name in enumerate(("start", "end", "step"))}


def full(n: Node) -> Arguments:
    return {"shape": n.inputs[0].tolist(), "value": float(n.attrs["value"].item())}


def alike(convert: Converter, operators: Sequence[str]) -> list[tuple[str, str, Converter]]:
    """Operators whose name is the standard op's, but for case."""
    return [(operator.lower(), operator, convert) for operator in operators]


UNARY = """Abs Neg Sign Reciprocal Sqrt Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh
    Tanh Asinh Acosh Atanh Erf Floor Ceil Round IsNaN Relu Mish Sigmoid HardSwish"""
BATCH_NORM = norm("weight", "bias", "running_mean", "running_var")

# The standard op, the ONNX operator, and the converter.
CONVERTERS: list[tuple[str, str, Converter]] = [
    *alike(unary, UNARY.split()),
    ("isinf", "IsInf", when(unary, detect_negative=(1, 1), detect_positive=(1, 1))),
    ("logical_not", "Not", unary),
    ("bitwise_not", "BitwiseNot", unary),
    ("clamp", "Clip", clip),
    ("hardtanh", "Clip", clip),
    (
        "leaky_relu",
        "LeakyRelu",
        lambda n: unary(n) | {"negative_slope": n.attrs.get("alpha", 0.01)},
    ),
    ("prelu", "PRelu", prelu),
    ("elu", "Elu", lambda n: unary(n) | {"alpha": n.attrs.get("alpha", 1.0)}),
    ("selu", "Selu", when(unary, alpha=(None, None), gamma=(None, None))),
    ("gelu", "Gelu", when(unary, approximate=("none", "none"))),
    ("gelu_tanh", "Gelu", when(unary, approximate=("tanh", "none"))),
    ("silu", "Swish", when(unary, alpha=(1, 1))),
    ("softplus", "Softplus", lambda n: unary(n) | {"beta": 1.0}),
    *alike(binary, ["Add", "Sub", "Mul", "Div", "Pow", "MatMul"]),
    ("remainder", "Mod", when(binary, fmod=(0, 0))),
    ("fmod", "Mod", when(binary, fmod=(1, 0))),
    ("maximum", "Max", binary),
    ("minimum", "Min", binary),
    ("eq", "Equal", binary),
    ("lt", "Less", binary),
    ("le", "LessOrEqual", binary),
    ("gt", "Greater", binary),
    ("ge", "GreaterOrEqual", binary),
    *((f"logical_{name.lower()}", name, binary) for name in ("And", "Or", "Xor")),
    *((f"bitwise_{name.lower()}", f"Bitwise{name}", binary) for name in ("And", "Or", "Xor")),
    ("shift_left", "BitShift", when(shift, direction=("LEFT", None))),
    ("shift_right", "BitShift", when(shift, direction=("RIGHT", None))),
    ("where", "Where", lambda n: n.operands("condition", "input", "other")),
    ("sum", "ReduceSum", over_axes),
    ("mean", "ReduceMean", over_axes),
    ("prod", "ReduceProd", product),
    ("amax", "ReduceMax", extreme),
    ("amin", "ReduceMin", extreme),
    ("any", "ReduceMax", quantifier),
    ("all", "ReduceMin", quantifier),
    *alike(position, ["ArgMax", "ArgMin"]),
    ("vector_norm", "ReduceL1", lambda n: over_axes(n) | {"ord": 1}),
    ("vector_norm", "ReduceL2", lambda n: over_axes(n) | {"ord": 2}),
    ("logsumexp", "ReduceLogSumExp", over_axes),
    *alike(scan, ["CumSum", "CumProd"]),
    ("softmax", "Softmax", lambda n: unary(n) | {"axis": n.axis(-1)}),
    ("log_softmax", "LogSoftmax", lambda n: unary(n) | {"axis": n.axis(-1)}),
    ("topk", "TopK", topk),
    ("dot", "MatMul", dot),
    ("linear", "Gemm", linear),
    ("addmm", "Gemm", addmm),
    ("conv2d", "Conv", convolution(2)),
    *((f"conv_transpose{axes}d", "ConvTranspose", convolution(axes)) for axes in (1, 2)),
    *((f"max_pool{axes}d", "MaxPool", pooling(axes)) for axes in (1, 2)),
    *((f"avg_pool{axes}d", "AveragePool", averaging(axes)) for axes in (1, 2)),
    ("adaptive_avg_pool2d", "GlobalAveragePool", resized),
    ("upsample_nearest2d", "Upsample", resized),
    ("upsample_bilinear2d", "Resize", when(bilinear, mode=("linear", "nearest"))),
    ("grid_sample", "GridSample", grid_sample),
    (
        "pixel_shuffle",
        "DepthToSpace",
        when(lambda n: unary(n) | {"factor": n.attrs["blocksize"]}, mode=("CRD", "DCR")),
    ),
    ("batch_norm", "BatchNormalization", when(BATCH_NORM, training_mode=(0, 0))),
    ("batch_norm_train", "BatchNormalization", when(batch_norm_train, training_mode=(1, 0))),
    ("instance_norm", "InstanceNormalization", norm("weight", "bias")),
    ("layer_norm", "LayerNormalization", norm("weight", "bias")),
    ("group_norm", "GroupNormalization", norm("weight", "bias")),
    ("rms_norm", "RMSNormalization", norm("weight")),
    ("scaled_dot_product_attention", "Attention", attention),
    ("rope", "RotaryEmbedding", rope),
    ("cross_entropy", "SoftmaxCrossEntropyLoss", classification),
    ("nll_loss", "NegativeLogLikelihoodLoss", classification),
    ("embedding", "Gather", embedding),
    ("index_select", "Gather", index_select),
    ("gather", "GatherElements", indexed),
    ("scatter", "ScatterElements", when(indexed, reduction=("none", "none"))),
    ("scatter_add", "ScatterElements", when(indexed, reduction=("add", "none"))),
    ("one_hot", "OneHot", one_hot),
    ("nonzero", "NonZero", nonzero),
    ("cast", "Cast", lambda n: unary(n) | {"to": n.outputs[0].dtype}),
    ("cat", "Concat", lambda n: n.operands("first", "second", "third") | {"axis": n.axis(0)}),
    ("slice", "Slice", slice_),
    ("permute", "Transpose", permute),
    *alike(reshaped, ["Reshape", "Expand"]),
    ("repeat", "Tile", lambda n: {"input": n.inputs[0], "repeats": n.inputs[1].tolist()}),
    ("pad", "Pad", pad),
    ("tril", "Trilu", when(triangle, upper=(0, 1))),
    ("triu", "Trilu", when(triangle, upper=(1, 1))),
    ("arange", "Range", arange),
    ("full", "ConstantOfShape", full),
]
