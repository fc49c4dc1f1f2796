"""The runs of a NumPy reference.

Its operands are of a subclass of `ndarray` that sees each step. A reference can leave that
subclass, as `np.asarray` and SciPy do, so the operands themselves always get the noise of a
rounding too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from .._dtypes import BY_SPELLING, FORMATS, Format
from .._numpy_arrays import Array
from .noise import LINE, OF_BITS, Noise, repeats
from .runs import MASKED, WORK_OF_A_STEP, ReferenceRuns

# These only move, choose or compare values, and so round nothing.
_EXACT = frozenset(
    """
    negative positive absolute fabs sign copysign maximum minimum fmax fmin clip floor ceil rint
    trunc round around conjugate real imag where select max min amax amin nanmax nanmin sort argsort
    argmax argmin partition argpartition take take_along_axis put_along_axis concatenate stack
    hstack vstack split array_split reshape ravel transpose swapaxes moveaxis squeeze expand_dims
    broadcast_to broadcast_arrays atleast_1d atleast_2d flip roll tile repeat pad tril triu diag
    diagonal copy copyto zeros_like ones_like full_like empty_like nan_to_num sliding_window_view
    """.split()  # noqa: SIM905
)
_PRODUCTS = frozenset(["matmul", "dot", "inner", "vecdot", "tensordot", "einsum"])


class _Run:
    """The noise and the counts of one run."""

    def __init__(self, noise: Noise | None) -> None:
        self.noise = noise
        self.generator = np.random.default_rng(noise.random.getrandbits(32) if noise else 0)
        self.work = 0
        self.largest: float | None = None

    def moved(self, array: Any, size: float, format: Format | None = None) -> Any:
        """The array with a rounding in `format`, and another relative error of this size."""
        if self.noise is None or not _is_inexact(array):
            return array
        format = format or self.noise.settings.steps
        size = math.hypot(format.unit, size)
        if self.noise.thorough and array.dtype.kind == "f" and _has_repeats(array):
            bits = array.view(np.int64) * self.noise.multiplier()
            moved = array * (1 + bits * (size * self.noise.scale * OF_BITS))
        else:
            moved = array * (1 + self.random(array.shape, size))
        if self.noise.thorough and format.has_short_range and array.dtype.kind == "f":
            # A subnormal result is off by more, but keeps its sign. A zero stays exact.
            moved = np.sign(moved) * abs(abs(moved) + self.random(array.shape, format.least))
        return moved

    def random(self, shape: tuple[int, ...], size: float) -> Any:
        assert self.noise is not None
        values = self.generator.random(shape) - 0.5
        values = values * 12**0.5 if self.noise.thorough else np.sign(values)
        return values * (size * self.noise.scale)

    def step(
        self, function: Callable[..., Any], name: str, is_sum: bool, args: Any, kwargs: Any
    ) -> Any:
        args, kwargs = _plain(args), {key: _plain(value) for key, value in kwargs.items()}
        if kwargs.get("dtype") is not None and _format_of(np.dtype(kwargs["dtype"])):
            kwargs["dtype"] = np.float64
        noise, summing = None if name in _EXACT else self.noise, 0.0
        arrays = [arg for arg in args if _is_inexact(arg)]
        if noise and is_sum and arrays:
            first = arrays[0]
            terms = max(first.shape, default=1) if name in _PRODUCTS else first.size
            summing = noise.of_sum(terms, drifts=noise.thorough and _has_repeats(first))
            args = [self.moved(arg, summing) for arg in args]
        elif self.noise and self.noise.thorough:
            steps = self.noise.settings.steps
            args = [self.noise.of_scalar(a, steps) if type(a) is float else a for a in args]
        results = function(*args, **kwargs)
        self.work += WORK_OF_A_STEP
        is_many = isinstance(results, (list, tuple))
        adopted = [self._adopt(result, noise, summing) for result in _listed(results)]
        return getattr(type(results), "_make", type(results))(adopted) if is_many else adopted[0]

    def _adopt(self, result: Any, noise: Noise | None, summing: float) -> Any:
        if not _is_inexact(result):
            return result
        result = np.asarray(result)
        self.work += result.size
        if self.largest is not None:
            counts = np.isfinite(result) & (result.real >= MASKED)
            self.largest = float(abs(result).max(initial=self.largest, where=counts))
        if noise and result.flags.writeable:
            result[...] = self.moved(result, summing)
        return result.view(Traced)


_RUN: ContextVar[_Run] = ContextVar("run", default=_Run(None))  # noqa: B039


class Traced(np.ndarray[Any, Any]):
    """An f64 array that comes from an operand in the kernel's dtype."""

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        is_sum = method not in ("__call__", "at") or ufunc.signature is not None
        return _RUN.get().step(getattr(ufunc, method), ufunc.__name__, is_sum, args, kwargs)

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _RUN.get().step(func, func.__name__, True, args, kwargs)

    def dot(self, other: Any, out: Any = None) -> Any:
        return np.dot(self, other, out)

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        """A cast to a float keeps the array wide, and counts as a rounding."""
        format, plain = _format_of(np.dtype(dtype)), self.view(np.ndarray)
        if format is None or plain.dtype != np.float64:
            return plain.astype(dtype, *args, **kwargs)
        return np.array(_RUN.get().moved(plain, 0.0, format)).view(Traced)


class NumPyRuns(ReferenceRuns):
    _takes_subclass = True

    def compute_answers(self) -> None:
        run = _Run(None)
        try:
            results, given = self._results(run)
        except TypeError:
            # Compiled code, such as Numba's, may take only the base class.
            self._takes_subclass = False
            results, given = self._results(run)
        pairs = enumerate(zip(given, self.operands, strict=True))
        self.changed = [
            i for i, (now, was) in pairs if _plain(now).tobytes() != _wide(was).tobytes()
        ]
        self.work, self.result_count = run.work, len(results)
        self.answers = [np.asarray(item) for item in (*results, *(given[i] for i in self.changed))]

    def largest_intermediate(self) -> float:
        run = _Run(None)
        run.largest = 0.0
        self._results(run)
        return run.largest

    def _run(self, noise: Noise) -> list[Array]:
        run = _Run(noise)
        results, given = self._results(run)
        return [
            np.asarray(item if isinstance(item, Traced) else self._with_unseen_steps(item, noise))
            for item in (*results, *(given[index] for index in self.changed))
        ]

    def _results(self, run: _Run) -> tuple[Sequence[Any], list[Any]]:
        token = _RUN.set(run)
        try:
            with np.errstate(all="ignore"):
                given = [*map(self._given, self.operands, self.wide)]
                return self.function(given), given
        finally:
            _RUN.reset(token)

    def _given(self, operand: Array, is_wide: bool) -> Array:
        format = FORMATS["f32"] if is_wide else None
        copy = np.asarray(_RUN.get().moved(_wide(operand), 0.0, format))
        is_traced = _is_inexact(copy) and not is_wide and self._takes_subclass
        return copy.view(Traced) if is_traced else copy

    def _with_unseen_steps(self, result: Any, noise: Noise) -> Array:
        array, run, unit = np.asarray(result), _Run(noise), noise.settings.steps.unit
        if not _is_inexact(array) or not array.size:
            return array
        ordinary = float(np.median(np.nan_to_num(abs(array), posinf=0)))
        return np.asarray(run.moved(array, 2 * unit) + run.random(array.shape, unit * ordinary))

    def _add_change(self, total: Any, noisy: Array, answer: Array, thorough: bool) -> Any:
        with np.errstate(all="ignore"):
            change = abs(_real(noisy) - _real(answer))
            change = np.nan_to_num(change if thorough else change * change, posinf=0)
            return change if total is None else (np.maximum if thorough else np.add)(total, change)

    def _finish(self, total: Any, factor: float, thorough: bool) -> Array:
        return np.asarray((total if thorough else np.sqrt(total)) * factor)


def _has_repeats(array: Array) -> bool:
    """Whether a few values fill the first line along some axis."""
    axes = range(array.ndim if array.size else 0)
    lines = (array[tuple(slice(LINE) if at == axis else 0 for at in axes)] for axis in axes)
    return any(repeats(line.tolist()) for line in lines)


def _format_of(dtype: np.dtype[Any]) -> Format | None:
    return FORMATS.get(BY_SPELLING.get(dtype.name, ""))


def _wide(array: Array) -> Array:
    if array.dtype.kind == "c":
        return array.astype(np.complex128)
    return array.astype(np.float64) if _format_of(array.dtype) else array.copy()


def _real(array: Array) -> Array:
    is_complex = array.dtype.kind == "c"
    return (np.stack([array.real, array.imag], -1) if is_complex else array).astype(np.float64)


def _is_inexact(item: Any) -> bool:
    return isinstance(item, (np.ndarray, np.generic)) and item.dtype in (np.float64, np.complex128)


def _listed(results: Any) -> Sequence[Any]:
    return results if isinstance(results, (list, tuple)) else [results]


def _plain(item: Any) -> Any:
    if isinstance(item, Traced):
        return item.view(np.ndarray)
    return type(item)(map(_plain, item)) if type(item) in (list, tuple) else item
