"""Makes PyTorch show the audit each module, each function and each operator that is called."""

import contextlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import torch
from torch.nn import Module
from torch.nn.modules import module as modules
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .imports import after_import


class Listener(Protocol):
    def on_function(
        self, func: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any: ...
    def on_operator(
        self, func: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any: ...
    def on_module(self, module: Module, args: Any) -> Any: ...
    def on_module_result(self, module: Module, args: Any, result: Any) -> None: ...
    def on_fork(self) -> None: ...


class Hooks:
    def __init__(self, listener: Listener) -> None:
        self.listener: Listener | None = listener
        """There is none once the audit has ended, which a thread may outlive."""
        self.functions = _Functions(self)
        self.operators = _Operators(self)
        self._undo = contextlib.ExitStack()

    def install(self) -> None:
        undo, listener = self._undo, self.listener
        assert listener
        undo.enter_context(self.functions)
        undo.enter_context(self.operators)
        undo.enter_context(modules.register_module_forward_pre_hook(listener.on_module))
        undo.enter_context(
            modules.register_module_forward_hook(listener.on_module_result, always_call=True)
        )
        warnings.filterwarnings(
            "ignore", "Using `torch.compile.module.` when there are global hooks"
        )
        self._replace(torch.overrides, "has_torch_function", self._ignoring_us)
        self._replace(threading.Thread, "start", self._also_in_thread)
        after_import("torch._dynamo", self._run_eagerly)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._before_fork, after_in_child=self.remove)

    def remove(self) -> None:
        self.listener = None
        self._undo.close()

    def _before_fork(self) -> None:
        if self.listener:
            self.listener.on_fork()

    def _replace(self, owner: object, name: str, wrap: Callable[[Any], Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, wrap(original))
        self._undo.callback(setattr, owner, name, original)

    def _ignoring_us(self, has_torch_function: Callable[[Any], bool]) -> Callable[[Any], bool]:
        """PyTorch's transformer layers would leave their fused kernels for any mode."""

        def without_our_mode(tensors: Any) -> bool:
            innermost = torch.overrides._get_current_function_mode()  # type: ignore[no-untyped-call]
            if innermost is not self.functions:
                return has_torch_function(tensors)
            with torch.overrides._pop_mode_temporarily():
                return has_torch_function(tensors)

        return without_our_mode

    def _also_in_thread(self, start: Callable[[threading.Thread], None]) -> Callable[..., None]:
        """A mode holds in one thread."""

        def start_with_modes(thread: threading.Thread) -> None:
            run = thread.run

            def run_with_modes() -> None:
                del thread.run
                with self.functions, _Operators(self):
                    run()

            thread.run = run_with_modes  # type: ignore[method-assign]
            start(thread)

        return start_with_modes

    def _run_eagerly(self) -> None:
        """A compiled function would hide its ops."""
        if self.listener:
            stance = sys.modules["torch._dynamo"].set_stance("force_eager")
            self._undo.callback(stance.__exit__, None, None, None)


class _Functions(TorchFunctionMode):
    def __init__(self, hooks: Hooks) -> None:
        super().__init__()
        self._hooks = hooks

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if listener := self._hooks.listener:
            return listener.on_function(func, types, args, kwargs or {})
        return func(*args, **(kwargs or {}))


class _Operators(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, hooks: Hooks) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._hooks = hooks

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would import its compiler for that, which takes seconds."""
        return False

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        with torch._C.DisableTorchFunction():
            if listener := self._hooks.listener:
                return listener.on_operator(func, types, args, kwargs or {})
            return func(*args, **(kwargs or {}))
