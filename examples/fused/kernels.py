"""Ten fused kernels of a language model.

All but the Triton kernel are written in PyTorch, so that they run anywhere. They take the steps
that a GPU kernel takes: they work in blocks, compute in f32, and round what they store. Only the
last has gradients.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from triton.runtime.interpreter import InterpretedFunction

BLOCK = 32
F8_MAX = 448.0
GROUP = 32
"""So many 4-bit weights share a scale."""


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> None:
    """Adds `x` to `residual`, and writes the norm of that sum over `x`."""
    residual.copy_(x.float() + residual.float())
    total = residual.float()
    mean_square = (total * total).sum(-1, keepdim=True) / x.shape[-1]
    normed = (total * torch.rsqrt(mean_square + eps)).to(x.dtype)
    x.copy_(normed.float() * weight.float())


@triton.jit  # type: ignore[untyped-decorator]
def _silu_and_mul(out, x, out_row, out_step, x_row, x_step, hidden, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    row = tl.program_id(0).to(tl.int64)
    columns = tl.program_id(1).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = columns < hidden
    gate = tl.load(x + row * x_row + columns * x_step, mask=inside).to(tl.float32)
    up = tl.load(x + row * x_row + (hidden + columns) * x_step, mask=inside).to(tl.float32)
    result = gate / (1 + tl.exp(-gate)) * up
    if out.dtype.element_ty == tl.bfloat16:
        # The interpreter's cast to bf16 cuts off bits, where a GPU's rounds to nearest.
        bits = result.to(tl.uint32, bitcast=True)
        rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to(tl.uint16)
        result = tl.where(result == result, rounded, 0x7FC0).to(tl.bfloat16, bitcast=True)
    tl.store(out + row * out_row + columns * out_step, result, mask=inside)


def silu_and_mul(out: Tensor, x: Tensor) -> None:
    """Fills `out` with the SiLU of the first half of each row, times the second half."""
    tokens, hidden = out.shape
    grid = (tokens, triton.cdiv(hidden, 4096))
    # For tensors on the CPU, Triton runs the kernel in Python.
    kernel = _silu_and_mul if x.is_cuda else InterpretedFunction(_silu_and_mul.fn)
    kernel[grid](out, x, *out.stride(), *x.stride(), hidden, BLOCK=4096)


@torch.no_grad()
def rotary(positions: Tensor, x: Tensor, base: float) -> Tensor:
    """Turns each pair of features `i` and `i + head / 2` by an angle that its position sets."""
    half = x.shape[-1] // 2
    frequencies = base ** -(torch.arange(half, dtype=torch.float32, device=x.device) / half)
    angles = positions.float()[:, None, None] * frequencies
    cos, sin = angles.cos().to(x.dtype).float(), angles.sin().to(x.dtype).float()
    first, second = x[..., :half].float(), x[..., half:].float()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1).to(x.dtype)


class _OnlineSoftmax:
    """The running maximum, sum and output of attention, which takes keys a block at a time."""

    def __init__(self, query: Tensor) -> None:
        self.peak = query.new_full((*query.shape[:-1], 1), -torch.inf, dtype=torch.float32)
        self.total = torch.zeros_like(self.peak)
        self.output = torch.zeros_like(query, dtype=torch.float32)

    def add(self, scores: Tensor, values: Tensor) -> None:
        peak = torch.maximum(self.peak, scores.amax(-1, keepdim=True))
        weights, shrink = (scores - peak).exp(), (self.peak - peak).exp()
        self.total = self.total * shrink + weights.sum(-1, keepdim=True)
        self.output = self.output * shrink + weights.to(values.dtype).float() @ values.float()
        self.peak = peak

    def result(self, dtype: torch.dtype) -> Tensor:
        return (self.output / self.total).to(dtype)


@torch.no_grad()
def flash_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Causal attention over `[heads, length, head]`. The queries are the last of the sequence."""
    (heads, queries, head), keys = q.shape, k.shape[1]
    kv_head = torch.arange(heads, device=q.device) // (heads // k.shape[0])
    last_visible = torch.arange(queries, device=q.device)[:, None] + (keys - queries)
    softmax = _OnlineSoftmax(q)
    for start in range(0, keys, BLOCK):
        block = torch.arange(start, min(start + BLOCK, keys), device=q.device)
        scores = q.float() @ k[:, block][kv_head].float().mT * head**-0.5
        softmax.add(scores.masked_fill(block > last_visible, -torch.inf), v[:, block][kv_head])
    return softmax.result(q.dtype)


@torch.no_grad()
def paged_attention(q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    """One query for each sequence, whose keys lie in the pages of the cache that `table` lists."""
    page, query = k.shape[1], q[:, :, None]
    softmax = _OnlineSoftmax(query)
    for number, pages in enumerate(table.long().T):
        unused = number * page + torch.arange(page, device=q.device) >= lengths[:, None]
        scores = query.float() @ k[pages].permute(0, 2, 3, 1).float() * q.shape[-1] ** -0.5
        softmax.add(scores.masked_fill(unused[:, None, None], -torch.inf), v[pages].transpose(1, 2))
    return softmax.result(q.dtype)[:, :, 0]


@torch.no_grad()
def quantize_f8(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each row in f8, with the f32 scale that takes its largest value to the limit of f8."""
    scale = (x.float().abs().amax(-1, keepdim=True) / F8_MAX).clamp_min(1e-12)
    return (x.float() * (1 / scale)).clamp(-F8_MAX, F8_MAX).to(torch.float8_e4m3fn), scale


@torch.no_grad()
def scaled_matmul(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor, bias: Tensor) -> Tensor:
    """The product of two f8 matrices with a scale for each row, in the dtype of `bias`."""
    total = a_scale.new_zeros(a.shape[0], b.shape[0])
    for start in range(0, a.shape[1], 1024):
        total += a[:, start : start + 1024].float() @ b[:, start : start + 1024].float().T
    return (total * a_scale[:, None] * b_scale + bias.float()).to(bias.dtype)


@torch.no_grad()
def int4_matmul(x: Tensor, packed: Tensor, scales: Tensor) -> Tensor:
    """A linear layer whose weights are 4-bit codes around 8, the lower half of each byte first."""
    codes = torch.stack([packed & 15, packed >> 4], -1).flatten(1)
    groups = torch.unflatten(codes.float() - 8, 1, (-1, GROUP))
    weight = (groups * scales.float()[:, :, None]).flatten(1).to(x.dtype)
    return (x.float() @ weight.float().T).to(x.dtype)


@torch.no_grad()
def route(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The `k` likeliest experts of each token, and their weights, which add up to 1."""
    left, best, experts = logits.float().clone(), [], []
    for _ in range(k):
        # Among equal logits this takes the last, where `torch.topk` takes any.
        expert = left.shape[1] - 1 - left.flip(1).argmax(1, keepdim=True)
        best.append(left.gather(1, expert))
        experts.append(expert)
        left.scatter_(1, expert, -torch.inf)
    weights = (torch.cat(best, 1) - best[0]).exp()
    return weights / weights.sum(1, keepdim=True), torch.cat(experts, 1).int()


class _LinearCrossEntropy(torch.autograd.Function):
    """Never holds all logits at once. The forward pass computes the gradients of each block."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, targets: Tensor) -> Tensor:
        counted = targets != -100
        count, loss = counted.sum(), x.new_zeros((), dtype=torch.float32)
        of_x, of_weight = torch.zeros_like(x), torch.zeros_like(weight, dtype=torch.float32)
        for start in range(0, len(x), BLOCK):
            rows = slice(start, start + BLOCK)
            logits = x[rows].float() @ weight.float().T
            shifted = logits - logits.amax(1, keepdim=True)
            log_sum = shifted.exp().sum(1, keepdim=True).log()
            target, share = targets[rows, None].clamp_min(0), counted[rows, None] / count
            loss += ((log_sum - shifted.gather(1, target)) * share).sum()
            slopes = (shifted - log_sum).exp().scatter_add(1, target, -torch.ones_like(log_sum))
            slopes = (slopes * share).to(x.dtype).float()
            of_x[rows] = slopes @ weight.float()
            of_weight += slopes.T @ x[rows].float()
        context.save_for_backward(of_x, of_weight)
        return loss.to(x.dtype)

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> Any:
        of_x, of_weight = context.saved_tensors
        return of_x * upstream, (of_weight * upstream).to(of_x.dtype), None


def linear_cross_entropy(x: Tensor, weight: Tensor, targets: Tensor) -> Tensor:
    """The mean loss of the logits `x @ weight.T`, over the targets that are not -100."""
    return _LinearCrossEntropy.apply(x, weight, targets)  # type: ignore[no-any-return,no-untyped-call]
