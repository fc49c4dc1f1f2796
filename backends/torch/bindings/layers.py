"""Products, convolutions, pooling, normalizations, attention and losses."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from opinfo import Torch

from .common import Function, binary, bind_each, since


def convolution(function: Function) -> Function:
    return lambda input, weight, stride, padding, dilation, groups, bias=None: function(
        input, weight, bias, stride, padding, dilation, groups
    )


def transposed_convolution(function: Function) -> Function:
    return lambda input, weight, stride, padding, output_padding, groups, dilation, bias=None: (
        function(input, weight, bias, stride, padding, output_padding, groups, dilation)
    )


def max_pool(function: Function) -> Function:
    return lambda input, kernel, stride, padding, dilation, ceil_mode: function(
        input, kernel, stride, padding, dilation, ceil_mode
    )


def avg_pool(function: Function) -> Function:
    return lambda input, kernel, stride, padding, ceil_mode, count_include_pad: function(
        input, kernel, stride, padding, ceil_mode, count_include_pad
    )


def loss(function: Function) -> Function:
    return lambda input, target, reduction: function(input, target, reduction=reduction)


def rope(input: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Any:
    # The op wants a table for each batch entry.
    cos, sin = (table.expand(input.shape[0], *table.shape) for table in (cos, sin))
    return torch.onnx.ops.rotary_embedding(input, cos, sin, interleaved=interleaved)


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    causal: bool,
    scale: float,
    mask: Tensor | None = None,
    visible: Tensor | None = None,
) -> Tensor:
    grouped: dict[str, Any] = {"enable_gqa": True} if key.shape[1] != query.shape[1] else {}
    mask = visible if mask is None else mask
    return F.scaled_dot_product_attention(
        query, key, value, mask, is_causal=causal, scale=scale, **grouped
    )


def bind(backend: Torch) -> None:
    bind_products(backend)
    bind_windows(backend)
    bind_normalizations(backend)
    bind_attention(backend)
    bind_losses(backend)


def bind_products(backend: Torch) -> None:
    bind_each(backend, torch, "dot matmul outer", binary)
    backend.bind("linear", lambda input, weight, bias=None: F.linear(input, weight, bias))
    backend.bind(
        "addmm",
        lambda input, mat1, mat2, beta, alpha: input.addmm(mat1, mat2, beta=beta, alpha=alpha),
    )
    if since(2, 10):
        backend.bind(
            "grouped_matmul",
            lambda input, weight, offsets: F.grouped_mm(input, weight, offs=offsets),
        )


def bind_windows(backend: Torch) -> None:
    op = backend.bind

    bind_each(backend, F, "conv1d conv2d conv3d", convolution)
    bind_each(backend, F, "conv_transpose1d conv_transpose2d", transposed_convolution)
    bind_each(backend, F, "max_pool1d max_pool2d", max_pool)
    bind_each(backend, F, "avg_pool1d avg_pool2d", avg_pool)
    op("adaptive_avg_pool2d", lambda input, size: F.adaptive_avg_pool2d(input, size))
    op("upsample_nearest2d", lambda input, size: F.interpolate(input, size, mode="nearest"))
    op(
        "upsample_bilinear2d",
        lambda input, size, align_corners: F.interpolate(
            input, size, mode="bilinear", align_corners=align_corners
        ),
    )
    op(
        "grid_sample",
        lambda input, grid, mode, padding_mode, align_corners: F.grid_sample(
            input, grid, mode, padding_mode, align_corners
        ),
    )
    op("pixel_shuffle", lambda input, factor: F.pixel_shuffle(input, factor))


def bind_normalizations(backend: Torch) -> None:
    op = backend.bind

    op(
        "batch_norm",
        lambda input, running_mean, running_var, eps, weight=None, bias=None: F.batch_norm(
            input, running_mean, running_var, weight, bias, eps=eps
        ),
    )
    op(
        "batch_norm_train",
        lambda input, eps, weight=None, bias=None: F.batch_norm(
            input, None, None, weight, bias, training=True, eps=eps
        ),
    )
    op(
        "instance_norm",
        lambda input, eps, weight=None, bias=None: F.instance_norm(
            input, weight=weight, bias=bias, eps=eps
        ),
    )
    op(
        "layer_norm",
        lambda input, axis, eps, weight=None, bias=None: F.layer_norm(
            input, input.shape[axis:], weight, bias, eps
        ),
    )
    op(
        "group_norm",
        lambda input, groups, eps, weight=None, bias=None: F.group_norm(
            input, groups, weight, bias, eps
        ),
    )
    if since(2, 4):
        op(
            "rms_norm",
            lambda input, axis, eps, weight=None: F.rms_norm(
                input, input.shape[axis:], weight, eps
            ),
        )


def bind_attention(backend: Torch) -> None:
    if since(2, 1):
        backend.bind("scaled_dot_product_attention", attention)
    if since(2, 8):
        backend.bind("rope", rope)


def bind_losses(backend: Torch) -> None:
    names = "cross_entropy nll_loss mse_loss l1_loss binary_cross_entropy_with_logits"
    bind_each(backend, F, names, loss)
    backend.bind(
        "huber_loss",
        lambda input, target, reduction, delta: F.huber_loss(input, target, reduction, delta),
    )
    backend.bind(
        "cosine_similarity",
        lambda input, other, axis, eps: F.cosine_similarity(input, other, axis, eps),
    )
    if since(2, 13):
        backend.bind(
            "linear_cross_entropy",
            lambda input, weight, target, reduction: F.linear_cross_entropy(
                input, weight, target, reduction=reduction
            ),
        )
