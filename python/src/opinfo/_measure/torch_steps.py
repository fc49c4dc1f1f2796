"""Runs each step of a PyTorch reference in f64, and follows the dtypes of its tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from .._dtypes import Format
from .._torch import DTYPES
from . import torch_ops
from .noise import Noise
from .runs import MASKED, WORK_OF_A_STEP
from .torch_ops import Operator
from .torch_rounder import Rounder
from .torch_wide import (
    Mark,
    as_wide_as_it_runs,
    format_of,
    is_inexact,
    mark_of,
    set_mark,
    tensors_in,
    widest,
)


class Steps(TorchDispatchMode):
    """Without `noise`, it only keeps the steps wide. `steps` is the kernel's dtype, and `default`
    the dtype that PyTorch gives new tensors outside the run."""

    def __init__(self, noise: Noise | None, steps: Format, default: torch.dtype) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.rounder = noise and Rounder(noise)
        self.steps = steps
        self.default = default
        self.is_paused = False
        self.work = 0
        self.largest: float | None = None
        """Set this to 0 to have it find the largest value of any step."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would import its compiler for that, which takes seconds. Runs turn it off."""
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
                result = as_wide_as_it_runs(func, args, kwargs)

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
                values = tensor.to_dense()
                sizes = values.masked_fill(values < MASKED, 0).abs_().nan_to_num_(0.0, 0.0)
                self.largest = max(self.largest, float(sizes.max()))
        return result

    def _draw(self, func: Any, operator: Operator, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Random numbers depend on their dtype, so they are drawn in the kernel's."""
        if "fractional" in operator.name:
            # Its random numbers say where the windows start, and that is computed in the dtype too.
            dtype = DTYPES[self.steps.name]
            indices = func(args[0].to(dtype), *args[1:3], args[3].to(dtype))[1]
            planes = -len(args[1])
            values = args[0].flatten(planes).gather(-1, indices.flatten(planes))
            return values.view(indices.shape), indices
        like = next(tensors_in(args), None)
        dtype = kwargs.get("dtype") or (self.default if like is None else like.dtype)
        dtype = DTYPES[self.steps.name] if dtype is torch.float64 else dtype
        if like is not None and operator.written:
            return like.copy_(func(like.to(dtype), *args[1:], **kwargs))
        if like is not None and "like" not in operator.name:
            return func(*args, **kwargs)
        return func(*args, **{**kwargs, "dtype": dtype}).to(widest(dtype))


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
