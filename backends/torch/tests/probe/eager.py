"""The fused ops that PyTorch has no call for, as its users write them from other calls."""

from itertools import pairwise

import torch
import torch.nn.functional as F


def halves(input):
    if input.shape[-1] % 2:
        raise ValueError("the last axis has no halves")
    return input.chunk(2, -1)


def silu_and_mul(input):
    gate, up = halves(input)
    return F.silu(gate) * up


def gelu_and_mul(input):
    gate, up = halves(input)
    return F.gelu(gate) * up


def add_rms_norm(input, residual, weight, eps):
    total = input + residual
    return F.rms_norm(total, total.shape[-1:], weight, eps), total


def attend(query, key, value, scale, causal=False):
    """The operands are `[positions, heads, features]`."""
    operands = (x.transpose(0, 1) for x in (query, key, value))
    result = F.scaled_dot_product_attention(
        *operands, is_causal=causal, scale=scale, enable_gqa=True
    )
    return result.transpose(0, 1)


def paged_attention(query, key_cache, value_cache, block_table, lengths, scale):
    results = []
    for row, blocks, length in zip(query, block_table, lengths, strict=True):
        key, value = (cache[blocks].flatten(0, 1)[:length] for cache in (key_cache, value_cache))
        results.append(attend(row[None], key, value, scale))
    return torch.cat(results)


def varlen_attention(query, key, value, offsets, scale, causal):
    runs = [slice(start, end) for start, end in pairwise(offsets.tolist()) if start < end]
    return torch.cat([attend(query[run], key[run], value[run], scale, causal) for run in runs])


def topk_softmax(input, k, renormalize):
    indices = input.topk(k).indices
    weights = input.softmax(1).gather(1, indices)
    return weights / weights.sum(1, keepdim=True) if renormalize else weights, indices


def grouped_matmul(input, weight, offsets):
    runs = input.tensor_split(offsets[:-1].tolist())
    return torch.cat([run @ matrix for run, matrix in zip(runs, weight, strict=True)])


KERNELS = [
    silu_and_mul,
    gelu_and_mul,
    add_rms_norm,
    paged_attention,
    varlen_attention,
    topk_softmax,
    grouped_matmul,
]


def bind(backend):
    for kernel in KERNELS:
        backend.bind(kernel.__name__, kernel, variant="eager")
