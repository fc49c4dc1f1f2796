"""The kernels that both the worker and the script run on the model-sized samples."""

from collections.abc import Callable

import torch
from torch import Tensor


def rms_norm(input: Tensor, eps: float, axis: int, weight: Tensor | None = None) -> Tensor:
    if weight is not None and weight.dtype != input.dtype:
        raise TypeError("the weight must have the input's dtype")
    return torch.rms_norm(input, input.shape[axis:], weight, eps)


KERNELS: dict[str, Callable[..., Tensor]] = {
    "matmul": lambda input, other: input @ other,
    "softmax": lambda input, axis: input.softmax(axis),
    "rms_norm": rms_norm,
}
