"""Runs a kernel and its reference once, and pairs each result with its answer."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from .._dtypes import FORMATS, TABLE, Format
from .._errors import AdapterError
from .._measure.runs import NoGradientError, ReferenceRuns
from .nested import Path, leaves, with_replaced

# The float dtype of each part of a complex one.
_PARTS = {"c64": "f32", "c128": "f64"}


@dataclass
class Result:
    """One tensor of the kernel's, which is held to one of the reference's answers."""

    label: str
    tensor: Any
    dtype: str
    answer: int
    """The index of its answer."""
    is_gradient: bool = False
    is_unchanged: bool = False
    """Whether it is an operand that the kernel should have written, and left as it was."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)


class CheckedCall(ABC):
    """A subclass knows the tensors of one library."""

    def __init__(
        self,
        kernel: Callable[..., Any],
        reference: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
    ) -> None:
        self.kernel = kernel
        self.reference = reference
        self.arguments = (args, kwargs)
        found = [(path, leaf) for path, leaf in leaves(self.arguments) if self.is_tensor(leaf)]
        distinct = {id(leaf): (path, leaf) for path, leaf in reversed(found)}
        found = [item for item in found if distinct[id(item[1])][0] == item[0]]
        parameters = _parameter_names(kernel) or _parameter_names(reference)
        self.names = [_operand_name(path, parameters) for path, _ in found]
        self.operands = [leaf for _, leaf in found]
        self.before = [self.copy(operand) for operand in self.operands]
        self.steps = FORMATS["f64"]
        self.answer_paths: list[Path] = []
        self.runs: ReferenceRuns

    @abstractmethod
    def is_tensor(self, item: Any) -> bool: ...

    @abstractmethod
    def as_tensor(self, result: Any) -> Any:
        """A result as one of the library's tensors. It may be any array, or a number."""

    @abstractmethod
    def copy(self, tensor: Any) -> Any: ...

    @abstractmethod
    def dtype_of(self, tensor: Any) -> str:
        """opinfo's name for the dtype."""

    @abstractmethod
    def memory_of(self, tensor: Any) -> tuple[Any, memoryview]:
        """The tensor's bytes in row-major order, and an object that they last as long as."""

    @abstractmethod
    def has_same_bits(self, first: Any, second: Any) -> bool: ...

    @abstractmethod
    def is_in(self, output: Any, operand: int) -> bool:
        """Whether a result lies in the memory of the operand at this index."""

    @abstractmethod
    def has_nan(self, tensor: Any) -> bool: ...

    @abstractmethod
    def distance(self, tensor: Any, answer: Any) -> float:
        """Any measure of how far apart two tensors of one shape are."""

    @abstractmethod
    def make_runs(self, wide: list[bool], results: list[Any]) -> ReferenceRuns:
        """The runs of `call_reference`, given the kernel's results."""

    def call_kernel(self) -> Any:
        args, kwargs = self.arguments
        return self.kernel(*args, **kwargs)

    def gradient_results(self, outputs: list[Any]) -> tuple[list[Result], list[str]]:
        """The kernel's gradients, given its outputs as it returned them, and what is missing."""
        return [], []

    def other_dtypes(self) -> list[str]:
        """Those that the kernel is known to compute in, besides its operands' and its results'."""
        return []

    def uses_tf32(self) -> bool:
        return False

    def call_reference(self, copies: Sequence[Any]) -> list[Any]:
        others = {id(operand): copy for operand, copy in zip(self.operands, copies, strict=True)}
        args, kwargs = with_replaced(self.arguments, others)
        found = _results_in(self.reference(*args, **kwargs))
        self.answer_paths = [path for path, _ in found]
        return [leaf for _, leaf in found]

    def run(self) -> tuple[list[Result], list[str]]:
        """Returns the results to judge, and the problems that need no judge."""
        __tracebackhide__ = True
        found = _results_in(self.call_kernel())
        paths, outputs = [path for path, _ in found], [self.as_tensor(leaf) for _, leaf in found]
        # A backward kernel may reuse this memory.
        kept = [self.copy(output) for output in outputs]
        after = {
            index: self.copy(operand)
            for index, operand in enumerate(self.operands)
            if not self.has_same_bits(operand, self.before[index])
        }
        self._run_reference(outputs)

        runs = self.runs
        if sorted(paths, key=repr) == sorted(self.answer_paths, key=repr):
            order = [self.answer_paths.index(path) for path in paths]
        else:
            order = list(range(len(paths)))
        labels = [_result_label(path, len(paths)) for path in paths]
        results = [*map(Result, labels, kept, map(self.dtype_of, kept), order)]
        written = {index: runs.result_count + at for at, index in enumerate(runs.changed)}
        if len(paths) < runs.result_count:
            written |= self._destinations(len(paths), after, written)
        filled = sum(answer < runs.result_count for answer in written.values())
        if len(paths) + filled != runs.result_count:
            count = runs.result_count
            return [], [f"the kernel gave {len(paths)} results, and the reference {count}"]
        for index, answer in written.items():
            tensor, label = after.get(index, self.before[index]), f"the operand {self.names[index]}"
            dtype = self.dtype_of(tensor)
            results.append(Result(label, tensor, dtype, answer, is_unchanged=index not in after))

        problems = [
            f"the kernel changed its operand {self.names[index]}, which the reference leaves alone"
            for index in after
            if index not in written and not any(self.is_in(out, index) for out in outputs)
        ]
        if all(self._fits(result) is None for result in results):
            gradients, missing = self.gradient_results(outputs)
            results, problems = results + gradients, problems + missing
        problems += filter(None, map(self._fits, results))
        return [result for result in results if self._fits(result) is None], problems

    def _run_reference(self, outputs: list[Any]) -> None:
        __tracebackhide__ = True
        formats = [_format_of(self.dtype_of(tensor)) for tensor in self.before]
        others = map(_format_of, [*map(self.dtype_of, outputs), *self.other_dtypes()])
        # Nothing computes in 8 bits.
        computing = [format for format in (*formats, *others) if format and format.bits > 8]
        self.steps = max(computing, default=FORMATS["f32"])
        # A kernel that takes only f32 and gives bf16 may round its operands, as autocast does.
        has_narrow = any(format and format >= self.steps for format in formats)
        wide = [has_narrow and format is not None and format < self.steps for format in formats]
        self.runs = self.make_runs(wide, outputs)
        try:
            self.runs.compute_answers()
        except NoGradientError:
            raise AdapterError("autograd cannot differentiate the reference's results") from None
        except Exception as error:
            raise AdapterError(
                f"the reference, which gets f64 copies of the float operands, raised "
                f"{type(error).__name__}: {error}"
            ) from error
        if not self.runs.answers:
            raise AdapterError("the reference returned no tensor, and changed no operand")

    def _destinations(
        self, returned: int, after: dict[int, Any], taken: dict[int, int]
    ) -> dict[int, int]:
        """Finds the operands that the kernel writes in place of returning the last results."""
        answers = range(returned, self.runs.result_count)
        changed = [index for index in after if index not in taken]
        shapes = [tuple(self.runs.answers[answer].shape) for answer in answers]
        if [tuple(after[index].shape) for index in changed] == shapes:
            return dict(zip(changed, answers, strict=True))
        # A destination can stay the same: it was left out, or held the answer already.
        found: dict[int, int] = {}
        for answer, shape in zip(answers, shapes, strict=True):
            right = self.runs.answers[answer]
            distances = {
                index: self.distance(after.get(index, tensor), right)
                for index, tensor in enumerate(self.before)
                if tuple(tensor.shape) == shape and index not in found and index not in taken
            }
            if distances and (changed or not returned):
                found[min(distances, key=distances.__getitem__)] = answer
        return found

    def _fits(self, result: Result) -> str | None:
        """Says why a result cannot be held to its answer, if it cannot."""
        answer = self.runs.answers[result.answer]
        if result.shape != tuple(answer.shape):
            due = list(answer.shape)
            return f"{result.label} has the shape {list(result.shape)}, and the reference's {due}"
        kinds = [TABLE[name].kind for name in (result.dtype, self.dtype_of(answer))]
        if kinds.count("complex") == 1:
            return f"{result.label} is {result.dtype}, and the reference's is {kinds[1]}"
        return None


def _format_of(dtype: str) -> Format | None:
    return FORMATS.get(_PARTS.get(dtype, dtype))


def in_parts(dtype: str, shape: Sequence[int]) -> tuple[str, list[int]]:
    """A complex tensor as a real one, with its two parts along one more axis."""
    return (_PARTS[dtype], [*shape, 2]) if dtype in _PARTS else (dtype, [*shape])


def _results_in(returned: Any) -> list[tuple[Path, Any]]:
    return [
        (path, leaf)
        for path, leaf in leaves(returned)
        if isinstance(leaf, (int, float, complex)) or hasattr(leaf, "__array__")
    ]


def _result_label(path: Path, count: int) -> str:
    return "the result" if count == 1 else "result " + "".join(f"[{key!r}]" for key in path)


def _parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return []
    return [item.name for item in parameters if item.kind <= item.POSITIONAL_OR_KEYWORD]


def _operand_name(path: Path, parameters: list[str]) -> str:
    _, key, *rest = path
    if isinstance(key, int):
        key = parameters[key] if key < len(parameters) else f"args[{key}]"
    return str(key) + "".join(f"[{inner!r}]" for inner in rest)
