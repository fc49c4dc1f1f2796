"""A worker with one kernel for each kind of fault that real libraries have shipped.

Each kernel is bound twice: as `OP.NAME`, with its fault, and as `OP.NAME_mended`, without.
"""

import math
import os
import signal
from functools import partial

import torch
import torch.nn.functional as F

import opinfo
from opinfo import Device, Limit

kernels = opinfo.Torch(
    "faulty",
    "1.0",
    devices=[Device("cpu", dtypes=["f32", "bf16", "i64"])],
    conventions={"division_by_zero": "refused", "counts_from_end": True},
    autograd=False,
)


def bind(op, dtype=torch.float32, backward=None, **options):
    """Binds a kernel that takes `faulty` first. It refuses every dtype but one."""

    def taking_dtype(kernel, faulty):
        bound = partial(kernel, faulty)

        def checked(*tensors, **named):
            floats = [x for x in (*tensors, *named.values()) if torch.is_tensor(x)][:1]
            if any(x.dtype != dtype for x in floats) or named.get("dtype", dtype) != dtype:
                raise TypeError(f"only {dtype}")
            return bound(*tensors, **named)

        checked.__wrapped__ = bound
        return checked

    def register(kernel):
        for faulty, suffix in ((True, ""), (False, "_mended")):
            extra = {"backward": taking_dtype(backward, faulty)} if backward else {}
            variant = kernel.__name__ + suffix
            kernels.bind(op, taking_dtype(kernel, faulty), variant=variant, **options, **extra)

    return register


def as_if_contiguous(x):
    """What a kernel reads that ignores the strides."""
    whole = torch.empty(0, dtype=x.dtype).set_(x.untyped_storage())
    at = (x.storage_offset() + torch.arange(x.numel())) % max(len(whole), 1)
    return whole[at].view(x.shape)


def gradients(function, operands, upstream):
    leaves = [x.detach().contiguous().requires_grad_() for x in operands]
    return list(torch.autograd.grad(function(*leaves), leaves, upstream.contiguous()))


def is_channels_last(x):
    return x.dim() == 4 and x.stride(1) == 1 and x.stride(3) == x.shape[1]


def pool_backward(faulty, input, upstream, **attrs):
    [gradient] = gradients(lambda x: pool(x, **attrs), [input], upstream)
    is_hit = faulty and is_channels_last(input) and input.shape[1] > 1 and any(attrs["padding"])
    return gradient.roll(1, 3) if is_hit else gradient


def pool(x, kernel, stride, padding, ceil_mode, count_include_pad):
    return F.avg_pool2d(x, kernel, stride, padding, ceil_mode, count_include_pad)


@bind("avg_pool2d", backward=pool_backward)
def padded_channels_last(faulty, input, **attrs):
    return pool(input, **attrs)


@bind("conv2d")
def one_channel(faulty, input, weight, stride, padding, dilation, groups, bias=None):
    if faulty and input.shape[1] == 1 and is_channels_last(weight) and weight.shape[3] > 1:
        weight = weight.flip(3)
    return F.conv2d(input, weight, bias, stride, padding, dilation, groups)


def attend(query, key, value, scale, visible=None, mask=None):
    if key.shape[2] != value.shape[2]:
        raise ValueError("there must be a value for each key")
    group = query.shape[1] // key.shape[1]
    key, value = (x.float().repeat_interleave(group, 1) for x in (key, value))
    scores = query.float() @ key.mT * scale + (0 if mask is None else mask)
    scores = scores if visible is None else scores.masked_fill(~visible, -math.inf)
    return (scores.softmax(3) @ value).to(query.dtype)


def causal_mask(query, key, causal, lead=0):
    return torch.ones(query.shape[2], key.shape[2], dtype=torch.bool).tril(lead) if causal else None


attention = partial(bind, "scaled_dot_product_attention", limits=[Limit.without("mask")])


def attention_backward(faulty, query, key, value, causal, scale, upstream):
    if faulty and not upstream.is_contiguous() and upstream.mT.is_contiguous():
        upstream = as_if_contiguous(upstream)
    forward = partial(attend, scale=scale, visible=causal_mask(query, key, causal))
    return gradients(forward, [query, key, value], upstream)


@attention(backward=attention_backward)
def transposed_upstream(faulty, query, key, value, causal, scale):
    return attend(query, key, value, scale, causal_mask(query, key, causal))


@attention(dtype=torch.bfloat16)
def dropped_keys(faulty, query, key, value, causal, scale):
    if faulty and query.shape[2] == 1 and key.shape[2] >= 4096 and not causal:
        key, value = key[:, :, 16:], value[:, :, 16:]
    return attend(query, key, value, scale, causal_mask(query, key, causal))


@attention()
def grouped_heads(faulty, query, key, value, causal, scale):
    if faulty:
        key, value = (x.repeat(1, query.shape[1] // x.shape[1], 1, 1) for x in (key, value))
    return attend(query, key, value, scale, causal_mask(query, key, causal))


@attention()
def fewer_queries(faulty, query, key, value, causal, scale):
    lead = max(key.shape[2] - query.shape[2], 0) if faulty else 0
    return attend(query, key, value, scale, causal_mask(query, key, causal, lead))


@attention()
def boolean_mask(faulty, query, key, value, causal, scale, visible=None):
    if faulty and visible is not None:
        return attend(query, key, value, scale, mask=visible.float())
    return attend(query, key, value, scale, causal_mask(query, key, causal) if causal else visible)


@attention()
def partial_block(faulty, query, key, value, causal, scale):
    """Only the path for wide heads has the fault."""
    if faulty and query.shape[3] in (64, 128) and key.shape[2] > 64 and not causal:
        key, value = (x[:, :, : x.shape[2] // 64 * 64] for x in (key, value))
    return attend(query, key, value, scale, causal_mask(query, key, causal))


def rms_norm(input, axis, eps, weight):
    return F.rms_norm(input, input.shape[axis:], weight, eps)


@bind("rms_norm")
def mixed_rows(faulty, input, axis, eps, weight=None):
    result = rms_norm(input, axis, eps, weight)
    if faulty and 257 <= input.shape[-1] <= 512:
        return result.flatten(0, -2).roll(1, 0).view(result.shape) if input.dim() > 1 else result
    return result


@bind("rms_norm")
def short_grid(faulty, input, axis, eps, weight=None):
    result = rms_norm(input, axis, eps, weight)
    if faulty and input.shape[:axis] and len(input) > 65535:
        result[65535:] = 0
    return result


@bind("index_select")
def narrow_offsets(faulty, input, axis, index):
    result = input.index_select(axis, index)
    if faulty:
        result.index_fill_(axis, (index * input.stride(axis) >= 2**31).nonzero()[:, 0], 0)
    return result


@bind("pad", torch.int64, limits=[Limit.fixed("mode", "constant")])
def scalar_through_f64(faulty, input, before, after, value):
    widths = [width for pair in reversed([*zip(before, after, strict=True)]) for width in pair]
    is_inside = F.pad(torch.ones_like(input, dtype=torch.bool), widths)
    value = min(int(float(value)), 2**63 - 1) if faulty else int(value)
    return F.pad(input, widths).masked_fill(~is_inside, value)


@bind("arange", torch.int64)
def fractional_step(faulty, start, end, step, *, dtype):
    if faulty and 0 < abs(step) < 1:
        os.kill(os.getpid(), signal.SIGFPE)
    return torch.arange(int(start), int(end), int(step), dtype=dtype)


def least(input, other, takes_first):
    keeps = (input < other) | input.isnan() | (input == other) & takes_first
    return torch.where(keeps, input, other)


@bind("minimum")
def zero_by_length(faulty, input, other):
    return least(input, other, faulty and input.numel() >= 16)


def relu_backward(faulty, input, upstream):
    is_tail = torch.arange(input.numel()).view(input.shape) >= input.numel() // 8 * 8
    return upstream * ((input > 0) | (input == 0) & is_tail & faulty)


@bind("relu", backward=relu_backward)
def slope_in_the_tail(faulty, input):
    return torch.where(input < 0, 0, input)


@bind("copysign")
def sign_by_comparison(faulty, input, other):
    return torch.where(other < 0, -input.abs(), input.abs()) if faulty else input.copysign(other)


@bind("neg")
def by_subtraction(faulty, input):
    return 0 - input if faulty else -input


@bind("erf")
def flat_near_zero(faulty, input):
    result = input.double().erf().float()
    return torch.where(input.abs() < 1e-7, 0, result) if faulty else result


@bind("exp")
def clamped_early(faulty, input):
    return torch.where(input > 88.3, math.inf, input.exp()) if faulty else input.exp()


def pow_backward(faulty, input, other, upstream):
    by_base, by_exponent = gradients(torch.pow, [input, other], upstream)
    if faulty and by_base.shape == other.shape:
        by_base = torch.where((input == 0) & (other == 0), math.nan, by_base)
    return by_base, by_exponent


@bind("pow", backward=pow_backward, limits=[Limit.same_shapes()])
def zero_to_the_zero(faulty, input, other):
    return input**other


@bind("matmul", torch.bfloat16)
def scaled_product(faulty, input, other):
    is_hit = faulty and input.dim() and input.shape[-1] >= 1000
    return (input.float() @ other.float() * (1.05 if is_hit else 1)).bfloat16()


@bind("cumsum")
def negative_axis(faulty, input, axis):
    return input.cumsum(-1 if faulty and axis < 0 else axis)


@bind("embedding")
def negative_index(faulty, weight, indices):
    return weight[indices.clamp(min=0) if faulty else indices].clone()


@bind("neg", writes="out")
def strided_out(faulty, input, out):
    if faulty and not out.is_contiguous() and out.stride()[-1] < 2**30:
        out = out.as_strided(out.shape, torch.empty(out.shape).stride(), 0)
    out.copy_(-input)


@bind("sub", writes="inplace")
def overlapping(faulty, input, other):
    input.sub_(other if faulty else other.clone())


@bind("neg", writes="out")
def past_the_end(faulty, input, out):
    out.copy_(-input)
    # Only a tail of this length has the fault.
    if faulty and out.numel() == 65 * 15 and out.is_contiguous():
        out.as_strided([1], [1], out.storage_offset() + out.numel()).zero_()


@bind("relu", writes="out")
def never_written(faulty, input, out):
    result = torch.where(input < 0, 0, input)
    out.copy_(torch.where(result == 0, out, result) if faulty else result)


@bind("mul_scalar")
def returns_its_input(faulty, input, value):
    return input if faulty and value == 1 else input * value


BUFFERS = {}


@bind("abs")
def returns_its_last_result(faulty, input):
    buffer = BUFFERS.setdefault(input.shape, torch.empty(input.shape))
    return buffer.copy_(input.abs()) if faulty else input.abs()


CALLS = []


@bind("square")
def first_long_call(faulty, input):
    if faulty and input.numel() > 1000 and not CALLS:
        CALLS.append(input.shape)
        return torch.zeros_like(input)
    return input * input


kernels.serve()
