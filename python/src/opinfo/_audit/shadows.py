"""The values that a tensor would hold, had nothing left the range of its dtype.

Only a storage that differs from those values has such a *shadow*, in a wider dtype.
"""

from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from .._dtypes import FORMATS
from .._torch import NAMES
from .places import ModuleName, Site

# Programs write a mask, or clamp an overflow, with a number that is at least this near the limit.
NEAR_LIMIT = 0.97


class Limits(NamedTuple):
    greatest: float
    least: float
    least_normal: float
    unit: float
    has_short_range: bool


@cache
def limits_of(dtype: torch.dtype) -> Limits:
    format, info = FORMATS[NAMES[dtype]], torch.finfo(dtype)
    return Limits(info.max, format.least, info.tiny, format.unit, format.has_short_range)


@dataclass(eq=False)
class Loss:
    """One site has lost values that a wider dtype keeps."""

    kind: str
    """`overflow`, `nan` or `underflow`."""
    site: Site
    dtype: torch.dtype
    is_mask: bool
    """Whether a very negative number has only become -inf."""
    first: float
    largest: float = 0.0
    shows_at: Site | None = None
    """Where it has changed a result for good."""
    unused: dict[Site, int] = field(default_factory=dict)
    """For each site, how many of its results are changed by this, and were used by no op."""
    carriers: dict[ModuleName, None] = field(default_factory=dict)
    """The modules whose weights have met the value while it was out of range."""

    @property
    def is_too_large(self) -> bool:
        return self.kind != "underflow" and not self.is_mask


@dataclass(eq=False)
class Shadow:
    values: Tensor
    """One for each element of the storage."""
    dtype: torch.dtype
    losses: frozenset[Loss]
    unused_from: Site | None = None

    def of(self, tensor: Tensor) -> Tensor:
        return self.values.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def shadow_of(tensor: Tensor) -> Shadow | None:
    shadow: Shadow | None = getattr(tensor.untyped_storage(), "_opinfo_shadow", None)
    is_current = shadow and shadow.dtype is tensor.dtype and len(shadow.values) == _length(tensor)
    return shadow if is_current else None


def set_shadow(tensor: Tensor, values: Tensor | None, losses: frozenset[Loss]) -> Shadow | None:
    """Without `values`, the tensor holds what it should. The rest of its storage stays so."""
    storage, shadow = tensor.untyped_storage(), shadow_of(tensor)
    if tensor.numel() == _length(tensor):
        shadow = None
    if shadow:
        shadow.losses |= losses
        shadow.of(tensor).copy_(tensor if values is None else values)
    elif (
        values is not None
        and values.is_contiguous()
        and tensor.is_contiguous()
        and tensor.numel() == _length(tensor)
    ):
        shadow = Shadow(values.view(-1), tensor.dtype, losses)
    elif values is not None:
        shadow = Shadow(
            tensor.as_strided([_length(tensor)], [1], 0).to(values.dtype), tensor.dtype, losses
        )
        shadow.of(tensor).copy_(values)
    storage._opinfo_shadow = shadow  # type: ignore[attr-defined]
    return shadow


def matters(
    got: Tensor, true: Tensor, limits: Limits, share: float, counts: Tensor | None = None
) -> bool:
    """Whether an element is off by more than this share of itself and of an ordinary one.

    `counts` says which elements to look at.
    """
    sizes = true.abs()
    ordinary = sizes.masked_fill(~(sizes < NEAR_LIMIT * limits.greatest), 0)
    scale = torch.linalg.vector_norm(ordinary, dtype=sizes.dtype) / max(true.numel(), 1) ** 0.5
    del ordinary
    is_off = sizes.isfinite()
    is_off &= ~((true - got.to(true.dtype)).abs_() <= sizes.add_(scale).mul_(share))
    return bool((is_off if counts is None else is_off & counts).any())


def _length(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // tensor.element_size()
