"""Describes calls of PyTorch's operators as calls of standard ops."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from .._torch import NAMES
from .origins import weight_name


@dataclass
class StandardCall:
    op: str
    operands: dict[str, Tensor | None]
    attrs: dict[str, Any] = field(default_factory=dict)
    results: int = 1
    """So many of the call's first results are the op's."""
    is_same: bool = True
    """Whether the op gives the same values. If not, it still tells which kernel is needed."""

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in self.operands.items() if tensor is not None}

    def describe(self) -> dict[str, Any]:
        operands = [
            {
                "name": name,
                "weight": weight_name(t),
                "dtype": NAMES[t.dtype],
                "shape": t.shape,
                "strides": t.stride(),
            }
            for name, t in self.tensors.items()
        ]
        return {"op": self.op, "operands": operands, "attrs": self.attrs}


def as_standard(
    name: str, args: Sequence[Any], kwargs: dict[str, Any], result: Tensor
) -> list[StandardCall]:
    """The standard ops that describe a call, the closest first."""
    if name not in _TABLE:
        return []
    ignored = ("out", "layout", "device", "pin_memory", "memory_format", "non_blocking", "dtype")
    given = {key: value for key, value in kwargs.items() if key not in ignored}
    if name in _NEED_THE_RESULT:
        args, given = (result, *args), given
    elif kwargs.get("dtype") not in (None, getattr(args[0], "dtype", None)):
        return []
    try:
        found = _TABLE[name](*args, **given)
    except (TypeError, AttributeError, ValueError):
        # It is another overload, or has a number where the op has a tensor.
        return []
    calls = [found] if isinstance(found, StandardCall) else found or []
    return [call for call in calls if all(isinstance(t, Tensor) for t in call.tensors.values())]


def _real(value: float) -> float:
    """JSON has no infinity, and the greatest f64 becomes one in every other dtype."""
    if isinstance(value, Tensor) or math.isnan(value):
        raise TypeError
    return max(-sys.float_info.max, min(float(value), sys.float_info.max))


def _axis(axis: int, tensor: Tensor) -> int:
    return axis % max(tensor.dim(), 1)


def _axes(axes: Sequence[int] | int | None, tensor: Tensor) -> list[int]:
    listed = [axes] if isinstance(axes, int) else axes or range(tensor.dim())
    return sorted(_axis(axis, tensor) for axis in listed)


def _each(values: Sequence[int] | int, count: int) -> list[int]:
    listed = [values] if isinstance(values, int) else list(values)
    return listed * count if len(listed) == 1 else listed


def _unary(op: str, **defaults: float) -> Callable[..., Any]:
    """Further arguments are the op's float attributes, in order."""

    def describe(x: Tensor, *values: float) -> StandardCall:
        if len(values) > len(defaults) or (defaults and not x.is_floating_point()):
            raise TypeError
        attrs = defaults | {
            key: v for key, v in zip(defaults, values, strict=False) if v is not None
        }
        return StandardCall(op, {"input": x}, {key: _real(value) for key, value in attrs.items()})

    return describe


def _binary(op: str) -> Callable[..., Any]:
    def describe(x: Tensor, y: Any, alpha: float = 1, rounding_mode: str | None = None) -> Any:
        name = {None: op, "floor": "floor_divide"}.get(rounding_mode)
        if isinstance(y, Tensor) and name:
            # A tensor without axes does not promote the other.
            is_same = alpha == 1 and (x.dtype == y.dtype or (x.dim() > 0 and y.dim() > 0))
            y = y if is_same or y.dim() else y.to(x.dtype)
            return StandardCall(name, {"input": x, "other": y}, is_same=is_same)
        if name in ("add", "sub", "mul", "div", "pow") and x.is_floating_point():
            value = _real(-y * alpha if name == "sub" else y * alpha)
            return StandardCall(
                f"{name.replace('sub', 'add')}_scalar", {"input": x}, {"value": value}
            )
        other = torch.tensor(y * alpha, dtype=torch.float64).to(x.device, x.dtype)
        is_same = torch.result_type(x, y) == x.dtype and other.item() == y * alpha
        return name and StandardCall(name, {"input": x, "other": other}, is_same=is_same)

    return describe


def _reduction(op: str) -> Callable[..., Any]:
    def describe(x: Tensor, axes: Any = None, keepdim: bool = False, **attrs: Any) -> StandardCall:
        keepdim = attrs.pop("keepdim", keepdim)
        if op in ("var", "std"):
            correction = attrs.pop("correction", None)
            attrs["correction"] = _whole(1 if correction is None else correction)
        return StandardCall(op, {"input": x}, {"axes": _axes(axes, x), "keepdim": keepdim, **attrs})

    return describe


def _whole(number: float) -> int:
    if not float(number).is_integer() or number < 0:
        raise ValueError
    return int(number)


def _along(op: str, x: Tensor, axis: int | None, results: int = 1, **attrs: Any) -> StandardCall:
    if axis is None:
        x, axis, attrs = x.flatten(), 0, {**attrs, "keepdim": False}
    return StandardCall(op, {"input": x}, {"axis": _axis(axis, x), **attrs}, results)


def _extreme(op: str) -> Callable[..., Any]:
    """With an axis, these give indices too, which the standard op lacks."""

    def describe(x: Tensor, axis: int | None = None, keepdim: bool = False) -> StandardCall:
        attrs = {"axes": _axes(axis, x), "keepdim": keepdim}
        return StandardCall(op, {"input": x}, attrs, is_same=axis is None)

    return describe


def _clamp(x: Tensor, low: Any = None, high: Any = None) -> StandardCall:
    """The standard op's limits are numbers."""
    is_same = x.is_floating_point() and not any(isinstance(end, Tensor) for end in (low, high))
    ends = zip(("min", "max"), (low, high), (-math.inf, math.inf), strict=True)
    attrs = {name: _real(end if is_same and end is not None else none) for name, end, none in ends}
    return StandardCall("clamp", {"input": x}, attrs, is_same=is_same)


def _mm(x: Tensor, y: Tensor) -> list[StandardCall]:
    calls = [StandardCall("matmul", {"input": x, "other": y})]
    if y.dim() == 2:
        linear = StandardCall("linear", {"input": x, "weight": y.t()})
        calls.insert(0 if weight_name(y) and y.t().is_contiguous() else 1, linear)
    return calls


def _addmm(bias: Tensor, x: Tensor, y: Tensor, beta: float = 1, alpha: float = 1) -> Any:
    attrs = {"beta": _real(beta), "alpha": _real(alpha)}
    calls = [StandardCall("addmm", {"input": bias, "mat1": x, "mat2": y}, attrs, is_same=beta != 0)]
    if (beta, alpha, bias.shape) == (1, 1, y.shape[1:]):
        linear = StandardCall("linear", {"input": x, "weight": y.t(), "bias": bias})
        calls.insert(0 if y.t().is_contiguous() else 1, linear)
    return [*calls, StandardCall("matmul", {"input": x, "other": y}, is_same=False)]


def _convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Any:
    stride, padding, dilation, is_transposed, output_padding, groups = settings
    rank = weight.dim() - 2
    lists = {"stride": stride, "padding": padding, "dilation": dilation}
    lists |= {"output_padding": output_padding} if is_transposed else {}
    attrs = {**{name: _each(values, rank) for name, values in lists.items()}, "groups": groups}
    op = f"conv_transpose{rank}d" if is_transposed else f"conv{rank}d"
    operands = {"input": x, "weight": weight, "bias": bias}
    return op != "conv_transpose3d" and StandardCall(op, operands, attrs)


def _pool(op: str, x: Tensor, kernel: Any, stride: Any, padding: Any, **attrs: Any) -> StandardCall:
    lists = {"kernel": kernel, "stride": stride or kernel, "padding": padding}
    return StandardCall(op, {"input": x}, {**{k: _each(v, 2) for k, v in lists.items()}, **attrs})


def _max_pool(
    x: Tensor,
    kernel: Any,
    stride: Any = (),
    padding: Any = 0,
    dilation: Any = 1,
    ceil: bool = False,
) -> StandardCall:
    return _pool(
        "max_pool2d", x, kernel, stride, padding, ceil_mode=ceil, dilation=_each(dilation, 2)
    )


def _batch_norm(x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, *settings: Any) -> Any:
    is_training, _, eps = settings
    statistics = {} if is_training else {"running_mean": mean, "running_var": var}
    operands = {"input": x, **statistics, "weight": weight, "bias": bias}
    return StandardCall("batch_norm_train" if is_training else "batch_norm", operands, {"eps": eps})


def _attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Any, causal: bool, scale: Any
) -> StandardCall:
    """The standard op's mask is one matrix."""
    is_same = mask is None or mask.numel() == q.shape[-2] * k.shape[-2] == math.prod(
        mask.shape[-2:]
    )
    matrix = None if mask is None else mask[(0,) * (mask.dim() - 2)]
    attrs = {"scale": q.shape[-1] ** -0.5 if scale is None else scale, "causal": causal}
    operands = {"query": q, "key": k, "value": v, "mask": matrix}
    # PyTorch gives zeros, and not NaN, for a query that sees no key.
    is_same = is_same and (matrix is None or not matrix.isneginf().all(-1).any())
    return StandardCall("scaled_dot_product_attention", operands, attrs, is_same=is_same)


def _loss(
    op: str, x: Tensor, target: Tensor, reduction: int, is_same: bool = True, **attrs: Any
) -> Any:
    attrs = {"reduction": ("none", "mean", "sum")[reduction], **attrs}
    return StandardCall(op, {"input": x, "target": target}, attrs, is_same=is_same)


def _indexed(op: str) -> Callable[..., Any]:
    def describe(x: Tensor, axis: int, index: Tensor, source: Tensor | None = None) -> StandardCall:
        operands = {"input": x, "index": index, "source": source}
        # Of several values for one place, PyTorch may keep any.
        return StandardCall(op, operands, {"axis": _axis(axis, x)}, is_same=op != "scatter")

    return describe


def _cat(tensors: Sequence[Tensor], axis: int = 0) -> Any:
    # PyTorch ignores an empty vector, whatever the other shapes are.
    parts = [tensor for tensor in tensors if tensor.shape != (0,)] or list(tensors)
    operands: Any = dict(
        zip(("first", "second", "third"), parts * 2 if len(parts) == 1 else parts, strict=False)
    )
    return StandardCall(
        "cat", operands, {"axis": _axis(axis, parts[0])}, is_same=len(parts) in (2, 3)
    )


def _pad(x: Tensor, widths: Sequence[int], value: float = 0.0) -> StandardCall:
    widths = [*map(_whole, widths), *[0] * (2 * x.dim() - len(widths))]
    attrs = {
        "mode": "constant",
        "value": _real(value),
        "before": widths[-2::-2],
        "after": widths[::-2],
    }
    return StandardCall("pad", {"input": x}, attrs)


def _copy(result: Tensor, x: Tensor) -> StandardCall:
    x = x.expand(result.shape)
    if x.dtype == result.dtype:
        return StandardCall("reshape", {"input": x}, {"shape": list(x.shape)})
    return StandardCall("cast", {"input": x}, {"to": NAMES[result.dtype]})


def _full(result: Tensor, value: float) -> StandardCall:
    attrs = {"shape": list(result.shape), "value": _real(value), "to": NAMES[result.dtype]}
    return StandardCall("full", {}, attrs, is_same=result.is_floating_point() or value in (0, 1))


def _arange(result: Tensor, *numbers: float) -> StandardCall:
    start, end, step = (0, *numbers, 1) if len(numbers) == 1 else (*numbers, 1)[:3]
    attrs = {
        "start": _real(start),
        "end": _real(end),
        "step": _real(step),
        "to": NAMES[result.dtype],
    }
    return StandardCall("arange", {}, attrs, is_same=all(type(number) is int for number in numbers))


_UNARY = """abs neg sign reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin
    acos atan sinh cosh tanh asinh acosh atanh erf erfc erfinv lgamma floor ceil round trunc isnan
    isinf logical_not bitwise_not relu silu mish sigmoid hardsigmoid hardswish"""
_BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor"""
_REDUCTIONS = "sum mean amax amin all any var std logsumexp"
_INDEXED = "gather index_select index_add scatter scatter_add"
_NEED_THE_RESULT: dict[str, Callable[..., Any]] = {
    "_to_copy": _copy,
    "clone": _copy,
    "copy": lambda result, _, x, non_blocking=False: _copy(result, x),
    "arange": _arange,
    "scalar_tensor": _full,
    **dict.fromkeys(
        ["zeros", "zeros_like", "new_zeros", "zero"], lambda result, *_: _full(result, 0)
    ),
    **dict.fromkeys(["ones", "ones_like", "new_ones"], lambda result, *_: _full(result, 1)),
    **dict.fromkeys(
        ["full", "full_like", "new_full", "fill"], lambda result, *args: _full(result, args[-1])
    ),
}
_TABLE: dict[str, Callable[..., Any]] = {
    **_NEED_THE_RESULT,
    **{name: _unary(name) for name in _UNARY.split()},
    **{name: _binary(name) for name in _BINARY.split()},
    **{name: _reduction(name) for name in _REDUCTIONS.split()},
    **{name: _indexed(name) for name in _INDEXED.split()},
    **dict.fromkeys(["mm", "bmm", "mv"], _mm),
    "rsub": lambda x, y, alpha=1: StandardCall(
        "sub", {"input": torch.as_tensor(y).to(x), "other": x}, is_same=False
    ),
    "clamp": _clamp,
    "clamp_min": _clamp,
    "clamp_max": lambda x, high: _clamp(x, None, high),
    "hardtanh": _unary("hardtanh", min=-1.0, max=1.0),
    "leaky_relu": _unary("leaky_relu", negative_slope=0.01),
    "elu": _unary("elu", alpha=1.0),
    "softplus": _unary("softplus", beta=1.0),
    "log_sigmoid_forward": _unary("log_sigmoid"),
    "gelu": lambda x, approximate="none": _unary("gelu" if approximate == "none" else "gelu_tanh")(
        x
    ),
    "glu": lambda x, axis=-1: _along("glu", x, axis),
    "where": lambda condition, x, y: StandardCall(
        "where", {"condition": condition, "input": x, "other": y}
    ),
    "max": _extreme("amax"),
    "min": _extreme("amin"),
    "argmax": lambda x, axis=None, keepdim=False: _along("argmax", x, axis, keepdim=keepdim),
    "argmin": lambda x, axis=None, keepdim=False: _along("argmin", x, axis, keepdim=keepdim),
    "prod": lambda x, axis=None, keepdim=False: _along("prod", x, axis, keepdim=keepdim),
    "linalg_vector_norm": lambda x, ord=2, axes=None, keepdim=False: (
        ord in (1, 2) and _reduction("vector_norm")(x, axes, keepdim, ord=int(ord))
    ),
    "cumsum": lambda x, axis: _along("cumsum", x, axis),
    "cumprod": lambda x, axis: _along("cumprod", x, axis),
    "_softmax": lambda x, axis, _: _along("softmax", x, axis),
    "_safe_softmax": lambda x, axis: StandardCall(
        "softmax", {"input": x}, {"axis": _axis(axis, x)}, is_same=False
    ),
    "_log_softmax": lambda x, axis, _: _along("log_softmax", x, axis),
    "sort": lambda x, axis=-1, descending=False: _along("sort", x, axis, 2, descending=descending),
    "topk": lambda x, k, axis=-1, largest=True: _along("topk", x, axis, 2, k=k, largest=largest),
    "dot": lambda x, y: StandardCall("dot", {"input": x, "other": y}),
    "addmm": _addmm,
    "baddbmm": lambda _, x, y, **factors: StandardCall(
        "matmul", {"input": x, "other": y}, is_same=False
    ),
    "convolution": _convolution,
    "max_pool2d_with_indices": _max_pool,
    "avg_pool2d": lambda x, kernel, stride=(), padding=0, ceil_mode=False, with_pad=True: _pool(
        "avg_pool2d", x, kernel, stride, padding, ceil_mode=ceil_mode, count_include_pad=with_pad
    ),
    "_adaptive_avg_pool2d": lambda x, size: StandardCall(
        "adaptive_avg_pool2d", {"input": x}, {"size": size}
    ),
    "upsample_nearest2d": lambda x, size, *scales: StandardCall(
        "upsample_nearest2d", {"input": x}, {"size": size}, is_same=not any(scales)
    ),
    "upsample_bilinear2d": lambda x, size, corners, *scales: StandardCall(
        "upsample_bilinear2d",
        {"input": x},
        {"size": size, "align_corners": corners},
        is_same=not any(scales),
    ),
    "pixel_shuffle": lambda x, factor: StandardCall(
        "pixel_shuffle", {"input": x}, {"factor": factor}
    ),
    **dict.fromkeys(["native_batch_norm", "cudnn_batch_norm", "miopen_batch_norm"], _batch_norm),
    "native_layer_norm": lambda x, shape, weight, bias, eps: StandardCall(
        "layer_norm",
        {"input": x, "weight": weight, "bias": bias},
        {"eps": eps, "axis": x.dim() - len(shape)},
    ),
    "_fused_rms_norm": lambda x, shape, weight, eps: StandardCall(
        "rms_norm",
        {"input": x, "weight": weight},
        {"eps": _real(eps), "axis": x.dim() - len(shape)},
    ),
    "native_group_norm": lambda x, weight, bias, _n, _c, _size, groups, eps: StandardCall(
        "group_norm", {"input": x, "weight": weight, "bias": bias}, {"eps": eps, "groups": groups}
    ),
    "_scaled_dot_product_flash_attention_for_cpu": lambda q, k, v, _=0.0, causal=False, **rest: (
        _attention(q, k, v, rest.get("attn_mask"), causal, rest.get("scale"))
    ),
    "_scaled_dot_product_flash_attention": lambda q, k, v, _=0.0, causal=False, scale=None: (
        _attention(q, k, v, None, causal, scale)
    ),
    **dict.fromkeys(
        ["_scaled_dot_product_efficient_attention", "_scaled_dot_product_cudnn_attention"],
        lambda q, k, v, mask, _sums, _=0.0, causal=False, scale=None: _attention(
            q, k, v, mask, causal, scale
        ),
    ),
    "nll_loss_forward": lambda x, target, weight, reduction, ignored: _loss(
        "nll_loss", x, target, reduction, weight is None and not (target == ignored).any()
    ),
    "mse_loss": lambda x, target, reduction=1: _loss("mse_loss", x, target, reduction),
    "huber_loss": lambda x, target, reduction=1, delta=1.0: _loss(
        "huber_loss", x, target, reduction, delta=delta
    ),
    "embedding": lambda weight, indices, *_: StandardCall(
        "embedding", {"weight": weight, "indices": indices}
    ),
    **dict.fromkeys(
        ["_embedding_bag", "_embedding_bag_forward_only"],
        lambda weight, indices, _offsets, _scales=False, mode=0, *_: StandardCall(
            "embedding_bag",
            {"weight": weight, "indices": indices.view(1, -1)},
            {"mode": ("sum", "mean", "max")[mode]},
            is_same=False,
        ),
    ),
    "masked_fill": lambda x, mask, value: StandardCall(
        "masked_fill",
        {"input": x, "mask": mask},
        {"value": _real(float(value))},
        is_same=x.is_floating_point(),
    ),
    "cat": _cat,
    "stack": lambda tensors, axis=0: _cat([tensor.unsqueeze(axis) for tensor in tensors], axis),
    "constant_pad_nd": _pad,
    "flip": lambda x, axes: axes and StandardCall("flip", {"input": x}, {"axes": _axes(axes, x)}),
    "repeat": lambda x, repeats: StandardCall("repeat", {"input": x}, {"repeats": repeats}),
    "tril": lambda x, diagonal=0: StandardCall("tril", {"input": x}, {"diagonal": diagonal}),
    "triu": lambda x, diagonal=0: StandardCall("triu", {"input": x}, {"diagonal": diagonal}),
    "nonzero": lambda x: StandardCall("nonzero", {"input": x}),
}


def with_used_rows(call: StandardCall) -> StandardCall:
    """A lookup reads few rows of a large table, so only those are sent to the judge."""
    if call.op != "embedding":
        return call
    rows, indices = torch.unique(call.tensors["indices"], return_inverse=True)
    return StandardCall(call.op, {"weight": call.tensors["weight"][rows], "indices": indices})
