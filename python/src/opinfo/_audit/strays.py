"""Traces stray dtypes back to their sources, and groups them by cause."""

import dis
import inspect
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import torch

from .._torch import NAMES
from .findings import Findings
from .origins import Origin, Origins, ancestors
from .places import Site


@dataclass
class _Cause:
    details: dict[str, Any]
    sources: dict[Origin, dict[str, Any]] = field(default_factory=dict)
    sites: dict[Site, None] = field(default_factory=dict)


class Strays:
    def __init__(self, origins: Origins) -> None:
        self._origins = origins
        self._uses: dict[tuple[Origin, torch.dtype, Site], str | None] = {}

    def add(self, origin: Origin, expected: torch.dtype, site: Site, message: str | None) -> None:
        """Without PyTorch's error `message`, the tensor has silently promoted others."""
        self._uses.setdefault((origin, expected, site), message)

    def report(self, findings: Findings) -> None:
        causes: dict[Hashable, _Cause] = {}
        # PyTorch's own error is the best start of a finding.
        uses = sorted(self._uses.items(), key=lambda use: use[1] is None)
        for (origin, expected, site), message in uses:
            _trace(causes, origin, expected, site, message)
        serious = set(causes)

        # Any other promotion is harmless if the program casts its result back.
        settled = ancestors([*self._origins.cast_back, *(origin for origin, _, _ in self._uses)])
        for origin in self._origins.promotions:
            if origin not in settled and origin.promotes and origin.site:
                _trace(causes, origin, origin.promotes, origin.site, None)
        for key, cause in causes.items():
            details = {**cause.details, "sources": [*cause.sources.values()]}
            findings.add(key, cause.sites, details, is_warning=key not in serious)


def _trace(
    causes: dict[Hashable, _Cause],
    stray: Origin,
    expected: torch.dtype,
    site: Site,
    message: str | None,
) -> None:
    following = ancestors([stray])
    for source in [origin for origin in following if origin.kind != "step"]:
        path = [source]
        while later := following[path[-1]]:
            path.append(later)
        exit = _exit_of(path)
        key = (stray.dtype, expected, _cause_of(source, exit))
        details = {
            "cause": "stray",
            "found": NAMES[stray.dtype],
            "expected": NAMES[expected],
            "message": message,
            "returned_at": exit and exit.describe(),
        }
        cause = causes.setdefault(key, _Cause(details))
        cause.sites[site] = None
        if source not in cause.sources:
            cause.sources[source] = _describe(path)


def _cause_of(source: Origin, exit: Site | None) -> Hashable:
    """What the sources share that one change to the program's code would mend."""
    if exit and exit.module:
        return exit.module.kind
    if source.site:
        return source.site.file, source.site.line
    return source.kind, source.module and source.module.kind


def _exit_of(path: list[Origin]) -> Site | None:
    """Where the module of a source returns the stray tensor, if it has promoted nothing by then."""
    for origin in path:
        if origin.promotes:
            return None
        if origin.returned_by and origin.site and origin.returned_by[0].contains(path[0].module):
            module, forward = origin.returned_by
            return Site("return", module, *_return_line(forward, origin.site))
    return None


def _return_line(forward: Any, made: Site) -> tuple[str, int]:
    """The first `return` of a function after the place that made its result."""
    code = getattr(inspect.unwrap(forward), "__code__", None)
    if code is None or forward.__module__.startswith("torch."):
        return made.file, made.line
    returns = [step.offset for step in dis.get_instructions(code) if step.opname == "RETURN_VALUE"]
    lines = sorted(
        line
        for start, end, line in code.co_lines()
        if line and any(start <= at < end for at in returns)
    )
    later = [line for line in lines if code.co_filename == made.file and line >= made.line]
    return code.co_filename, [*later, *lines[-1:], code.co_firstlineno][0]


def _describe(path: list[Origin]) -> dict[str, Any]:
    source, *steps = path
    return {
        "kind": source.kind,
        "name": source.name,
        "place": source.site and source.site.describe(),
        "path": [
            {**step.site.describe(), "promotes": step.promotes and NAMES[step.promotes]}
            for step in reversed(steps)
            if step.site
        ],
    }
