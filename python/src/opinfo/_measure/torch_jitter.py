"""Adds the noise of one run to tensors."""

import math
from collections.abc import Callable
from functools import lru_cache

import torch
from torch import Tensor

from .._dtypes import Format
from .._torch import DTYPES
from .noise import LINE, OF_BITS, Noise, repeats

# The noise of a larger tensor repeats, so that it stays in the CPU's cache.
_SPAN = 1 << 16
# Rows that share their noise do so at least this far apart, which is wider than most windows.
_LEAST_SHIFT = 37
# This is far below the gap between two values of f32, so it parts only equal values.
_TIE_BREAK = 2.0**-27


@lru_cache(8)
def _table(length: int, is_continuous: bool, device: torch.device) -> Tensor:
    """Random numbers with a mean of 0 and a variance of 1, which are the same in every process."""
    generator = torch.Generator().manual_seed(length)
    table = torch.rand(length, generator=generator, dtype=torch.float64, device="cpu") - 0.5
    return (table * 12**0.5 if is_continuous else table.sign()).to(device)


class Jitter:
    """The methods that return nothing change their tensor in place."""

    def __init__(self, noise: Noise) -> None:
        self.noise = noise

    def scale(self, tensor: Tensor, size: float) -> None:
        """Moves each element by about this share of itself."""
        tensor = _real(tensor)
        tensor.mul_(self._source_for(tensor)(tensor, size, 1.0))

    def shift(self, tensor: Tensor, size: float, by: Tensor | None = None) -> None:
        """Moves each element by about this much, times `by`."""
        tensor = _real(tensor)
        noise = self._like(tensor, size, 0.0)
        tensor.add_(noise if by is None else _real(by).nan_to_num(0.0, 0.0, 0.0) * noise)

    def of_rows(self, tensor: Tensor, axis: int, size: float) -> Tensor:
        """Noise of this size that all elements along an axis share. The tensor stays as it is."""
        return self._like(tensor.narrow(axis, 0, 1) if tensor.dim() else tensor, size, 0.0)

    def round(self, tensor: Tensor, format: Format, size: float = 0.0) -> None:
        """Acts out a rounding, together with another relative error of this size."""
        tensor = _real(tensor)
        source = self._source_for(tensor)
        tensor.mul_(source(tensor, math.hypot(format.unit, size), 1.0))
        if self.noise.thorough and format.has_short_range:
            # A subnormal result is off by more, but keeps its sign. A zero stays exact.
            signs = tensor.sign()
            tensor.addcmul_(signs, source(tensor, format.least, 0.0)).copysign_(signs)

    def round_unless_exact(self, tensor: Tensor, format: Format, size: float = 0.0) -> None:
        """As `round`, but leaves the values that the format holds, such as small whole numbers."""
        tensor = _real(tensor)
        moved = tensor.clone()
        self.round(moved, format, size)
        is_exact = tensor.to(DTYPES[format.name]).to(tensor.dtype) == tensor
        tensor.copy_(torch.where(is_exact, tensor, moved))

    def break_ties(self, tensor: Tensor) -> None:
        """Parts equal values. In the first round, the first or the last of them wins in turn."""
        settings = self.noise.settings
        size = min(_TIE_BREAK, settings.steps.unit * settings.gain / 4)
        if self.noise.thorough:
            order = self._like(tensor, 1.0, 0.0) / abs(self.noise.scale)
        else:
            order = torch.arange(tensor.numel(), dtype=tensor.dtype, device=tensor.device)
            order = order.view(tensor.shape) * (self.noise.sign / max(tensor.numel(), 1))
        tensor.addcmul_(tensor.abs().nan_to_num_(0.0, 0.0).clamp_min_(1e-290), order, value=size)

    def _source_for(self, tensor: Tensor) -> Callable[[Tensor, float, float], Tensor]:
        return self._by_value if self.noise.thorough and has_repeats(tensor) else self._like

    def _by_value(self, tensor: Tensor, size: float, centre: float) -> Tensor:
        """Noise that equal elements share. It takes longer to make."""
        bits = tensor.detach().view(torch.int64) * self.noise.multiplier()
        return bits.double().mul_(size * self.noise.scale * OF_BITS).add_(centre)

    def _like(self, tensor: Tensor, size: float, centre: float) -> Tensor:
        """Noise of the tensor's shape. It is a view of a short vector, so rows may overlap."""
        shape, strides, span = tensor.shape, [0] * tensor.dim(), 1
        for axis in sorted(range(tensor.dim()), key=tensor.stride):
            length = max(shape[axis], 1)
            fitting = max(_SPAN // length, _LEAST_SHIFT + 2 * axis) | 1
            strides[axis] = min(span, fitting)
            span += (length - 1) * strides[axis]
        length = max(2 * _SPAN, 2 << span.bit_length())
        start = self.noise.random.randrange(length - span)
        values = _table(length, self.noise.thorough, tensor.device)[start : start + span]
        return values.mul(size * self.noise.scale).add_(centre).as_strided(shape, strides)


def has_repeats(tensor: Tensor) -> bool:
    """Whether a few values fill the first line along some axis."""
    for length, stride in zip(tensor.shape, tensor.stride(), strict=True):
        if length >= LINE // 8 and repeats(
            tensor.as_strided([min(length, LINE)], [stride]).tolist()
        ):
            return True
    return False


def _real(tensor: Tensor) -> Tensor:
    if not tensor.is_complex():
        return tensor
    return torch.view_as_real(tensor.conj() if tensor.is_conj() else tensor)
