"""Constraints, which say what a kernel needs of shapes and attributes."""

from __future__ import annotations

import copy
from typing import Any

from ._describe import DTypes, caller_location, dtype_names, without_none


class Constraint:
    """A kernel must refuse a call that breaks its constraint, or answer it rightly.

    opinfo adjusts its samples to the constraint, and sends a few that break it. Create one with a
    static method:

    >>> constraints = [
    ...     Constraint.contiguous("input"),
    ...     Constraint.multiple("weight", 1, 8).only(dtypes=["f16"]).named_in_refusal(),
    ... ]
    """

    def __init__(self, _name: str, _measure: str, /, **_keys: object) -> None:
        self._keys = without_none(name=_name, measure=_measure, source=caller_location(), **_keys)

    @staticmethod
    def multiple(operand: str, axis: int, of: int) -> Constraint:
        """The length of an axis is a multiple of a number. Negative axes count from the end."""
        return Constraint(operand, "axis", axis=axis, multiple_of=of)

    @staticmethod
    def power_of_two(operand: str, axis: int) -> Constraint:
        """The length of an axis is a power of two."""
        return Constraint(operand, "axis", axis=axis, power_of_two=True)

    @staticmethod
    def length(operand: str, axis: int, least: int = 0, most: int | None = None) -> Constraint:
        """The length of an axis is in a range."""
        return Constraint(operand, "axis", axis=axis, min=least, max=most)

    @staticmethod
    def rank(operand: str, least: int, most: int) -> Constraint:
        """The number of axes is in a range."""
        return Constraint(operand, "rank", min=least, max=most)

    @staticmethod
    def attr_multiple(attr: str, of: int) -> Constraint:
        """An integer attribute, or each entry of a list, is a multiple of a number."""
        return Constraint(attr, "attr", multiple_of=of)

    @staticmethod
    def attr_within(attr: str, least: int, most: int) -> Constraint:
        """An integer attribute, or each entry of a list, is in a range."""
        return Constraint(attr, "attr", min=least, max=most)

    @staticmethod
    def contiguous(operand: str) -> Constraint:
        """The operand is row-major, without gaps."""
        return Constraint(operand, "contiguous")

    @staticmethod
    def non_empty(operand: str) -> Constraint:
        """The operand has at least one element."""
        return Constraint(operand, "non_empty")

    def only(self, *, dtypes: DTypes | None = None, device: str | None = None) -> Constraint:
        """The same constraint, but only in these dtypes or on this device."""
        return self._with(dtypes=None if dtypes is None else dtype_names(dtypes), device=device)

    def named_in_refusal(self) -> Constraint:
        """The same constraint, whose refusal must also name the operand and the limit."""
        return self._with(named_in_refusal=True)

    def _with(self, **keys: object) -> Constraint:
        changed = copy.copy(self)
        changed._keys = self._keys | without_none(**keys)
        return changed

    def _describe(self) -> dict[str, Any]:
        return self._keys
