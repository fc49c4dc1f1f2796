"""Runs each step of a PyTorch reference in f64, and adds the noise of rounding it."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from .._dtypes import FORMATS, Format
from .._torch import DTYPES, NAMES
from . import torch_ops
from .noise import Noise
from .runs import MASKED, WORK_OF_A_STEP
from .torch_jitter import Jitter, has_repeats
from .torch_ops import Operator

_TF32_UNIT = 2.0**-11
_TAKE_PROBABILITIES = ("binary_cross_entropy", "binary_cross_entropy_backward")


@dataclass(slots=True)
class Mark:
    """What is known of a storage that a run has made. It is kept on the storage, for all its views."""

    is_narrow: bool = False
    """Whether it comes from an operand in the kernel's dtype. If not, a kernel computes it in f32,
    as it does the angles of a rotary embedding."""
    cast: Format | None = None
    """The coarsest 16-bit format that it has been cast to on the way."""
    dtype: torch.dtype | None = None
    """The dtype that it would have, if that is known and is not f64."""
    is_due: bool = False
    """Whether the rounding to `dtype` is still to be added. That of a last cast never is, since the
    judge allows for one rounding of each result."""
    is_written: bool = False


def mark_of(tensor: Tensor) -> Mark | None:
    if tensor.layout is not torch.strided:
        return Mark(is_narrow=True)
    return getattr(tensor.untyped_storage(), "_opinfo_mark", None)


def set_mark(tensor: Tensor, mark: Mark) -> None:
    if tensor.layout is torch.strided:
        setattr(tensor.untyped_storage(), "_opinfo_mark", mark)  # noqa: B010


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def widest(dtype: torch.dtype) -> torch.dtype:
    return torch.complex128 if dtype.is_complex else torch.float64 if is_inexact(dtype) else dtype


def format_of(dtype: torch.dtype | None) -> Format | None:
    return None if dtype is None else FORMATS.get(NAMES.get(dtype, ""))


def tensors_in(items: Any) -> Iterator[Tensor]:
    for item in items if isinstance(items, (list, tuple)) else (items,):
        if isinstance(item, Tensor):
            yield item
        elif isinstance(item, (list, tuple)):
            yield from tensors_in(item)


def replaced(item: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """An argument with each tensor in it changed."""
    if isinstance(item, Tensor):
        return change(item)
    if type(item) in (list, tuple):
        return type(item)(replaced(entry, change) for entry in item)
    return item


class Steps(TorchDispatchMode):
    """Without `noise`, it only keeps the steps wide. `steps` is the kernel's dtype, and `default`
    the dtype that PyTorch gives new tensors outside the run."""

    def __init__(self, noise: Noise | None, steps: Format, default: torch.dtype) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.rounder = noise and _Rounder(noise)
        self.steps = steps
        self.default = default
        self.is_paused = False
        self.work = 0
        self.largest: float | None = None
        """Set this to 0 to have it find the largest value of any step."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would import its compiler for that, which takes seconds. Runs turn it off instead."""
        return False

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if self.is_paused:
            return func(*args, **kwargs)
        # Nothing below is the reference's own code, so no mode need see it.
        with torch._C.DisableTorchFunction():
            if func.is_view:
                return self._view(func, args, kwargs)
            return self._step(func, list(args), kwargs)

    def _view(self, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        source, mark = args[0], mark_of(args[0])
        if mark is None and func is torch.ops.aten.lift_fresh.default:
            source = source.to(widest(source.dtype))
            set_mark(source, Mark())
        elif mark and func is torch.ops.aten.view.dtype and args[1] != source.dtype:
            # The reference reads bits, so it needs those of the real dtype.
            real = source.to(mark.dtype) if mark.dtype and source.is_floating_point() else source
            bits = real.view(args[1])
            result = bits.to(widest(bits.dtype))
            set_mark(
                result, Mark(mark.is_narrow, mark.cast, args[1] if result is not bits else None)
            )
            return result
        return func(source, *args[1:], **kwargs)

    def _step(self, func: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        operator = torch_ops.classify(func)
        inputs = list(tensors_in([*args, *kwargs.values()]))
        marks = [mark_of(tensor) or Mark() for tensor in inputs]
        casts = [mark.cast for mark in marks if mark.cast]
        made = Mark(any(mark.is_narrow for mark in marks), max(casts, default=None))
        made.dtype = next((mark.dtype for mark in marks if mark.dtype), None)

        asked = kwargs.get("dtype")
        if operator.is_drawing:
            result = self._draw(func, operator, args, kwargs)
        else:
            if asked is not None and is_inexact(asked):
                kwargs["dtype"] = widest(asked)
            if self.rounder:
                self.rounder.settle_casts(inputs, marks)
                result = self.rounder.run(func, operator, args, kwargs, made)
            else:
                result = _as_wide_as_it_runs(func, args, kwargs)

        if asked is not None:
            _note_cast(made, asked)
        self.work += WORK_OF_A_STEP + torch_ops.hidden_work(operator, args)
        for key, argument in (*enumerate(args), *kwargs.items()) if operator.written else ():
            for tensor in tensors_in(argument) if key in operator.written else ():
                _note_write(tensor, made)
        return result if operator.written and result is args[0] else self._adopt(result, made)

    def _adopt(self, result: Any, made: Mark) -> Any:
        """Marks the new tensors of a step's result."""
        for tensor in tensors_in(result):
            self.work += tensor.numel()
            if mark_of(tensor) is None:
                dtype = made.dtype if is_inexact(tensor.dtype) else None
                # Indices are exact, so what is computed from them alone can be as exact as f32.
                is_narrow = made.is_narrow and tensor.dtype not in (torch.int32, torch.int64)
                set_mark(tensor, Mark(is_narrow, made.cast, dtype, made.is_due))
            if self.largest is not None and tensor.is_floating_point() and tensor.numel():
                sizes = tensor.masked_fill(tensor < MASKED, 0).abs_().nan_to_num_(0.0, 0.0)
                self.largest = max(self.largest, float(sizes.max()))
        return result

    def _draw(self, func: Any, operator: Operator, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Random numbers depend on their dtype, so they are drawn in the kernel's."""
        like = next(tensors_in(args), None)
        dtype = kwargs.get("dtype") or (self.default if like is None else like.dtype)
        dtype = DTYPES[self.steps.name] if dtype is torch.float64 else dtype
        if like is not None and operator.written:
            return like.copy_(func(like.to(dtype), *args[1:], **kwargs))
        if like is not None and "like" not in operator.name:
            return func(*args, **kwargs)
        return func(*args, **{**kwargs, "dtype": dtype}).to(widest(dtype))


def _as_wide_as_it_runs(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Runs an operator in f64. One that has no such kernel gets f32, or else its real dtypes."""
    try:
        return func(*args, **kwargs)
    except RuntimeError:
        if torch_ops.classify(func).written:
            raise
        for narrow in (_in_f32, _in_real_dtype):
            with contextlib.suppress(RuntimeError):
                given = {name: replaced(arg, narrow) for name, arg in kwargs.items()}
                result = func(*replaced(list(args), narrow), **given)
                return replaced(result, lambda tensor: tensor.to(widest(tensor.dtype)))
        raise


def _in_f32(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype is torch.float64 else tensor


def _in_real_dtype(tensor: Tensor) -> Tensor:
    mark = mark_of(tensor)
    is_known = mark and mark.dtype and tensor.is_floating_point()
    return tensor.to(mark.dtype) if mark and is_known else _in_f32(tensor)


def _note_cast(mark: Mark, dtype: torch.dtype) -> None:
    format = format_of(dtype)
    mark.dtype = dtype if dtype is not widest(dtype) else None
    mark.is_due = format is not None and mark.dtype is not None
    if format and format.bits == 16:
        mark.cast = max(format, mark.cast or format)


def _note_write(tensor: Tensor, made: Mark) -> None:
    if mark := mark_of(tensor):
        mark.is_written = True
        mark.is_narrow |= made.is_narrow
        mark.cast = made.cast
        format = format_of(mark.dtype)
        mark.is_due = format is not None and format.bits < 16


class _Rounder:
    """Runs one step with the noise of its roundings."""

    def __init__(self, noise: Noise) -> None:
        self.noise = noise
        self.jitter = Jitter(noise)
        self.wide = min(noise.settings.steps, FORMATS["f32"])

    def settle_casts(self, inputs: Sequence[Tensor], marks: Sequence[Mark]) -> None:
        for tensor, mark in zip(inputs, marks, strict=True):
            if mark.is_due and (format := format_of(mark.dtype)) and _takes_noise(tensor):
                mark.is_due = False
                if format > self.wide:
                    whole = tensor.new_empty(0).set_(tensor.untyped_storage())
                    self.jitter.round_unless_exact(whole, format)

    def run(
        self, func: Any, operator: Operator, args: list[Any], kwargs: dict[str, Any], made: Mark
    ) -> Any:
        format = self.noise.settings.steps if made.is_narrow else self.wide
        format = max(format, made.cast or format)
        # Values that no narrow operand has touched are often whole numbers, which stay exact.
        is_data = made.is_narrow or made.cast is not None
        round_ = self.jitter.round if is_data else self.jitter.round_unless_exact
        floats = [tensor for tensor in tensors_in(args) if _takes_noise(tensor)]
        is_accumulating = torch_ops.accumulates(operator, args, kwargs)
        is_exact = operator.is_exact and not is_accumulating
        is_exact |= torch_ops.is_extreme_norm(operator, args)
        is_one_step = operator.is_one_step and not any(map(Tensor.is_complex, floats))
        if self.noise.thorough and is_data and (is_exact or is_one_step or operator.is_pointwise):
            args = self._with_constants_rounded(operator, args, format)
        if is_exact:
            return func(*self._for_exact(operator, args, kwargs), **kwargs)

        summing = 0.0
        if not is_one_step:
            summing = self._error_of_sums(operator, args, floats, format, is_accumulating)
            if operator.name in ("sum", "mean") and is_data and floats and not self.noise.thorough:
                return self._sum(func, operator, args, kwargs, math.hypot(format.unit, summing))
            args = self._with_operands_rounded(operator, args, floats, round_, format, summing)
        result = _as_wide_as_it_runs(func, args, kwargs)
        written = [arg for position, arg in enumerate(args) if position in operator.written]
        outputs = {id(tensor): tensor for tensor in tensors_in([result, written])}
        for order, tensor in enumerate(filter(_takes_noise, outputs.values())):
            round_(tensor, format, summing)
            if order == 0:
                self._add_fixed_errors(operator, tensor, args, format)
        if (partial_sums := torch_ops.narrow_partial_sums(operator, args)) > 1:
            size = self.noise.of_sum(partial_sums, format)
            for gradient in filter(_takes_noise, tensors_in(result[1:])):
                self.jitter.shift(gradient, size, _at_least_ordinary(gradient))
        return result

    def _sum(
        self, func: Any, operator: Operator, args: list[Any], kwargs: dict[str, Any], size: float
    ) -> Tensor:
        """Gives what rounding the terms would, without copying them."""
        terms, result = args[0], func(*args, **kwargs)
        roots = torch.linalg.vector_norm(terms, 2, (args[1] if args[1:] else None) or None)
        count = terms.numel() // max(roots.numel(), 1) if operator.name == "mean" else 1
        if _takes_noise(result):
            self.jitter.scale(result, size)
            self.jitter.shift(result, size / count, roots.view(result.shape).to(result.dtype))
        return cast(Tensor, result)

    def _with_constants_rounded(self, operator: Operator, args: list[Any], format: Format) -> Any:
        """A kernel may round a scalar or a wider tensor before it meets a narrow one."""

        def of_tensor(tensor: Tensor) -> Tensor:
            mark = mark_of(tensor)
            if not _takes_noise(tensor) or format <= self.wide or (mark and mark.is_narrow):
                return tensor
            tensor = tensor.clone()
            self.jitter.round_unless_exact(tensor, format)
            return tensor

        def rounded(position: int, arg: Any) -> Any:
            if isinstance(arg, float) and "upsample" not in operator.name:
                return self.noise.of_scalar(arg, format)
            return arg if position in operator.written else replaced(arg, of_tensor)

        return [rounded(position, arg) for position, arg in enumerate(args)]

    def _for_exact(self, operator: Operator, args: list[Any], kwargs: dict[str, Any]) -> Any:
        first, dtype = args[0] if args else None, kwargs.get("dtype")
        if not isinstance(first, Tensor) or not first.is_floating_point():
            return args
        if operator.is_selecting and _takes_noise(first):
            first = first.clone()
            self.jitter.break_ties(first)
        elif (
            operator.name == "_to_copy" and dtype and dtype != torch.bool and not is_inexact(dtype)
        ):
            # NaN has no integer, so any will do.
            limits = torch.iinfo(dtype)
            first = first.nan_to_num(limits.min if self.noise.sign < 0 else limits.max // 2 + 1)
        if operator.name.startswith("fractional_max_pool"):
            # Where each window starts is computed in the dtype, from these random numbers.
            starts = args[3].clone()
            self.jitter.shift(starts, self.noise.settings.steps.unit * max(first.shape[-3:]))
            return [first, *args[1:3], starts.clamp_(0, 0.999)]
        return [first, *args[1:]]

    def _error_of_sums(
        self,
        operator: Operator,
        args: list[Any],
        floats: list[Tensor],
        format: Format,
        is_accumulating: bool,
    ) -> float:
        terms, settings = torch_ops.terms(operator, args, floats), self.noise.settings
        drifts = self.noise.thorough and terms > 1 and has_repeats(floats[0])
        error = max(
            self.noise.of_sum(terms, drifts=drifts),
            self.noise.of_sum(torch_ops.narrow_terms(operator, args, is_accumulating), format),
        )
        is_product = operator.is_product or any(w in operator.name for w in ("convol", "attention"))
        return max(error, 2 * _TF32_UNIT) if settings.tf32 and is_product else error

    def _with_operands_rounded(
        self,
        operator: Operator,
        args: list[Any],
        floats: list[Tensor],
        round_: Callable[[Tensor, Format, float], None],
        format: Format,
        summing: float,
    ) -> list[Any]:
        """Rounding the operands moves a sum by a rounding of its terms' root sum of squares."""
        if operator.is_softmax and args[0].numel():
            # Every kernel subtracts the maximum first.
            peak = args[0].amax(args[1], keepdim=True).nan_to_num_(0.0, 0.0, 0.0)
            shifted = args[0] - peak
            round_(shifted, format, 0.0)
            return [shifted, *args[1:]]
        # One factor of each term is enough, and the smaller is the quicker to copy.
        spared = max(floats, key=Tensor.numel) if operator.is_product else None
        spared = None if sum(tensor is spared for tensor in floats) > 1 else spared

        def rounded(tensor: Tensor) -> Tensor:
            if tensor is spared or not _takes_noise(tensor):
                return tensor
            mark, tensor = mark_of(tensor), tensor.clone()
            set_mark(tensor, Mark(dtype=mark.dtype if mark else None))
            round_(tensor, format, summing)
            # No rounding takes a probability past 1, and these operators check that.
            return tensor.clamp_(0, 1) if operator.name in _TAKE_PROBABILITIES else tensor

        return [
            arg if position in operator.written else replaced(arg, rounded)
            for position, arg in enumerate(args)
        ]

    def _add_fixed_errors(
        self, operator: Operator, result: Tensor, args: list[Any], format: Format
    ) -> None:
        if term := operator.term_near_one:
            unit = (format if term.may_be_narrow else self.wide).unit
            self.jitter.shift(result, unit / 2, term.factor(args))
        if length := torch_ops.resampled_length(operator, args):
            # The weights are rounded, and come from a position that is. That of a grid is narrow.
            position = format if "grid" in operator.name else self.wide
            size = max(format.unit, position.unit * length)
            self.jitter.shift(result, size, _at_least_ordinary(result))
        if operator.is_approximate and (error := self.noise.settings.function_error):
            self.jitter.shift(result, error / 2, result.abs().clamp_min(1))


def _takes_noise(tensor: Tensor) -> bool:
    return (
        tensor.dtype in (torch.float64, torch.complex128)
        and tensor.layout is torch.strided
        and not tensor.is_nested
        and tensor.numel() > 0
    )


def _at_least_ordinary(tensor: Tensor) -> Tensor:
    """The size of each element, or the root mean square of all if that is larger."""
    sizes = tensor.abs().nan_to_num_(0.0, 0.0)
    return sizes.clamp_min_(sizes.square().mean().sqrt_())
