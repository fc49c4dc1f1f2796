"""Limits, which tell opinfo about calls that a library's API cannot express."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ._describe import without_none


class Limit:
    """Describes calls that a kernel's API cannot express, such as padding for a pool without any.

    opinfo adjusts its samples to the limit, and leaves out those that it cannot adjust. They are
    reported as not covered, and never count as refused.

    Create a limit with one of the static methods:

    >>> limits = [Limit.uniform("stride"), Limit.fixed("padding", [0, 0])]
    """

    def __init__(self, _kind: str, /, **_keys: object) -> None:
        self._description: dict[str, Any] = without_none(kind=_kind, **_keys)

    @staticmethod
    def fixed(attr: str, value: object) -> Limit:
        """The attribute always has this value, so the kernel need not take it."""
        return Limit.one_of(attr, [value])

    @staticmethod
    def one_of(attr: str, values: Iterable[object]) -> Limit:
        """The attribute has one of these values."""
        return Limit("one_of", attr=attr, values=list(values))

    @staticmethod
    def single_precision(attr: str) -> Limit:
        """A scalar is passed as f32, even beside f64 tensors."""
        return Limit("single_precision", attr=attr)

    @staticmethod
    def uniform(attr: str) -> Limit:
        """All entries of a list are equal, as when one stride serves both axes."""
        return Limit("uniform", attr=attr)

    @staticmethod
    def last_axis(attr: str) -> Limit:
        """The attribute names the first operand's last axis, so the kernel need not take it."""
        return Limit("last_axis", attr=attr)

    @staticmethod
    def single_axis(attr: str) -> Limit:
        """A list of axes holds exactly one axis."""
        return Limit("single_axis", attr=attr)

    @staticmethod
    def rank(operand: str, least: int, most: int) -> Limit:
        """The operand has from `least` to `most` axes."""
        return Limit("rank", operand=operand, min=least, max=most)

    @staticmethod
    def without(operand: str) -> Limit:
        """An optional operand is never passed."""
        return Limit("without", operand=operand)

    @staticmethod
    def always(operand: str) -> Limit:
        """An optional operand is always passed."""
        return Limit("always", operand=operand)

    @staticmethod
    def together(first: str, second: str) -> Limit:
        """Two optional operands are both passed, or neither is."""
        return Limit("together", operands=[first, second])

    @staticmethod
    def same_shapes() -> Limit:
        """All operands have one shape: there is no broadcasting."""
        return Limit("same_shapes")

    @staticmethod
    def longest_axis(length: int) -> Limit:
        """No axis is longer than this."""
        return Limit("longest_axis", length=length)

    @staticmethod
    def non_empty(operand: str) -> Limit:
        """The library's specification does not define the result when this operand is empty."""
        return Limit("non_empty", operand=operand)

    @staticmethod
    def defines(sample: str) -> Limit:
        """The library's specification defines a result for the `invalid` sample of this name."""
        return Limit("defines", sample=sample)

    @staticmethod
    def outputs(count: int) -> Limit:
        """The library gives only the first `count` outputs, as a `sort` without indices does."""
        return Limit("outputs", count=count)

    def _implied_attr(self) -> str | None:
        """The attribute whose value this limit fixes, so that a kernel need not take it."""
        limit = self._description
        is_implied = limit["kind"] == "last_axis" or len(limit.get("values", ())) == 1
        return limit["attr"] if is_implied else None
