"""The runs of a PyTorch reference, which sees f64 copies of its operands and of all it uses."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from .._dtypes import Format
from .._torch import DTYPES
from . import torch_memory
from .noise import Noise
from .runs import Function, NoGradientError, ReferenceRuns
from .torch_jitter import Jitter
from .torch_steps import Steps
from .torch_wide import Mark, format_of, is_inexact, mark_of, replaced, set_mark, widest

# A reference that calls one of these computes where no step can be seen.
_EXITS = (Tensor.numpy, Tensor.__array__, Tensor.tolist, Tensor.__dlpack__)
# The default `eps` of these depends on the dtype. PyTorch has them since 2.4.
_RMS_NORMS = [getattr(owner, "rms_norm", None) for owner in (torch, torch.nn.functional)]
# So many elements of f64 stay in the CPU's cache from one pass over them to the next.
_PIECE = 1 << 17


@dataclass
class Gradients:
    """Which gradients follow the other answers."""

    of_operands: Sequence[int]
    upstream: Sequence[Tensor | None]
    """One for each result. It is None for a result that is not differentiated."""
    takes_parameters: bool = False
    """Whether the tensors that the reference refers to, and that require gradients, follow too."""


class TorchRuns(ReferenceRuns):
    """`steps` is the dtype that the kernel computes in."""

    def __init__(
        self,
        function: Function,
        operands: Sequence[Tensor],
        wide: Sequence[bool],
        steps: Format,
        gradients: Gradients | None = None,
    ) -> None:
        super().__init__(function, operands, wide)
        self.steps = steps
        self.gradients = gradients
        self.parameters: list[Tensor] = []
        """The tensors that the reference refers to, whose gradients are the last answers."""
        self.dtypes = [operand.dtype for operand in operands]
        self._copies: dict[int, tuple[Tensor, Tensor]] = {}
        self._is_opaque = False

    def compute_answers(self) -> None:
        run = _Run(self, None)
        results = run.results()
        self._is_opaque, self.work, self.result_count = run.has_exited, run.steps.work, len(results)
        for index, (operand, given) in enumerate(zip(self.operands, run.given, strict=True)):
            mark = mark_of(given)
            may_differ = self._is_opaque or (mark is not None and mark.is_written)
            if may_differ and not _holds(given, operand):
                self.changed.append(index)
        if self.gradients and self.gradients.takes_parameters:
            self.parameters = [tensor for tensor, seen in run.seen.values() if seen.requires_grad]
        self.answers = run.with_rest(results)

    def largest_intermediate(self) -> float:
        run = _Run(self, None)
        run.steps.largest = 0.0
        run.with_rest(run.results())
        return run.steps.largest

    def _run(self, noise: Noise) -> list[Tensor]:
        run = _Run(self, noise)
        return run.with_rest(run.results())

    def _with_unseen_steps(self, result: Tensor, noise: Noise) -> Tensor:
        if not is_inexact(result.dtype) or not result.numel():
            return result
        result, jitter, unit = result.clone(), Jitter(noise), noise.settings.steps.unit
        ordinary = float(result.detach().abs().nan_to_num(0.0, 0.0).median())
        jitter.scale(result, 2 * unit)
        jitter.shift(result, unit * ordinary)
        return result

    def _add_change(self, total: Any, noisy: Tensor, answer: Tensor, thorough: bool) -> Tensor:
        if answer.is_complex():
            noisy, answer = (torch.view_as_real(t.resolve_conj()) for t in (noisy, answer))
        if total is None:
            total = torch_memory.empty_like(answer, torch.float64).zero_()
        change = None
        for so_far, new, old in _in_pieces(total, noisy, answer):
            reused = change if change is not None and change.shape == new.shape else None
            change = torch.sub(new.double(), old.double(), out=reused)
            if thorough:
                torch.maximum(so_far, change.abs_().nan_to_num_(0.0, 0.0), out=so_far)
            else:
                so_far.addcmul_(change, change)
        return cast(Tensor, total)

    def _finish(self, total: Tensor, factor: float, thorough: bool) -> Tensor:
        return (total if thorough else total.sqrt_().nan_to_num_(0.0, 0.0)).mul_(factor)

    def _copy_of(self, tensor: Tensor, is_narrow: bool, is_kept: bool) -> Tensor:
        """The f64 copy of a tensor. One that no run writes serves all runs."""
        _, copy = self._copies.get(id(tensor), (None, None))
        mark = None if copy is None else mark_of(copy)
        if copy is None or mark is None or mark.is_written or self._is_opaque:
            # Apple's GPUs have no f64.
            device = "cpu" if tensor.device.type == "mps" else tensor.device
            copy = torch_memory.copy_of(tensor.detach().to(device), widest(tensor.dtype))
            dtype = None if copy.dtype == tensor.dtype else tensor.dtype
            format = format_of(tensor.dtype)
            cast = format if format and format.bits == 16 and format > self.steps else None
            set_mark(copy, Mark(is_narrow and is_inexact(tensor.dtype), cast, dtype))
            if is_kept:
                self._copies[id(tensor)] = (tensor, copy)
        return copy.detach()


class _Run(TorchFunctionMode):
    """One run. It hands PyTorch a copy in place of each tensor that is not the run's own."""

    def __init__(self, runs: TorchRuns, noise: Noise | None) -> None:
        super().__init__()
        self.runs = runs
        self.noise = noise
        self.steps = Steps(noise, runs.steps, torch.get_default_dtype())
        self.has_exited = False
        self.seen: dict[int, tuple[Tensor, Tensor]] = {}
        """Each tensor that the reference refers to, with its copy."""
        self.leaves: list[Tensor] = []
        self.given: list[Tensor] = []

    def results(self) -> list[Tensor]:
        runs, wanted = self.runs, self.runs.gradients.of_operands if self.runs.gradients else ()
        with torch.inference_mode(False), torch.enable_grad():
            for index, (operand, is_wide) in enumerate(zip(runs.operands, runs.wide, strict=True)):
                leaf = runs._copy_of(operand, not is_wide, is_kept=True)
                if self.noise and runs._is_opaque and is_inexact(leaf.dtype):
                    Jitter(self.noise).round(leaf, self.noise.settings.steps)
                self.leaves.append(leaf.requires_grad_(index in wanted))
            with _in_f64(), self.steps:
                # Autograd refuses to write a leaf.
                self.given = [leaf.clone() if leaf.requires_grad else leaf for leaf in self.leaves]
                with self:
                    results = [self._own(_as_tensor(item)) for item in runs.function(self.given)]
        if self.noise and runs._is_opaque:
            results = [runs._with_unseen_steps(result, self.noise) for result in results]
        return results

    def with_rest(self, results: list[Tensor]) -> list[Tensor]:
        """The results, the changed operands and the gradients."""
        runs = self.runs
        answers = [*results, *(self.given[index] for index in runs.changed)]
        if runs.gradients:
            answers += self._gradients(results, runs.gradients)
        return [answer.detach().to_dense() for answer in answers]

    def _gradients(self, results: list[Tensor], gradients: Gradients) -> list[Tensor]:
        leaves = [self.leaves[index] for index in gradients.of_operands]
        leaves += [self._own(parameter) for parameter in self.runs.parameters]
        pairs = [
            (result, self.runs._copy_of(upstream, is_narrow=True, is_kept=True))
            for result, upstream in zip(results, gradients.upstream, strict=False)
            if upstream is not None and result.requires_grad and result.shape == upstream.shape
        ]
        if not pairs or not leaves:
            raise NoGradientError
        outputs, upstream = zip(*pairs, strict=True)
        with torch.inference_mode(False), _in_f64(), self.steps:
            found = torch.autograd.grad(outputs, leaves, upstream, allow_unused=True)
        pairs = zip(found, leaves, strict=True)  # type: ignore[assignment]
        return [torch.zeros_like(leaf) if found is None else found for found, leaf in pairs]

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        args = [replaced(arg, self._own) for arg in args]
        kwargs = {name: replaced(arg, self._own) for name, arg in (kwargs or {}).items()}
        if func in _EXITS and is_inexact(args[0].dtype):
            self.has_exited = True
        if func in _RMS_NORMS and self.runs.steps.bits < 64:
            args, kwargs = _with_eps_of_f32(args, kwargs)
        return func(*args, **kwargs)

    def _own(self, tensor: Tensor) -> Tensor:
        with torch._C.DisableTorchFunction():
            if id(tensor) in self.seen:
                return self.seen[id(tensor)][1]
            if mark_of(tensor) is not None:
                return tensor
            self.steps.is_paused = True
            try:
                is_narrow = self.has_exited or _is_narrow(tensor, self.runs.steps)
                copy = self.runs._copy_of(tensor, is_narrow, is_kept=not self.runs.answers)
            finally:
                self.steps.is_paused = False
            gradients = self.runs.gradients
            is_parameter = tensor.requires_grad and tensor.is_leaf
            copy.requires_grad_(is_parameter and bool(gradients and gradients.takes_parameters))
        self.seen[id(tensor)] = (tensor, copy)
        return copy


def _with_eps_of_f32(args: list[Any], kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The arguments of `rms_norm`, with the default that it has in every dtype but f64."""
    eps = args[3] if args[3:] else kwargs.get("eps")
    return args[:3], {**kwargs, "eps": torch.finfo(torch.float32).eps if eps is None else eps}


def _in_pieces(*tensors: Tensor) -> Iterable[tuple[Tensor, ...]]:
    """Matching parts of tensors of one shape."""
    first = tensors[0]
    if first.numel() <= _PIECE or not first.is_cpu or not all(map(Tensor.is_contiguous, tensors)):
        return [tensors]
    return zip(*(torch.split(tensor.view(-1), _PIECE) for tensor in tensors), strict=True)


def _is_narrow(tensor: Tensor, steps: Format) -> bool:
    """Whether the kernel has its counterpart of a tensor that is no operand in its own dtype."""
    format = format_of(tensor.dtype)
    if format is None or format >= steps or isinstance(tensor, torch.nn.Parameter):
        return True
    # The reference may be a copy of a narrow module that has been cast to f64.
    return tensor.dtype is torch.float64 and _holds(tensor, tensor.to(DTYPES[steps.name]))


def _holds(copy: Tensor, original: Tensor) -> bool:
    if copy.shape != original.shape:
        return False
    copy, original = copy.detach(), original.detach().to(copy.device).to(copy.dtype)
    return bool(((copy == original) | (copy.isnan() & original.isnan())).all())


def _as_tensor(result: Any) -> Tensor:
    """A reference may also give NumPy's arrays and Python's numbers."""
    return result if isinstance(result, Tensor) else torch.tensor(result)


@contextlib.contextmanager
def _in_f64() -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    # A compiled reference would hide its steps.
    may_compile = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    try:
        with torch.compiler.set_stance("force_eager") if may_compile else contextlib.nullcontext():
            yield
    finally:
        torch.set_default_dtype(default)
