"""Helpers for calling PyTorch with nothing of opinfo's in between."""

import os

import pytest
import torch

IS_VECTORIZED = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
vectorized = pytest.mark.skipif(not IS_VECTORIZED, reason="only the AVX2 and AVX-512 loops do this")

HAS_AVX512_BF16 = torch.cpu._is_avx512_bf16_supported() and not torch.cpu._is_amx_tile_supported()
onednn_bf16 = pytest.mark.skipif(
    not HAS_AVX512_BF16 or "ONEDNN_MAX_CPU_ISA" in os.environ,
    reason="seen in oneDNN's kernels for AVX512-BF16 only",
)


def f64(*values):
    return torch.tensor(values, dtype=torch.float64)


def f16(*values):
    return torch.tensor(values, dtype=torch.float16)


def bf16(*values):
    return torch.tensor(values, dtype=torch.bfloat16)


def gradient(function, at, upstream=1):
    leaf = at.clone().requires_grad_()
    output = function(leaf)
    return torch.autograd.grad(output, leaf, torch.ones_like(output) * upstream)[0]
