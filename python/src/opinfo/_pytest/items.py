"""The nodes of pytest's tree. A test is named as its trial is: `FILE::BACKEND::DEVICE::OP`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from .._backend import Backend
from .._binding import Binding
from .._test_files import bindings_of
from .debug import stop_at_failing_sample
from .gate import Ending, Gate


class BackendCollector(pytest.Collector):
    def __init__(self, *, backend: Backend[Any], run: str, **keywords: Any) -> None:
        super().__init__(**keywords)
        assert isinstance(self.parent, pytest.Module)
        module, directory = self.parent.obj, self.config.invocation_params.dir
        self.backend, self.run = backend, run
        self.bindings = bindings_of(backend, module)
        self.gate = Gate(self.path, module.__name__, backend.name, directory)
        target = Path(os.environ.get("CARGO_TARGET_DIR") or "target")
        self.usual_out_dir = directory / (os.environ.get("OPINFO_OUT") or target / "opinfo")
        self.out_dir = self.usual_out_dir

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        for device in self.backend.devices:
            yield DeviceCollector.from_parent(self, name=device.name)
        if self.gate.claims.exists():
            yield OpItem.from_parent(
                self, name="SUPPORT.md", backend=self, device=None, binding=None
            )


class DeviceCollector(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        backend = self.parent
        assert isinstance(backend, BackendCollector)
        for name, binding in backend.bindings.items():
            yield OpItem.from_parent(
                self, name=name, backend=backend, device=self.name, binding=binding
            )


class OpItem(pytest.Item):
    """One trial: an op on a device, or else the check of `SUPPORT.md`."""

    def __init__(
        self,
        *,
        backend: BackendCollector,
        device: str | None,
        binding: Binding | None,
        **keywords: Any,
    ) -> None:
        super().__init__(**keywords)
        self.backend, self.device, self.binding = backend, device, binding
        self.trial = "::".join(filter(None, [backend.name, device, self.name]))
        self.ending = Ending("skipped", "it has not run", "")

    def setup(self) -> None:
        """The trial runs here, so that pytest shows a run that could not be made as an error."""
        backend, variables = self.backend, {}
        if self.config.getoption("setuponly", False):
            return
        if level := self.config.getoption("opinfo_bless"):
            variables["OPINFO_BLESS"] = level
        if backend.out_dir != backend.usual_out_dir:
            variables["OPINFO_OUT"] = os.path.relpath(backend.out_dir, backend.gate.directory)
        self.ending = backend.gate.run(self.trial, backend.run, variables)
        if self.ending.outcome == "error":
            pytest.fail(self.ending.message, pytrace=False)

    def runtest(self) -> None:
        ending = self.ending
        self.add_report_section("call", "opinfo", ending.summary)
        if ending.outcome == "skipped":
            pytest.skip(ending.message)
        if ending.outcome == "failed":
            if self.config.getoption("usepdb", False) and self.binding and self.device:
                backend = self.backend
                stop_at_failing_sample(
                    backend.gate, backend.backend, self.device, self.binding, ending
                )
            pytest.fail(ending.message, pytrace=False)

    def _traceback_filter(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:
        """Under `--pdb`, shows the frames from the failing sample on, and none of pytest's."""
        return excinfo.traceback.cut(path=Path(__file__).with_name("debug.py"))

    def reportinfo(self) -> tuple[Path, int, str]:
        file, _, line = self.binding.source.rpartition(":") if self.binding else ("", "", "")
        is_here = file and (self.backend.gate.directory / file) == self.path
        return self.path, int(line) - 1 if is_here else 0, self.trial
