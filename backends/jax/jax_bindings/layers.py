"""Products, convolutions, pooling, normalizations and attention."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, image, lax, nn

from opinfo import Jax, Limit

from .elementwise import Function

Sizes = Sequence[int]
WITHOUT_PARAMETERS = [Limit.without("weight"), Limit.without("bias")]


def convolve(
    input: Array, weight: Array, stride: Sizes, padding: Sizes, dilation: Sizes, groups: int
) -> Array:
    pads = [(pad, pad) for pad in padding]
    return lax.conv_general_dilated(
        input, weight, stride, pads, rhs_dilation=dilation, feature_group_count=groups
    )


def convolve_transposed(
    input: Array,
    weight: Array,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    output_padding: Sizes,
) -> Array:
    sizes = zip(weight.shape[2:], dilation, padding, output_padding, strict=True)
    pads = [((k - 1) * d - p, (k - 1) * d - p + extra) for k, d, p, extra in sizes]
    axes = "DHW"[: len(stride)]
    layouts = (f"NC{axes}", f"OI{axes}", f"NC{axes}")
    return lax.conv_transpose(input, weight, stride, pads, dilation, layouts, transpose_kernel=True)


def least_of(dtype: Any) -> Any:
    """What a maximum starts from. JAX has a gradient only if it recognizes this value."""
    if dtype.name == "bool":
        return False
    is_integer = jnp.issubdtype(dtype, jnp.integer)
    limits: Any = jnp.iinfo if is_integer else jnp.finfo
    return limits(dtype).min if is_integer or not np.isinf(dtype.type(np.inf)) else -jnp.inf


def max_pool(input: Array, kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes) -> Array:
    least = input.dtype.type(least_of(input.dtype))
    pads = [(pad, pad) for pad in (0, 0, *padding)]
    pooled: Array = lax.reduce_window(
        input, least, lax.max, (1, 1, *kernel), (1, 1, *stride), pads, None, (1, 1, *dilation)
    )
    return pooled


def interpolate(input: Array, size: Sizes) -> Array:
    resized: Array = image.resize(input, (*input.shape[:2], *size), "linear", antialias=False)
    return resized


def attention(
    query: Array,
    key: Array,
    value: Array,
    causal: bool,
    scale: float,
    mask: Array | None = None,
    visible: Array | None = None,
) -> Array:
    # JAX has the positions before the heads.
    query, key, value = (tensor.swapaxes(1, 2) for tensor in (query, key, value))
    result = nn.dot_product_attention(
        query, key, value, mask, visible, scale=scale, is_causal=causal
    )
    return result.swapaxes(1, 2)


def grouped_matmul(input: Array, weight: Array, offsets: Array) -> Array:
    return lax.ragged_dot(input, weight, jnp.diff(offsets, prepend=jnp.int32(0)))


def standardized(input: Array, axes: Sizes, eps: float) -> Array:
    return nn.standardize(input, tuple(axes), epsilon=eps)


def bind(backend: Jax) -> None:
    op = backend.bind

    op("linear", lambda input, weight: jnp.inner(input, weight), limits=[Limit.without("bias")])
    op("grouped_matmul", grouped_matmul)
    for name in ("conv1d", "conv2d", "conv3d"):
        op(name, convolve, limits=[Limit.without("bias")])
    for name in ("conv_transpose1d", "conv_transpose2d", "conv_transpose3d"):
        op(name, convolve_transposed, limits=[Limit.without("bias"), Limit.fixed("groups", 1)])
    for name in ("max_pool1d", "max_pool2d", "max_pool3d"):
        op(name, max_pool, limits=[Limit.fixed("ceil_mode", False)])
    op(
        "upsample_nearest2d",
        lambda input, size: image.resize(input, (*input.shape[:2], *size), "nearest"),
    )
    for name in ("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"):
        op(name, interpolate, limits=[Limit.fixed("align_corners", False)])
    op(
        "layer_norm",
        lambda input, axis, eps: standardized(input, range(axis, input.ndim), eps),
        limits=WITHOUT_PARAMETERS,
    )
    op(
        "instance_norm",
        lambda input, eps: standardized(input, range(2, input.ndim), eps),
        limits=WITHOUT_PARAMETERS,
    )
    op(
        "batch_norm_train",
        lambda input, eps: standardized(input, (0, *range(2, input.ndim)), eps),
        limits=WITHOUT_PARAMETERS,
    )
    op("scaled_dot_product_attention", attention)
    op("silu_and_mul", lambda input: gated(nn.silu, input))
    op("gelu_and_mul", lambda input: gated(lambda gate: nn.gelu(gate, approximate=False), input))


def gated(activation: Function, input: Array) -> Array:
    gate, up = jnp.split(input, 2, -1)
    return jnp.multiply(activation(gate), up)
