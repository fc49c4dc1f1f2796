"""Runs a reference with and without noise, whatever library its arrays are of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import combinations
from math import prod
from statistics import fmean
from typing import Any

from .noise import RUNS_IN_A_ROUND, Noise, Round

Function = Callable[[Sequence[Any]], Sequence[Any]]
"""Takes the f64 copies of the operands, and gives the results."""

# One step of Python takes about as long as writing this many elements.
WORK_OF_A_STEP = 10_000
# A value below this is taken for a mask, which may overflow without harm.
MASKED = -1e8
# About so many elements show whether the changes of an answer have few causes.
_COMPARED = 256


class NoGradientError(Exception):
    """Autograd cannot differentiate the reference."""


class ReferenceRuns(ABC):
    """The runs of one reference on one set of operands.

    `answers` has the results, then the operands in `changed`, and then any gradients. `wide` says
    of each operand whether its dtype is wider than the one that the kernel computes in.
    """

    def __init__(self, function: Function, operands: Sequence[Any], wide: Sequence[bool]) -> None:
        self.function = function
        self.operands = operands
        self.wide = wide
        self.answers: list[Any] = []
        self.result_count = 0
        self.changed: list[int] = []
        """The indices of the operands that the reference writes."""
        self.work = 0
        self.is_random = False

    @abstractmethod
    def compute_answers(self) -> None:
        """Runs the reference without noise, and sets the attributes."""

    @abstractmethod
    def largest_intermediate(self) -> float:
        """The size of the largest finite value that a step computes."""

    @abstractmethod
    def _run(self, noise: Noise) -> list[Any]:
        """The counterparts of `answers` under this noise."""

    @abstractmethod
    def _with_unseen_steps(self, result: Any, noise: Noise) -> Any:
        """A result with two roundings of itself, and one of a result of the median size. That
        stands in for steps that could not be given noise."""

    @abstractmethod
    def _add_change(self, total: Any, noisy: Any, answer: Any, thorough: bool) -> Any:
        """Adds the squared change to `total`, or if `thorough` keeps the largest change.

        `total` is None at first. A change that is not finite must not make it infinite.
        """

    @abstractmethod
    def _finish(self, total: Any, factor: float, thorough: bool) -> Any:
        """`total` times `factor`, after taking its root unless `thorough`."""

    def changes(self, settings: Round) -> list[Any]:
        """How far each answer moves in one round of runs, in f64.

        That is the root mean square in the first round, and the largest change in later ones.
        """
        thorough = settings.number > 1
        totals: list[Any] = [None] * len(self.answers)
        directions: list[list[list[int]]] = [[] for _ in self.answers]
        for noise in settings.runs():
            try:
                noisy = self._run(noise)
            except Exception:
                # Noise can fail a step's own check, such as that probabilities add up to 1.
                noisy = [self._with_unseen_steps(answer, noise) for answer in self.answers]
            for index, (moved, answer) in enumerate(zip(noisy, self.answers, strict=False)):
                if moved.shape == answer.shape:
                    totals[index] = self._add_change(totals[index], moved, answer, thorough)
                    if thorough and noise.sign > 0:
                        directions[index].append(_directions(moved, answer))
            del noisy
        factor = (1.0 if thorough else RUNS_IN_A_ROUND**-0.5) / settings.gain
        for index, answer in enumerate(self.answers):
            if totals[index] is None:
                totals[index] = self._add_change(None, answer, answer, thorough)
        return [
            self._finish(total, factor * _for_shared_errors(seen), thorough)
            for total, seen in zip(totals, directions, strict=True)
        ]


def _directions(moved: Any, answer: Any) -> list[int]:
    """Which way a run has moved each of some elements."""
    step = (prod(answer.shape) // _COMPARED) | 1
    pairs = zip(*(item.reshape(-1)[::step].tolist() for item in (moved, answer)), strict=True)
    return [(new.real > old.real) - (new.real < old.real) for new, old in pairs]


def _for_shared_errors(directions: list[list[int]]) -> float:
    """The factor by which changes are widened, where a few roundings decide all of them.

    The judge expects the errors of many elements to average out. They do not if they all come from
    one rounding, as those of a softmax over two keys do. Independent runs then move the elements
    all alike or all contrary.
    """
    agreements = []
    for first, second in combinations(directions, 2):
        products = [a * b for a, b in zip(first, second, strict=True) if a and b]
        if len(products) >= _COMPARED // 16:
            agreements.append((sum(products) / len(products)) ** 2)
    return max(1.0, 2 * float(fmean(agreements) ** 0.25)) if agreements else 1.0
