"""Products, convolutions, pooling, normalizations, attention and losses."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from opinfo import Torch

from .common import Function, binary, bind_each, since

# The arguments that `nn.LSTM` and `nn.GRU` pass by default: has_biases, num_layers, dropout, train,
# bidirectional and batch_first.
ONE_LAYER = (True, 1, 0.0, True, False, False)


def added_product(function: Function) -> Function:
    return lambda input, mat1, mat2, beta, alpha: function(
        input, mat1, mat2, beta=beta, alpha=alpha
    )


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


def adaptive(function: Function) -> Function:
    return lambda input, size: function(input, size)


def interpolating(mode: str) -> Function:
    return lambda input, size, align_corners: F.interpolate(
        input, size, mode=mode, align_corners=align_corners
    )


def lstm(
    input: Tensor,
    hidden: Tensor,
    cell: Tensor,
    input_weight: Tensor,
    hidden_weight: Tensor,
    input_bias: Tensor,
    hidden_bias: Tensor,
) -> tuple[Tensor, Tensor]:
    parameters = [input_weight, hidden_weight, input_bias, hidden_bias]
    states, _, last = torch.lstm(input, [hidden[None], cell[None]], parameters, *ONE_LAYER)
    return states, last[0]


def gru(
    input: Tensor,
    hidden: Tensor,
    input_weight: Tensor,
    hidden_weight: Tensor,
    input_bias: Tensor,
    hidden_bias: Tensor,
) -> Tensor:
    parameters = [input_weight, hidden_weight, input_bias, hidden_bias]
    return torch.gru(input, hidden[None], parameters, *ONE_LAYER)[0]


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
    bind_each(backend, torch, "dot matmul outer kron", binary)
    backend.bind("cross", binary(torch.linalg.cross))
    backend.bind("cdist", lambda input, other, ord: torch.cdist(input, other, ord))
    backend.bind("einsum", lambda input, other, equation: torch.einsum(equation, input, other))
    backend.bind("linear", lambda input, weight, bias=None: F.linear(input, weight, bias))
    bind_each(backend, torch, "addmm baddbmm", added_product)
    if since(2, 10):
        backend.bind(
            "grouped_matmul",
            lambda input, weight, offsets: F.grouped_mm(input, weight, offs=offsets),
        )


def bind_windows(backend: Torch) -> None:
    op = backend.bind

    bind_each(backend, F, "conv1d conv2d conv3d", convolution)
    bind_each(
        backend, F, "conv_transpose1d conv_transpose2d conv_transpose3d", transposed_convolution
    )
    bind_each(backend, F, "max_pool1d max_pool2d max_pool3d", max_pool)
    bind_each(backend, F, "avg_pool1d avg_pool2d avg_pool3d", avg_pool)
    names = "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool2d"
    bind_each(backend, F, names, adaptive)
    op(
        "upsample_nearest2d",
        lambda input, size, by_centres: F.interpolate(
            input, size, mode="nearest-exact" if by_centres else "nearest"
        ),
    )
    op(
        "upsample_bilinear2d",
        lambda input, size, align_corners, antialias: F.interpolate(
            input, size, mode="bilinear", align_corners=align_corners, antialias=antialias
        ),
    )
    op("upsample_linear1d", interpolating("linear"))
    op("upsample_bicubic2d", interpolating("bicubic"))
    op("upsample_trilinear3d", interpolating("trilinear"))
    op(
        "grid_sample",
        lambda input, grid, mode, padding_mode, align_corners: F.grid_sample(
            input, grid, mode, padding_mode, align_corners
        ),
    )
    op("pixel_shuffle", lambda input, factor: F.pixel_shuffle(input, factor))
    op("pixel_unshuffle", lambda input, factor: F.pixel_unshuffle(input, factor))
    # `F.max_unpool2d` calls this, once it has worked out the size from a kernel and a stride.
    op(
        "max_unpool2d",
        lambda input, indices, size: torch.ops.aten.max_unpool2d(input, indices, size),
    )
    op(
        "unfold",
        lambda input, kernel, dilation, padding, stride: F.unfold(
            input, kernel, dilation, padding, stride
        ),
    )
    op(
        "fold",
        lambda input, size, kernel, dilation, padding, stride: F.fold(
            input, size, kernel, dilation, padding, stride
        ),
    )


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
    op("normalize", lambda input, ord, axis, eps: F.normalize(input, ord, axis, eps))
    op(
        "local_response_norm",
        lambda input, size, alpha, beta, k: F.local_response_norm(input, size, alpha, beta, k),
    )
    op("lstm", lstm)
    op("gru", gru)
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
    names = "mse_loss l1_loss binary_cross_entropy binary_cross_entropy_with_logits"
    bind_each(backend, F, names, loss)
    backend.bind(
        "cross_entropy",
        lambda input, target, reduction, label_smoothing, weight=None: F.cross_entropy(
            input, target, weight, reduction=reduction, label_smoothing=label_smoothing
        ),
    )
    backend.bind(
        "nll_loss",
        lambda input, target, reduction, weight=None: F.nll_loss(
            input, target, weight, reduction=reduction
        ),
    )
    backend.bind(
        "kl_div",
        lambda input, target, reduction, log_target: F.kl_div(
            input, target, reduction=reduction, log_target=log_target
        ),
    )
    backend.bind(
        "smooth_l1_loss",
        lambda input, target, reduction, beta: F.smooth_l1_loss(
            input, target, reduction=reduction, beta=beta
        ),
    )
    backend.bind(
        "poisson_nll_loss",
        lambda input, target, reduction, log_input, eps: F.poisson_nll_loss(
            input, target, log_input, eps=eps, reduction=reduction
        ),
    )
    backend.bind(
        "triplet_margin_loss",
        lambda anchor, positive, negative, reduction, margin, eps: F.triplet_margin_loss(
            anchor, positive, negative, margin, eps=eps, reduction=reduction
        ),
    )
    backend.bind(
        "ctc_loss",
        lambda input, target, input_lengths, target_lengths, reduction: F.ctc_loss(
            input.log_softmax(2), target, input_lengths, target_lengths, reduction=reduction
        ),
    )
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
