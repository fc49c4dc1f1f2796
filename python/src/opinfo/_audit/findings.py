"""The lists that the parts of an audit add to. Each entry is one cause, with all its places."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch

from .._torch import NAMES
from .places import Site


@dataclass
class Finding:
    details: dict[str, Any]
    """The keys of the report, apart from the places."""
    sites: dict[Site, None] = field(default_factory=dict)
    is_warning: bool = False

    @property
    def order(self) -> int:
        return min(site.index for site in self.sites)

    def describe(self) -> dict[str, Any]:
        return {**self.details, "places": [site.describe() for site in self.sites]}


class Findings:
    def __init__(self) -> None:
        self.by_cause: dict[Hashable, Finding] = {}
        self.unjudged: dict[str, dict[Site, None]] = {}
        self.notes: dict[str, None] = {}
        self.errors: dict[str, None] = {}

    def add(
        self,
        key: Hashable,
        sites: Iterable[Site],
        details: dict[str, Any],
        is_warning: bool = False,
    ) -> None:
        """Only the first `details` of a cause count."""
        finding = self.by_cause.setdefault(key, Finding(details, is_warning=is_warning))
        finding.sites.update(dict.fromkeys(sites))

    def add_unjudged(self, reason: str, site: Site | None = None) -> None:
        self.unjudged.setdefault(reason, {}).update({site: None} if site else {})

    def describe(self) -> dict[str, Any]:
        findings = sorted(self.by_cause.values(), key=lambda finding: finding.order)
        return {
            "findings": [finding.describe() for finding in findings if not finding.is_warning],
            "warnings": [finding.describe() for finding in findings if finding.is_warning],
            "unjudged": [
                {"reason": reason, "places": [site.describe() for site in sites]}
                for reason, sites in self.unjudged.items()
            ],
            "notes": [*self.notes],
            "errors": [*self.errors],
        }


def is_float(dtype: torch.dtype) -> bool:
    """Whether it is a float dtype that opinfo has a name for."""
    return dtype in _FLOATS


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


_FLOATS = frozenset(dtype for dtype in NAMES if dtype.is_floating_point)
