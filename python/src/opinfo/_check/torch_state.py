"""Lets every run of a reference start from the state that the kernel started from."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module


def module_of(function: Any) -> Module | None:
    """The module that a function is, or is a method of."""
    owner = getattr(function, "__self__", function)
    return owner if isinstance(owner, Module) else None


class RandomState:
    """The state of the CPU's generator, and of those of the devices that hold these tensors."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        self._devices = sorted({t.device for t in tensors if t.device.type != "cpu"}, key=str)
        self._start = self._read()

    def has_moved(self) -> bool:
        with _unobserved():
            return not all(map(torch.equal, self._read(), self._start))

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        outside = self._read()
        self._write(self._start)
        try:
            yield
        finally:
            self._write(outside)

    def _read(self) -> list[Tensor]:
        with _unobserved():
            of_devices = (getattr(torch, d.type).get_rng_state(d) for d in self._devices)
            return [torch.get_rng_state(), *of_devices]

    def _write(self, states: list[Tensor]) -> None:
        with _unobserved():
            torch.set_rng_state(states[0])
            for device, state in zip(self._devices, states[1:], strict=True):
                getattr(torch, device.type).set_rng_state(state, device)


class ModuleState:
    """The attributes and buffers of a module and of its parts, which a call may change."""

    def __init__(self, module: Module | None) -> None:
        parts = [] if module is None else list(module.modules())
        is_lazy = torch.nn.parameter.is_lazy
        # A lazy module has no state until the kernel has called it.
        self._parts = [
            (part, dict(vars(part)), {name: _copy(item) for name, item in part._buffers.items()})
            for part in parts
            if not any(map(is_lazy, (*part.buffers(False), *part.parameters(False))))
        ]

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        outside = [vars(part) for part, _, _ in self._parts]
        for part, attributes, buffers in self._parts:
            part.__dict__ = {**attributes, "_buffers": dict(buffers)}
        try:
            yield
        finally:
            for (part, _, _), attributes in zip(self._parts, outside, strict=True):
                part.__dict__ = attributes


def _copy(buffer: Tensor | None) -> Tensor | None:
    return None if buffer is None else buffer.detach().clone()


@contextlib.contextmanager
def _unobserved() -> Iterator[None]:
    """These tensors are none of the reference's, so the modes of its run must not see them."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        yield
