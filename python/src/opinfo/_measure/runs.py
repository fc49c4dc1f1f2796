"""Runs a reference with and without noise, whatever library its arrays are of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from .._errors import AdapterError
from .noise import RUNS_IN_A_ROUND, Noise, Round

Function = Callable[[Sequence[Any]], Sequence[Any]]
"""Takes the f64 copies of the operands, and gives the results."""

# One step of Python takes about as long as writing this many elements.
WORK_OF_A_STEP = 10_000


class NoGradientError(Exception):
    """Autograd cannot differentiate the reference."""


class ReferenceRuns(ABC):
    """The runs of one reference on one set of operands.

    `answers` has the results, then the operands in `changed`, and then any gradients. `wide` says of
    each operand whether its dtype is wider than the one that the kernel computes in.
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
        errors = []
        for noise in settings.runs():
            try:
                noisy = self._run(noise)
            except Exception as error:
                # Noise can take a step out of its domain, as it can make a matrix singular.
                errors.append(error)
                continue
            for index, (moved, answer) in enumerate(zip(noisy, self.answers, strict=False)):
                if moved.shape == answer.shape:
                    totals[index] = self._add_change(totals[index], moved, answer, thorough)
            del noisy
        if len(errors) == RUNS_IN_A_ROUND and not thorough:
            raise AdapterError(
                f"the reference fails once its steps are rounded to {settings.steps.name}: "
                f"{type(errors[0]).__name__}: {errors[0]}"
            ) from errors[0]
        factor = (1.0 if thorough else (RUNS_IN_A_ROUND - len(errors)) ** -0.5) / settings.gain
        for index, answer in enumerate(self.answers):
            if totals[index] is None:
                totals[index] = self._add_change(None, answer, answer, thorough)
        return [self._finish(total, factor, thorough) for total in totals]
