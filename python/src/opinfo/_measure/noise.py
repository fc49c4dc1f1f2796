"""The settings of one noisy run, and the sizes of its noise."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import FORMATS, Format

RUNS_IN_A_ROUND = 8
# After the first round the noise is this many times a rounding, so that it crosses every step and
# every tie that a real rounding could cross.
_AMPLIFICATION = 3.0
# Noise near f64's own rounding would be lost in it. So it is made this large, and the changes are
# scaled back.
_LEAST_UNIT = 2.0**-44

LINE = 64
"""So many elements along an axis tell whether its values repeat."""
OF_BITS = 3**0.5 / 2**63
"""This gives the 64-bit integers a variance of 1."""


def repeats(line: Sequence[complex]) -> bool:
    """Whether a few values fill a line. Equal values round alike, so their errors do not cancel."""
    sizes = [abs(value) for value in line if value]
    return len(sizes) >= LINE // 8 and len(set(sizes)) <= len(sizes) // 4


@dataclass(frozen=True)
class Round:
    """What the judge asks for. Its keys are those of `noise` in the protocol."""

    number: int
    steps: Format
    sums: Format
    tf32: bool = False
    function_error: float = 0.0

    @staticmethod
    def read(noise: dict[str, Any]) -> "Round":
        steps, sums = FORMATS[noise["steps"]], FORMATS[noise["sums"]]
        return Round(noise["round"], steps, sums, noise["tf32"], noise["function_error"])

    @property
    def gain(self) -> float:
        """The factor by which all noise is larger than what it stands for."""
        return max(1.0, _LEAST_UNIT / self.steps.unit)

    def runs(self) -> Iterator["Noise"]:
        for index in range(RUNS_IN_A_ROUND):
            yield Noise(self, index)


class Noise:
    """The noise of one run.

    The first round uses random signs, which measure a spread with the fewest runs. Later rounds are
    `thorough`: they look for jumps, and add kinds of noise that take longer. Their noise is
    continuous, so that it parts equal values, and each second run mirrors the one before it.
    """

    def __init__(self, settings: Round, index: int) -> None:
        self.settings = settings
        self.thorough = settings.number > 1
        self.sign = -1.0 if index % 2 else 1.0
        stream = index // 2 if self.thorough else index
        self.random = random.Random(settings.number * RUNS_IN_A_ROUND + stream)
        self.scale = settings.gain * (_AMPLIFICATION * self.sign if self.thorough else 1.0)

    def of_sum(
        self, terms: float, accumulator: Format | None = None, drifts: bool = False
    ) -> float:
        """The typical relative error of adding up terms one by one.

        The errors of equal terms do not cancel, so such a sum `drifts`.
        """
        unit = max(self.settings.sums.unit, accumulator.unit if accumulator else 0.0)
        return unit * (max(terms - 1, 0) / 4 if drifts else math.sqrt(max(terms - 1, 0)) / 2)

    def multiplier(self) -> int:
        """Multiplying the bits of a value by this gives noise that equal values share."""
        return self.random.getrandbits(62) | 1

    def of_scalar(self, value: float, format: Format) -> float:
        """A constant as a kernel may have it after rounding it."""
        if format.holds(value):
            return value
        return value * (1 + self.scale * format.unit * self.random.choice((-1, 1)))
