"""Checks one call of each kernel in this process, on tensors of a model's size."""

import kernels
import operands
import pytest
import references
import torch

import opinfo


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32], ids=str)
@pytest.mark.parametrize("hidden", [4096, 5120])
@pytest.mark.parametrize("name", operands.NAMES)
def test_kernel(name, hidden, dtype):
    torch.manual_seed(0)
    kernel, reference = getattr(kernels, name), getattr(references, name)
    arguments = operands.arguments(name, hidden, dtype)
    opinfo.check(kernel, reference, *arguments, gradients=name == "linear_cross_entropy")
