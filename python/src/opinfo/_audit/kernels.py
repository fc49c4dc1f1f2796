"""Decides which calls are judged, and keeps the verdicts."""

import json
import runpy
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .._check.judge import Judge
from .._errors import AdapterError
from .._mistakes import unknown
from .._torch import NAMES
from . import judging, saving
from .call import Call
from .findings import Findings, first_line
from .judging import Verdict
from .places import Site
from .settings import Settings
from .standard import StandardCall, as_standard

# Judging may take so many seconds, and so many times what the program's own ops have taken. Calls
# outside any module, which mostly load weights, get only a share of that.
_FREE_SECONDS = 6.0
_TIMES_THE_PROGRAM = 2.0
_SHARE_OUTSIDE_MODULES = 0.4
# So many distinct calls are remembered.
_MOST_REMEMBERED = 1 << 15
_NO_TIME = "there was no time for these calls, which `--all` takes"


class Kernels:
    def __init__(self, settings: Settings, findings: Findings, calls_file: Path) -> None:
        self._settings = settings
        self._findings = findings
        self._calls_file = calls_file.open("w", encoding="utf-8")
        self._judge: Judge | None = None
        self._references: dict[str, Callable[..., Any]] | None = None
        self._custom_ops: dict[str, None] = {}
        self._done: set[int] = set()
        self._postponed: dict[int, Site] = {}
        self._recorded: set[int] = set()
        self._seconds_judging = 0.0
        self.seconds_running = 0.0
        self.distinct = 0
        self.judged = 0
        # Within an op, PyTorch has turned off much that a reference needs.
        self._usual_keys = (
            torch._C._dispatch_tls_local_include_set(),
            torch._C._dispatch_tls_local_exclude_set(),
        )

    def before(self, call: Call) -> tuple[int, bool]:
        """Returns what tells the call from others, and whether it is to be judged."""
        key = hash((call.func, _key_of(call.args, call), _key_of([*call.kwargs.values()], call)))
        if key in self._done:
            return key, False
        self.distinct += key not in self._postponed
        allowed = _FREE_SECONDS + _TIMES_THE_PROGRAM * self.seconds_running
        allowed *= 1 if call.site.module or call.site.is_backward else _SHARE_OUTSIDE_MODULES
        if self._settings.all or self._seconds_judging < allowed or not call.traits.is_aten:
            call.preserve()
            return key, True
        if len(self._postponed) < _MOST_REMEMBERED:
            self._postponed.setdefault(key, call.site)
        else:
            self._findings.add_unjudged(_NO_TIME, call.site)
        return key, False

    def after(self, call: Call, key: int, is_due: bool) -> None:
        if is_due:
            _remember(self._done, key)
            self._postponed.pop(key, None)
            start = time.perf_counter()
            self._judge_call(call)
            self._seconds_judging += time.perf_counter() - start
        is_loading = call.traits.name == "lift_fresh" or (
            call.site.module is None and call.is_random
        )
        if self._settings.records_calls and not (call.site.is_backward or is_loading):
            self._record(call, hash((key, call.site)))

    def finish(self) -> None:
        self._calls_file.close()
        if self._judge:
            self._judge.close()
        for site in self._postponed.values():
            self._findings.add_unjudged(_NO_TIME, site)
        for name in self._all_references().keys() - self._custom_ops.keys():
            reason = f"a reference was never used: {unknown('custom op', name, self._custom_ops)}"
            self._findings.add_unjudged(reason)

    def _record(self, call: Call, key: int) -> None:
        if key not in self._recorded and call.results:
            _remember(self._recorded, key)
            standard = _standard_calls(call)
            line = {
                "site": call.site.index,
                "standard": [item.describe() for item in standard],
                "results": standard[0].results if standard else 0,
            }
            # A forked process must inherit no unwritten text.
            print(json.dumps(line), file=self._calls_file, flush=True)

    def _judge_call(self, call: Call) -> None:
        if call.traits.name == "lift_fresh" or not any(result.numel() for result in call.results):
            self.distinct -= 1
            return
        standard = next((item for item in _standard_calls(call) if item.is_same), None)
        verdict, judged_as = self._verdict(call, standard)
        if verdict.status == "unjudged":
            self._findings.add_unjudged(verdict.message, call.site)
            return
        self.judged += 1
        if verdict.status == "right":
            return
        first = next(
            (t for t in [*call.inputs, *call.results] if t.is_floating_point()), call.results[0]
        )
        dtype, device = NAMES[first.dtype], call.results[0].device.type
        cause: Hashable = (verdict.status, call.traits.name, dtype, device)
        is_saved = self._settings.save and cause not in self._findings.by_cause
        details = {
            "cause": verdict.status,
            "dtype": dtype,
            "device": device,
            "standard": judged_as and judged_as.op,
            "operands": saving.in_words(call),
            "message": verdict.message,
            "saved": saving.save(Path(self._settings.save or ""), call, standard, dtype)
            if is_saved
            else None,
        }
        self._findings.add(cause, [call.site], details, is_warning=verdict.status == "imprecise")

    def _verdict(
        self, call: Call, standard: StandardCall | None
    ) -> tuple[Verdict, StandardCall | None]:
        name, reference = call.traits.name, None
        if not call.traits.is_aten:
            self._custom_ops[name] = None
            if (reference := self._all_references().get(name)) is None:
                return Verdict("unjudged", "these custom ops have no reference"), None
        elif call.is_random:
            return Verdict("unjudged", "these ops draw random numbers"), None
        tensors = [*call.inputs, *call.results]
        if any(t.dtype not in NAMES or t.is_conj() or t.is_neg() for t in tensors):
            return Verdict(
                "unjudged", "these calls have a dtype or a lazy sign that opinfo lacks"
            ), None
        most = 1 << 62 if self._settings.all or reference else judging.MOST_ELEMENTS
        try:
            with self._judge_process() as judge:
                if standard and (verdict := judging.as_standard_op(judge, call, standard, most)):
                    return verdict, standard
                with (
                    torch._C._ForceDispatchKeyGuard(*self._usual_keys),
                    torch._C._EnableTorchFunction(),
                ):
                    return judging.by_measuring(judge, call, reference, most), None
        except AdapterError as error:
            if reference:
                self._findings.errors[f"{name}: {first_line(error)}"] = None
            return Verdict("unjudged", "the references of these calls fail in f64"), None

    @contextmanager
    def _judge_process(self) -> Iterator[Judge]:
        """A judge that was interrupted is out of step, so the next call gets a new one."""
        judge, self._judge = self._judge or Judge(self._settings.command), None
        try:
            yield judge
        except BaseException:
            judge.close()
            raise
        self._judge = judge

    def _all_references(self) -> dict[str, Callable[..., Any]]:
        """A file is run only when it is needed, since it may import the program's own modules."""
        if self._references is None:
            self._references, given = {}, self._settings.references or {}
            try:
                given = runpy.run_path(given)["REFERENCES"] if isinstance(given, str) else given
                self._references = {_op_name(op): function for op, function in given.items()}
            except Exception as error:
                message = (
                    f"{given}: its dict REFERENCES cannot be read: {type(error).__name__}: {error}"
                )
                self._findings.errors[message] = None
        return self._references


def _standard_calls(call: Call) -> list[StandardCall]:
    if not call.traits.is_aten or any(t.dtype not in NAMES for t in [*call.inputs, *call.results]):
        return []
    args, kwargs = call.arguments(lambda _, before: before)
    name = call.traits.name.removesuffix("_")
    return as_standard(name, args, kwargs, call.results[0])


def _key_of(item: Any, call: Call) -> object:
    """A number that only enters a formula, such as a learning rate, makes no new call."""
    if isinstance(item, Tensor):
        return item.dtype, item.shape, item.stride(), item.is_cpu
    if isinstance(item, (list, tuple)):
        return tuple([_key_of(entry, call) for entry in item])
    is_number = isinstance(item, (float, complex)) or (
        type(item) is int and call.traits.operator.is_pointwise
    )
    return type(item) if is_number or not isinstance(item, (int, str, torch.dtype)) else item


def _remember(keys: set[int], key: int) -> None:
    if len(keys) >= _MOST_REMEMBERED:
        keys.clear()
    keys.add(key)


def _op_name(op: Any) -> str:
    """Takes a name, one of `torch.ops`, or what `torch.library.custom_op` returns."""
    name = getattr(op, "_qualname", None) or str(getattr(op, "overloadpacket", op))
    return name.removeprefix("torch.ops.").replace(".", "::", 1) if "::" not in name else name
