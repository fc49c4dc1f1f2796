"""Each standard op as a call of PyTorch's own. Operands and attributes go by opinfo's names."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class Arguments:
    """The operands and attributes of a call. It notes those that no kernel has asked for."""

    def __init__(self, values: dict[str, object], dtype: torch.dtype) -> None:
        self.values = values
        self.dtype = dtype
        self.unread = set(values)

    def __getattr__(self, name: str) -> Any:
        self.unread.discard(name)
        return self.values.get(name) if name in OPTIONAL_OPERANDS else self.values[name]


Kernel = Callable[[Arguments], Tensor | Sequence[Tensor]]

OPTIONAL_OPERANDS = ("weight", "bias", "mask", "third")


def by_name(module: object, names: str, *arguments: str) -> dict[str, Kernel]:
    """The module's functions of these names, each called with these arguments in order."""

    def kernel(function: Callable[..., Any]) -> Kernel:
        return lambda a: function(*(getattr(a, name) for name in arguments))

    return {name: kernel(getattr(module, name)) for name in names.split()}


def loss(function: Callable[..., Tensor]) -> Kernel:
    return lambda a: function(a.input, a.target, reduction=a.reduction)


def spread(function: Callable[..., Tensor]) -> Kernel:
    return lambda a: function(a.input, a.axes, correction=a.correction, keepdim=a.keepdim)


def parts(a: Arguments) -> list[Tensor]:
    return [part for part in (a.first, a.second, a.third) if part is not None]


def pad(a: Arguments) -> Tensor:
    pairs = list(zip(a.before, a.after, strict=True))
    if a.mode != "constant":
        # These modes pad the axes after the batch and the channels only.
        assert pairs[:2] == [(0, 0)] * 2
        pairs = pairs[2:]
    widths = [width for pair in reversed(pairs) for width in pair]
    return F.pad(a.input, widths, a.mode, a.value)


def rope_by_complex_product(a: Arguments) -> Tensor:
    """PyTorch's own op has no gradient, so pairs are turned as complex numbers."""
    pairs, axis = ((-1, 2), -1) if a.interleaved else ((2, -1), -2)
    turned = torch.complex(*a.input.unflatten(-1, pairs).unbind(axis)) * torch.complex(a.cos, a.sin)
    return torch.stack([turned.real, turned.imag], axis).flatten(-2)


def rope(a: Arguments) -> Tensor:
    if a.input.requires_grad:
        return rope_by_complex_product(a)
    # The op wants a table for each batch entry.
    cos, sin = (table.expand(a.input.shape[0], -1, -1) for table in (a.cos, a.sin))
    return torch.onnx.ops.rotary_embedding(a.input, cos, sin, interleaved=a.interleaved)


UNARY = """abs neg sign reciprocal square sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan
    asin acos atan sinh cosh tanh asinh acosh atanh erf erfc erfinv lgamma floor ceil round trunc
    isnan isinf isfinite logical_not bitwise_not relu sigmoid nonzero"""
BINARY = """add sub mul div floor_divide remainder fmod pow atan2 hypot maximum minimum copysign
    logaddexp eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and bitwise_or
    bitwise_xor dot matmul outer"""
CONVOLVED = ("input", "weight", "bias", "stride", "padding")
POOLED = ("input", "kernel", "stride", "padding")

KERNELS: dict[str, Kernel] = {
    **by_name(torch, UNARY, "input"),
    **by_name(torch, "nan_to_num", "input", "nan", "posinf", "neginf"),
    **by_name(torch, "clamp", "input", "min", "max"),
    **by_name(F, "selu gelu silu mish hardsigmoid hardswish", "input"),
    **by_name(F, "leaky_relu", "input", "negative_slope"),
    **by_name(F, "prelu", "input", "weight"),
    **by_name(F, "elu", "input", "alpha"),
    **by_name(F, "softplus", "input", "beta"),
    **by_name(F, "hardtanh", "input", "min", "max"),
    **by_name(F, "glu", "input", "axis"),
    "gelu_tanh": lambda a: F.gelu(a.input, approximate="tanh"),
    "log_sigmoid": lambda a: F.logsigmoid(a.input),
    **by_name(torch, BINARY, "input", "other"),
    "shift_left": lambda a: a.input << a.other,
    "shift_right": lambda a: a.input >> a.other,
    **by_name(torch, "where", "condition", "input", "other"),
    **by_name(torch, "lerp", "input", "end", "weight"),
    "add_scalar": lambda a: torch.add(a.input, a.value),
    "mul_scalar": lambda a: torch.mul(a.input, a.value),
    "div_scalar": lambda a: torch.div(a.input, a.value),
    "pow_scalar": lambda a: torch.pow(a.input, a.value),
    **by_name(torch, "sum mean amax amin all any logsumexp", "input", "axes", "keepdim"),
    **by_name(torch, "prod argmax argmin", "input", "axis", "keepdim"),
    "var": spread(torch.var),
    "std": spread(torch.std),
    **by_name(torch.linalg, "vector_norm", "input", "ord", "axes", "keepdim"),
    **by_name(torch, "cumsum cumprod cummax softmax log_softmax", "input", "axis"),
    **by_name(torch, "sort argsort", "input", "axis", "descending"),
    **by_name(torch, "topk", "input", "k", "axis", "largest"),
    **by_name(F, "linear", "input", "weight", "bias"),
    "addmm": lambda a: torch.addmm(a.input, a.mat1, a.mat2, beta=a.beta, alpha=a.alpha),
    **by_name(F, "conv1d conv2d conv3d", *CONVOLVED, "dilation", "groups"),
    **by_name(
        F, "conv_transpose1d conv_transpose2d", *CONVOLVED, "output_padding", "groups", "dilation"
    ),
    **by_name(F, "max_pool1d max_pool2d", *POOLED, "dilation", "ceil_mode"),
    **by_name(F, "avg_pool1d avg_pool2d", *POOLED, "ceil_mode", "count_include_pad"),
    **by_name(F, "adaptive_avg_pool2d", "input", "size"),
    "upsample_nearest2d": lambda a: F.interpolate(a.input, a.size, mode="nearest"),
    "upsample_bilinear2d": lambda a: F.interpolate(
        a.input, a.size, mode="bilinear", align_corners=a.align_corners
    ),
    **by_name(F, "grid_sample", "input", "grid", "mode", "padding_mode", "align_corners"),
    **by_name(F, "pixel_shuffle", "input", "factor"),
    "batch_norm": lambda a: F.batch_norm(
        a.input, a.running_mean, a.running_var, a.weight, a.bias, eps=a.eps
    ),
    "batch_norm_train": lambda a: F.batch_norm(
        a.input, None, None, a.weight, a.bias, training=True, eps=a.eps
    ),
    "instance_norm": lambda a: F.instance_norm(a.input, weight=a.weight, bias=a.bias, eps=a.eps),
    "layer_norm": lambda a: F.layer_norm(a.input, a.input.shape[a.axis :], a.weight, a.bias, a.eps),
    **by_name(F, "group_norm", "input", "groups", "weight", "bias", "eps"),
    "rms_norm": lambda a: F.rms_norm(a.input, a.input.shape[a.axis :], a.weight, a.eps),
    "scaled_dot_product_attention": lambda a: F.scaled_dot_product_attention(
        a.query, a.key, a.value, a.mask, is_causal=a.causal, scale=a.scale
    ),
    "rope": rope,
    "cross_entropy": loss(F.cross_entropy),
    "nll_loss": loss(F.nll_loss),
    "mse_loss": loss(F.mse_loss),
    "l1_loss": loss(F.l1_loss),
    **by_name(F, "huber_loss", "input", "target", "reduction", "delta"),
    "binary_cross_entropy_with_logits": loss(F.binary_cross_entropy_with_logits),
    **by_name(F, "cosine_similarity", "input", "other", "axis", "eps"),
    **by_name(F, "embedding", "indices", "weight"),
    "embedding_bag": lambda a: F.embedding_bag(a.indices, a.weight, mode=a.mode),
    **by_name(torch, "gather index_select", "input", "axis", "index"),
    **by_name(torch, "index_add scatter scatter_add", "input", "axis", "index", "source"),
    **by_name(torch, "masked_fill", "input", "mask", "value"),
    **by_name(F, "one_hot", "input", "classes"),
    "cast": lambda a: a.input.to(a.to),
    "cat": lambda a: torch.cat(parts(a), a.axis),
    "stack": lambda a: torch.stack(parts(a), a.axis),
    **by_name(torch.ops.aten, "slice", "input", "axis", "start", "end", "step"),
    **by_name(torch, "permute flip", "input", "axes"),
    **by_name(Tensor, "reshape expand", "input", "shape"),
    **by_name(Tensor, "repeat", "input", "repeats"),
    **by_name(torch, "roll", "input", "shift", "axis"),
    "pad": pad,
    **by_name(torch, "tril triu", "input", "diagonal"),
    "arange": lambda a: torch.arange(a.start, a.end, a.step, dtype=a.dtype),
    "full": lambda a: torch.full(a.shape, a.value, dtype=a.dtype),
}
