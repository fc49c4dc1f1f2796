"""Checks the model-sized samples without opinfo: in f32 against f64, with `assert_close`."""

import torch

from model_sized_kernels import KERNELS
from scope import MODEL_SIZED

# The default tolerances fail a right `matmul`, since a sum of 4,096 products may cancel.
TOLERANCES = {"matmul": (1e-5, 1e-2)}

torch.manual_seed(0)
for op, (shapes, attrs) in MODEL_SIZED.items():
    operands = {name: torch.empty(shape).uniform_(-4, 4) for name, shape in shapes.items()}
    result = KERNELS[op](**operands, **attrs)
    expected = KERNELS[op](**{name: x.double() for name, x in operands.items()}, **attrs)
    relative, absolute = TOLERANCES.get(op, (None, None))
    torch.testing.assert_close(result, expected.float(), rtol=relative, atol=absolute)
    print(op)
