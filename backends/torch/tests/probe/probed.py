"""PyTorch's worker, with more kernels whose only job is to check our references."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import eager
import torch

from opinfo import Device
from worker import torch_backend

backend = torch_backend()
# Unlike OPINFO_FAMILIES, this keeps a dtype that is refused from being tried on other families.
if family := os.environ.get("TEST_FAMILY"):
    backend.devices = [Device("cpu", families=[family]), *backend.devices[1:]]


@backend.bind("rope", variant="complex")
def rope(input, cos, sin, interleaved):
    """PyTorch's own op has no gradient, so pairs are turned as complex numbers."""
    pairs, axis = ((-1, 2), -1) if interleaved else ((2, -1), -2)
    turned = torch.complex(*input.unflatten(-1, pairs).unbind(axis)) * torch.complex(cos, sin)
    return torch.stack([turned.real, turned.imag], axis).flatten(-2)


eager.bind(backend)
backend.serve()
