"""Adds the noise of its roundings to one step of a PyTorch reference."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor

from .._dtypes import FORMATS, Format
from . import torch_memory, torch_ops
from .noise import Noise
from .torch_jitter import Jitter, has_repeats
from .torch_ops import Operator
from .torch_wide import (
    Mark,
    as_wide_as_it_runs,
    format_of,
    is_inexact,
    mark_of,
    replaced,
    set_mark,
    tensors_in,
)

_TF32_UNIT = 2.0**-11
_TAKE_PROBABILITIES = ("binary_cross_entropy", "binary_cross_entropy_backward")


class Rounder:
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
        # With `alpha`, a sum has a product inside.
        is_one_step &= kwargs.get("alpha", 1) == 1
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
        else:
            func, kwargs = torch_memory.with_destination(func, args, kwargs)
        result = as_wide_as_it_runs(func, args, kwargs)
        written = [arg for position, arg in enumerate(args) if position in operator.written]
        outputs = {id(tensor): tensor for tensor in tensors_in([result, written])}
        for order, tensor in enumerate(filter(_takes_noise, outputs.values())):
            round_(tensor, format, summing)
            if order == 0:
                self._add_fixed_errors(operator, tensor, args, format)
                self._add_errors_of_rows(operator, tensor, args, math.hypot(format.unit, summing))
        for at, partial_sums in enumerate(torch_ops.narrow_partial_sums(operator, args)):
            if partial_sums > 1 and (gradient := result[at]) is not None and _takes_noise(gradient):
                size = self.noise.of_sum(partial_sums, format)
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
            mark, tensor = mark_of(tensor), torch_memory.copy_of(tensor)
            set_mark(tensor, Mark(dtype=mark.dtype if mark else None))
            round_(tensor, format, summing)
            # No rounding takes a probability past 1, and these operators check that.
            return tensor.clamp_(0, 1) if operator.name in _TAKE_PROBABILITIES else tensor

        args = [
            arg if position in operator.written else replaced(arg, rounded)
            for position, arg in enumerate(args)
        ]
        if "scaled_dot_product" in operator.name:
            # Scaling a whole key or value acts out the rounding of a product with it.
            for rows in args[2:4] if "backward" in operator.name else args[1:3]:
                rows.mul_(1 + self.jitter.of_rows(rows, -1, math.hypot(format.unit, summing)))
        return args

    def _add_errors_of_rows(
        self, operator: Operator, result: Tensor, args: list[Any], size: float
    ) -> None:
        """These have a sum inside, whose rounding a whole row or channel shares."""
        match operator.name, args:
            case "_softmax" | "_safe_softmax", [_, axis, *_]:
                result.mul_(1 + self.jitter.of_rows(result, axis, size))
            case "_softmax_backward_data", [upstream, probabilities, axis, *_]:
                sums = (upstream * probabilities).abs_().sum(axis, keepdim=True)
                result.addcmul_(probabilities, sums * self.jitter.of_rows(result, axis, size))
            case "_log_softmax_backward_data", [upstream, logarithms, axis, *_]:
                sums = upstream.sum(axis, keepdim=True)
                result.addcmul_(logarithms.exp(), sums * self.jitter.of_rows(result, axis, size))
            case "native_batch_norm", [x, weight, _, _, _, True, _, eps]:
                axes = [0, *range(2, x.dim())]
                variance, mean = torch.var_mean(x, axes, correction=0, keepdim=True)
                moved = mean * (variance + eps).rsqrt() * self.jitter.of_rows(mean, 0, size)
                result.add_(moved if weight is None else moved * weight.view(moved.shape))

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
            sizes = _at_least_ordinary(result)
            if "upsample" in operator.name and "backward" in operator.name:
                # The gradient of shrinking is mostly zeros, which say nothing of the rest.
                sizes.clamp_min_(_at_least_ordinary(args[0]).min())
            self.jitter.shift(result, size, sizes)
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
