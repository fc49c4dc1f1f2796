"""The life of a worker."""

from __future__ import annotations

import gc
import os
import platform
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from . import _failure, _frame, _process
from ._binding import Binding
from ._call import Call, compute_reference
from ._failure import AdapterError
from ._frame import Answer, Header, ProtocolError

if TYPE_CHECKING:
    from ._backend import Backend

_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}


def serve(backend: Backend[Any]) -> NoReturn:
    if os.isatty(0):
        _exit(f"this program is a worker: start it with `opinfo run -- python {sys.argv[0]}`")
    requests, answers = _process.take_standard_streams()
    _process.guard(requests)
    # The library's own objects would make every full collection slow.
    gc.freeze()
    worker, pid = Worker(backend), os.getpid()
    frame = _frame.encode(0, _frame.plain({"type": "hello"}))
    while True:
        _process.flush()
        try:
            # More requests may be waiting, but opinfo blames a crash on the first one unanswered.
            answers.writelines(frame)
            answers.flush()
            request = _frame.read(requests)
        except ProtocolError as error:
            _exit(f"the worker was sent {error}")
        except OSError as error:
            _exit(f"the worker lost its pipes: {error}")
        if request is None or request[1]["type"] == "stop":
            sys.exit(0)
        frame = worker.answer(*request)
        # A kernel that forks may return twice.
        if os.getpid() != pid:
            os._exit(0)


def _exit(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


class Worker:
    def __init__(self, backend: Backend[Any]) -> None:
        self.backend = backend
        self.device: Any = None
        self.is_open = False

    def answer(self, number: int, header: Header, body: bytes) -> list[bytes]:
        try:
            return _frame.encode(number, self._handle(header, body))
        except Exception as error:
            fault = {"type": "fault", "message": _failure.explain(error)}
            return _frame.encode(number, _frame.plain(fault))

    def _handle(self, header: Header, body: bytes) -> Answer:
        match header["type"]:
            case "call" if self.is_open:
                return Call(self.backend, self.device, self._binding(header), header).run(body)
            case "reference":
                return compute_reference(self.backend, self._binding(header), header, body)
            case "open":
                return _frame.plain(self._open(header["device"]))
            case "describe":
                return _frame.plain(self._describe())
        raise AdapterError(f"the worker did not expect a request of type {header['type']!r}")

    def _binding(self, header: Header) -> Binding:
        binding = self.backend._bindings.get(header["op"])
        if binding is None:
            raise AdapterError(f"the worker has no op {header['op']!r}")
        return binding

    def _open(self, name: str) -> Header:
        try:
            self.device = self.backend.open(name)
        except Exception as error:
            if _failure.is_slip(error) or self.backend.panic_location(error):
                raise
            return {"type": "absent", "reason": str(error) or _failure.message(error)}
        self.is_open = True
        opened: Header = {"type": "opened", "supports": dict(self.backend.supports(self.device))}
        if hardware := self.backend.hardware(self.device):
            opened["hardware"] = hardware._describe()
        return opened

    def _describe(self) -> Header:
        backend, machine = self.backend, platform.machine().lower()
        devices = [device.name for device in backend.devices]
        return {
            "type": "description",
            "backend": backend.name,
            "version": str(backend.version),
            "source": backend._source,
            "devices": [device._describe() for device in backend.devices],
            "ops": [binding.describe(devices) for binding in backend._bindings.values()],
            "autograd": backend.autograd,
            "conventions": backend.conventions,
            "other_dtypes": backend.other_dtypes,
            "os": _SYSTEMS.get(sys.platform, sys.platform),
            "arch": _ARCHITECTURES.get(machine, machine),
        }
