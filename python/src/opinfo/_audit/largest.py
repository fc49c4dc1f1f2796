"""Keeps the largest value that each site and each module has computed."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from .._measure.runs import MASKED
from .._torch import NAMES
from .places import ModuleName, Site
from .shadows import NEAR_LIMIT, limits_of


def finite_range(values: Tensor) -> tuple[float, float]:
    low, high = torch.aminmax(values.nan_to_num(0.0, 0.0, 0.0))
    return float(low), float(high)


def is_mask_value(value: float, greatest: float) -> bool:
    """Whether programs use this number for "as low as can be", in a dtype with that limit."""
    return value < MASKED or NEAR_LIMIT * greatest <= -value <= greatest


def note_largest(site: Site, dtype: torch.dtype, low: float, high: float) -> None:
    low = 0.0 if is_mask_value(low, limits_of(dtype).greatest) else low
    site.largest[dtype] = max(site.largest.get(dtype, 0.0), high, -low)


def largest_by_module(sites: Iterable[Site]) -> list[dict[str, Any]]:
    largest: dict[tuple[ModuleName, bool, torch.dtype], float] = {}
    for site in sites:
        if site.module:
            for dtype, value in site.largest.items():
                key = (site.module, site.is_backward, dtype)
                largest[key] = max(largest.get(key, 0.0), value)
    return [
        {
            "model": module.model,
            "module": module.path,
            "class": module.kind,
            "pass": "backward" if is_backward else "forward",
            "dtype": NAMES[dtype],
            "largest": value,
            "limit": limits_of(dtype).greatest,
        }
        for (module, is_backward, dtype), value in largest.items()
    ]
