"""Hands each call of a program to the parts of the audit, and writes down what they found."""

import contextlib
import json
import os
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import Module

from .._check.nested import leaves
from .._measure.torch_wide import tensors_in
from .call import Call, is_plain, traits_of
from .findings import Findings, first_line, is_float
from .hooks import Hooks
from .kernels import Kernels
from .largest import largest_by_module
from .origins import Origin, Origins, origin_of
from .places import ModuleName, Places, Site
from .ranges import Ranges
from .recovery import Recovery
from .settings import Settings
from .strays import Strays

_DIFFERENTIATING = (Tensor.backward, torch.autograd.backward, torch.autograd.grad)
# These take values out of PyTorch, and call no operator that shows it.
_READING = (Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__repr__, Tensor.__format__)

_PRODUCTS = (torch.prod, Tensor.prod, torch.cumprod, Tensor.cumprod)


class _Thread(threading.local):
    is_in_function = False
    """Whether an error will reach `on_function`, where a cast is part of autograd's graph."""
    is_busy = False
    """Whether the audit itself is computing, which it does within `with`."""

    def __enter__(self) -> None:
        self.is_busy = True

    def __exit__(self, *_: object) -> None:
        self.is_busy = False


class Watcher:
    active: ClassVar["Watcher | None"] = None

    def __init__(self, settings: Settings, directory: Path) -> None:
        self._path = directory / f"{time.time_ns()}-{os.getpid()}.json"
        self._process = os.getpid()
        self._hooks = Hooks(self)
        self._thread = _Thread()
        self._lock = threading.RLock()
        self._calls = 0
        self._findings = findings = Findings()
        self._places = Places()
        self._origins = Origins()
        self._strays = Strays(self._origins)
        self._recovery = Recovery(self._places, self._origins, self._strays, findings)
        self._ranges = Ranges(findings)
        self._kernels = Kernels(settings, findings, self._path.with_suffix(".calls"))

    def start(self) -> None:
        if Watcher.active:
            raise RuntimeError(
                "this code is being audited already, so it cannot start another audit"
            )
        Watcher.active = self
        self._hooks.install()

    def stop(self) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            self._hooks.remove()
            Watcher.active = None
            self._kernels.finish()
            self._strays.report(self._findings)
            self._ranges.report()
            self._path.write_text(json.dumps(self._recording()), encoding="utf-8")

    def on_function(
        self, func: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        thread = self._thread
        if thread.is_busy:
            return func(*args, **kwargs)
        if func in _DIFFERENTIATING:
            if not (redispatch := getattr(torch.overrides, "redispatch_function", None)):
                return func(*args, **kwargs)
            # A checkpoint calls functions again from within this one.
            with self._hooks.functions:
                return redispatch(func, types, args, kwargs)
        if torch._C._is_any_autocast_enabled():
            self._origins.has_seen_autocast = True
        self._origins.note_function(func, args, kwargs)
        if func in _READING and is_plain(args[0]):
            with self._thread, torch.no_grad():
                self._ranges.inspect(args[0], self._places.site(func.__name__))
        outer, thread.is_in_function = thread.is_in_function, True
        try:
            result = func(*args, **kwargs)
            if func in _PRODUCTS and result.grad_fn:
                self._leave_gradient_alone(result.grad_fn, func.__name__)
            return result
        except (RuntimeError, TypeError) as error:
            name = getattr(func, "__name__", "call")
            written = list(tensors_in(args[:1] if _writes_first(name) else kwargs.get("out")))
            if not (retried := self._retry(func, name, (args, kwargs), written, error)):
                raise
        finally:
            thread.is_in_function = outer
        return retried[0]

    def on_operator(
        self, func: Any, types: Any, args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        if self._thread.is_busy:
            return func(*args, **kwargs)
        if not isinstance(func, torch._ops.OpOverload):
            self._findings.add_unjudged(
                "these ops run other ops out of sight", self._places.site(func.name())
            )
            return func(*args, **kwargs)
        if any(kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types):
            # The subclass gets its turn, and then calls operators on plain tensors.
            return NotImplemented
        traits = traits_of(func)
        if traits.is_composite and all(map(is_plain, tensors_in([*args, *kwargs.values()]))):
            with self._hooks.operators:
                return func._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if traits.is_view:
            return func(*args, **kwargs)
        with self._lock:
            call = Call(func, args, kwargs, self._places.site(traits.name))
            try:
                with self._thread:
                    return self._watch(call)
            except RuntimeError as error:
                if self._thread.is_in_function:
                    raise
                with self._hooks.operators:
                    retried = self._retry(func, traits.name, (args, kwargs), call.written, error)
                if not retried:
                    raise
            return retried[0]

    def on_module(self, module: Module, args: Any) -> Any:
        if self._thread.is_busy:
            return None
        with self._lock, torch._C.DisableTorchFunction():
            self._origins.name_tensors(self._places.enter(module))
            if type(module).__name__ == "OptimizedModule":
                self._note_compilation()
        return self._for_recurrent(module, args) if isinstance(module, torch.nn.RNNBase) else None

    def on_module_result(self, module: Module, args: Any, result: Any) -> None:
        stack = self._places.running.modules
        if self._thread.is_busy or not stack or stack[-1][0] is not module:
            return
        name = stack[-1][1]
        with self._lock, torch._C.DisableTorchFunction():
            found = [result] if isinstance(result, Tensor) else [leaf for _, leaf in leaves(result)]
            for tensor in found:
                if isinstance(tensor, Tensor) and is_float(tensor.dtype) and is_plain(tensor):
                    origin = origin_of(tensor)
                    if (
                        origin
                        and not origin.returned_by
                        and origin.site
                        and name.contains(origin.module)
                    ):
                        origin.returned_by = (name, type(module).forward)
                    if len(stack) == 1:
                        self._leave_model(tensor, origin, name)
            self._places.leave(module)

    def on_fork(self) -> None:
        self._findings.add_unjudged(
            "forked processes, such as a DataLoader's workers, are not watched"
        )

    def _retry(self, *call: Any) -> tuple[Any] | None:
        """An attempt that fails too must not lead to further ones."""
        outer, self._thread.is_in_function = self._thread.is_in_function, True
        try:
            return self._recovery.retry(*call)
        finally:
            self._thread.is_in_function = outer

    def _watch(self, call: Call) -> Any:
        self._calls += 1
        if not all(map(is_plain, call.inputs)):
            return self._unwatched(call, call.run())
        if call.traits.is_empty:
            call.finish(call.run())
            self._follow_dtypes(call)
            return call.returned
        shadowed = self._ranges.before(call)
        key, is_due = self._kernels.before(call)
        start = time.perf_counter()
        try:
            call.finish(call.run())
        except BaseException:
            self._kernels.distinct -= is_due
            raise
        self._kernels.seconds_running += time.perf_counter() - start
        if not all(map(is_plain, call.results)):
            self._kernels.distinct -= is_due
            return self._unwatched(call, call.returned)
        try:
            self._follow_dtypes(call)
            self._kernels.after(call, key, is_due)
            self._ranges.after(call, shadowed)
        except Exception as error:
            reason = f"opinfo failed on these calls: {type(error).__name__}: {first_line(error)}"
            self._findings.add_unjudged(reason, call.site)
        return call.returned

    def _unwatched(self, call: Call, returned: Any) -> Any:
        if not any(
            tensor.is_meta or tensor._is_zerotensor()
            for tensor in tensors_in([call.inputs, returned])
        ):
            self._findings.add_unjudged(
                "these calls have sparse, nested or quantized tensors", call.site
            )
        return returned

    def _follow_dtypes(self, call: Call) -> None:
        results = [result for result in call.results if is_plain(result)]
        call.results, site = results, call.site
        operands = self._origins.follow(call)
        if call.traits.is_product and not site.is_backward:
            for origin in operands:
                self._add_if_promoted(origin, site, needs_model=False)
        # Memory that no op has filled was written by a kernel that PyTorch does not know of.
        if site.module or site.is_backward:
            for tensor in (
                call.inputs if not call.traits.operator.name.startswith(("new_", "empty")) else ()
            ):
                maker = vars(tensor.untyped_storage()).pop("_opinfo_unwritten", None)
                if maker and not call.written and not call.traits.name.endswith("_like"):
                    reason = (
                        "code outside PyTorch's ops, such as a Triton kernel, fills these tensors"
                    )
                    self._findings.add_unjudged(reason, maker)
            for tensor in results if call.traits.is_empty and results[0].numel() else ():
                vars(tensor.untyped_storage())["_opinfo_unwritten"] = site

    def _add_if_promoted(self, origin: Origin, site: Site, needs_model: bool) -> None:
        if origin.promoted and not self._origins.has_seen_autocast:
            intended = self._places.intended_dtype()
            if intended is origin.promoted or (intended is None and not needs_model):
                self._strays.add(origin, origin.promoted, site, None)

    def _leave_model(self, tensor: Tensor, origin: Origin | None, module: ModuleName) -> None:
        site = self._places.site("return")
        if module.path:
            with self._thread, torch.no_grad():
                self._ranges.await_use(tensor, site)
            return
        # A loss may well be wider than the model.
        if origin and tensor.numel() > 1:
            self._add_if_promoted(origin, site, needs_model=True)
        with self._thread, torch.no_grad():
            self._ranges.inspect(tensor, site)

    def _leave_gradient_alone(self, node: torch.autograd.graph.Node, name: str) -> None:
        """Under any mode, PyTorch would use another formula for it, which rounds otherwise."""
        site, unwatched = self._places.site(name), contextlib.ExitStack()

        def before(_: object) -> None:
            self._findings.add_unjudged(
                "watching the gradients of these ops would change them", site
            )
            unwatched.enter_context(torch._C._DisableTorchDispatch())

        node.register_prehook(before)
        node.register_hook(lambda *_: unwatched.close())

    def _for_recurrent(self, module: torch.nn.RNNBase, args: Any) -> Any:
        """These modules check the dtype of their input before they call any function."""
        dtype, given = next(module.parameters()).dtype, args[0] if args else None
        if not isinstance(given, Tensor) or given.dtype is dtype or not is_float(given.dtype):
            return None
        if torch._C._is_any_autocast_enabled():
            return None
        message = f"the input has the dtype {given.dtype}, and the weights {dtype}"
        floats = [given, *module.parameters()]
        self._recovery.add_strays(
            module.mode.lower(),
            floats,
            self._recovery.expected_among({given.dtype, dtype}),
            message,
        )
        return (given.to(dtype), *args[1:])

    def _note_compilation(self) -> None:
        self._findings.add_unjudged("torch.compile is turned off, so its kernels have not run")

    def _recording(self) -> dict[str, Any]:
        kernels, sites = self._kernels, self._places.sites.values()
        if "torch._inductor.compile_fx" in sys.modules:
            self._note_compilation()
        return {
            "torch": torch.__version__,
            "counts": {
                "calls": self._calls,
                "distinct": kernels.distinct,
                "judged": kernels.judged,
            },
            **self._findings.describe(),
            "modules": largest_by_module(sites),
            "sites": [(site.describe(), site.is_differentiated) for site in sites],
        }


def _writes_first(name: str) -> bool:
    if name.startswith("__"):
        return name == "__setitem__" or (
            name.startswith("__i") and name not in ("__int__", "__index__", "__invert__")
        )
    return name.endswith("_")
