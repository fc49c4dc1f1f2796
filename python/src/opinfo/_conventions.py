"""The `conventions` of a backend, as the rules that the protocol has."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._describe import dtype_names

Conventions = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]
"""The name of a preset, one rule, or a list of those."""

_TAKE_A_DTYPE = """indices comparisons integer_sums integer_division integer_functions result
    accumulator quantizes_activations"""


def as_rules(preset: str, conventions: Conventions | None) -> list[dict[str, Any]]:
    given = [conventions] if isinstance(conventions, (str, Mapping)) else conventions or ()
    return [_as_rule(rule) for rule in (preset, *given)]


def _as_rule(rule: str | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(rule, str):
        return {"preset": rule}
    return {key: _as_json(key, value) for key, value in rule.items()}


def _as_json(key: str, value: Any) -> Any:
    if key == "dtypes":
        return dtype_names(value)
    if key in _TAKE_A_DTYPE.split() and value is not None:
        return dtype_names([value])[0]
    return sorted(value) if isinstance(value, (set, frozenset)) else value
