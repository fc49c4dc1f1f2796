"""What each kernel computes, in plain PyTorch. opinfo calls these with f64 tensors."""

import torch
import torch.nn.functional as F
from torch import Tensor


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> None:
    residual += x
    x[:] = residual * torch.rsqrt(residual.square().mean(-1, keepdim=True) + eps) * weight


def silu_and_mul(out: Tensor, x: Tensor) -> None:
    gate, up = x.chunk(2, -1)
    out[:] = F.silu(gate) * up


def rotary(positions: Tensor, x: Tensor, base: float) -> Tensor:
    first, second = x.chunk(2, -1)
    half = first.shape[-1]
    angles = positions[:, None, None] * base ** -(torch.arange(half, device=x.device) / half)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def flash_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    queries, keys = q.shape[1], k.shape[1]
    visible = torch.ones(queries, keys, dtype=torch.bool, device=q.device).tril(keys - queries)
    return F.scaled_dot_product_attention(q, k, v, visible, enable_gqa=True)


def paged_attention(q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    keys, values = (cache[table].flatten(1, 2).transpose(1, 2) for cache in (k, v))
    visible = torch.arange(keys.shape[2], device=q.device) < lengths[:, None, None, None]
    return F.scaled_dot_product_attention(q[:, :, None], keys, values, visible)[:, :, 0]


def quantize_f8(x: Tensor) -> tuple[Tensor, Tensor]:
    scale = (x.abs().amax(-1, keepdim=True) / 448).clamp_min(1e-12)
    return (x / scale).clamp(-448, 448), scale


def scaled_matmul(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, bias: Tensor) -> Tensor:
    return (a * a_scale[:, None]) @ (b * b_scale[:, None]).T + bias


def int4_matmul(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    codes = torch.stack([packed % 16, packed // 16], -1).flatten(1)
    return x @ ((codes - 8.0) * scales.repeat_interleave(32, 1)).T


def route(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    best, experts = logits.topk(k)
    return best.softmax(-1), experts


def linear_cross_entropy(x: Tensor, weight: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(x @ weight.T, targets)
