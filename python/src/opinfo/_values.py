"""Values that have structure, which the worker draws for an operand."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from math import prod
from typing import Any

Lengths = Mapping[str, Any]
"""The length of each dimension, and the value of each attribute."""


class Values:
    """Integers of a structure that a kernel relies on. They have the backend's index dtype.

    Each length is the name of a dimension or of an integer attribute, a number, or a product such
    as `"pages * page_size"`.

    >>> from opinfo import Operand
    >>> offsets = Operand("sequences + 1", values=Values.offsets("tokens"), dtype="i32")
    """

    def __init__(
        self, length: str | int, draw: Callable[[random.Random, tuple[int, ...], int], list[int]], /
    ) -> None:
        self._factors = [factor.strip() for factor in str(length).split("*")]
        self._draw = draw

    @staticmethod
    def permutation(length: str | int) -> Values:
        """Each row holds different indices below `length`. A row of that length holds them all."""

        def draw(rng: random.Random, shape: tuple[int, ...], bound: int) -> list[int]:
            rows, width = prod(shape[:-1]), prod(shape[-1:])
            return [index for _ in range(rows) for index in _distinct(rng, bound, width)]

        return Values(length, draw)

    @staticmethod
    def block_table(blocks: str | int) -> Values:
        """Indices below `blocks` in random order. None repeats, as far as there are enough."""
        return Values(blocks, lambda rng, shape, bound: _distinct(rng, bound, prod(shape)))

    @staticmethod
    def offsets(total: str | int) -> Values:
        """Cumulative lengths, which rise from 0 to `total` in each row. No length is zero, as far
        as `total` allows."""

        def draw(rng: random.Random, shape: tuple[int, ...], end: int) -> list[int]:
            cuts, offsets = max(prod(shape[-1:]) - 2, 0), []
            for _ in range(prod(shape[:-1])):
                inner = [1 + at for at in _distinct(rng, end - 1, cuts)] if end > 1 else [0] * cuts
                offsets += [0, *sorted(inner), end][-prod(shape[-1:]) :]
            return offsets

        return Values(total, draw)

    @staticmethod
    def lengths(most: str | int) -> Values:
        """Lengths from 1 to `most`. Where there are three or more, both ends are among them."""

        def draw(rng: random.Random, shape: tuple[int, ...], longest: int) -> list[int]:
            lengths = [min(rng.randint(1, max(longest, 1)), longest) for _ in range(prod(shape))]
            if len(lengths) > 2:
                lengths[:2] = longest, min(1, longest)
            rng.shuffle(lengths)
            return lengths

        return Values(most, draw)

    @staticmethod
    def targets(classes: str | int, ignored: int = -100) -> Values:
        """Indices below `classes`. About a quarter are `ignored` instead, but never all."""

        def draw(rng: random.Random, shape: tuple[int, ...], bound: int) -> list[int]:
            count = prod(shape)
            skipped = (count + 2) // 4
            targets = [ignored] * skipped + rng.choices(range(bound), k=count - skipped)
            rng.shuffle(targets)
            return targets

        return Values(classes, draw)

    @staticmethod
    def _uniform(low: int, high: int) -> Values:
        return Values(1, lambda rng, shape, _: rng.choices(range(low, high + 1), k=prod(shape)))

    def _names(self) -> Iterator[str]:
        return (factor for factor in self._factors if not factor.isdigit())

    def _drawn(self, rng: random.Random, shape: tuple[int, ...], lengths: Lengths) -> list[int]:
        if 0 in shape:
            return []
        factors = (int(f) if f.isdigit() else lengths[f] for f in self._factors)
        return self._draw(rng, shape, prod(factors))


def _distinct(rng: random.Random, bound: int, count: int) -> list[int]:
    """`count` indices below `bound`, of which one repeats only after all have come."""

    def rounds() -> Iterator[int]:
        while bound:
            yield from rng.sample(range(bound), min(bound, count))

    return list(islice(rounds(), count))
