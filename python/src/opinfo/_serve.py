"""The worker's main loop, which reads each request of `opinfo run` and answers it."""

from __future__ import annotations

import os
import platform
import sys
from typing import TYPE_CHECKING, Any, NoReturn

from . import _errors, _frame, _process
from ._binding import Binding
from ._call import KernelCall
from ._conventions import as_rules
from ._errors import AdapterError
from ._frame import Header, ProtocolError, Response
from ._reference import ReferenceCall, draw

if TYPE_CHECKING:
    from ._backend import Backend

# Python's names for systems and architectures, where Rust's differ.
_SYSTEMS = {"darwin": "macos", "win32": "windows"}
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}
_MOST_KEPT, _MOST_KEPT_BYTES = 32, 1 << 21


def serve(backend: Backend[Any]) -> NoReturn:
    if (
        "PYTEST_VERSION" in os.environ
        and "_pytest.config" in sys.modules
        and not os.getenv("OPINFO_WORKER")
    ):
        raise RuntimeError(
            "pytest runs a test file's ops by itself, so the file must not `serve()`"
        )
    if os.isatty(0):
        _exit(f"this program is a worker: start it with `opinfo run -- python {sys.argv[0]}`")
    requests, responses = _process.take_standard_streams()
    _process.start_watchdogs(requests)
    _process.end_loading()
    worker, pid = Worker(backend), os.getpid()
    frame = _frame.encode_frame(0, _frame.without_body({"type": "hello"}))
    while True:
        _process.flush_original_streams()
        try:
            # Each response is flushed before the next request runs, because opinfo blames a crash
            # on the first request that has no response.
            responses.writelines(frame)
            responses.flush()
            request = _frame.read_request(requests)
        except ProtocolError as error:
            _exit(f"the worker was sent {error}")
        except OSError as error:
            _exit(f"the worker lost its pipes: {error}")
        if request is None or request[1]["type"] == "stop":
            sys.exit(0)
        frame = worker.respond(*request)
        # A kernel that forks may return in the child too, and only the worker may respond.
        if os.getpid() != pid:
            os._exit(0)


def _exit(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


class Worker:
    """Answers requests. It holds the device that an `open` request has opened."""

    def __init__(self, backend: Backend[Any]) -> None:
        self.backend = backend
        self.device: Any = None
        self.is_open = False
        self._recent: dict[tuple[str, bytes], Response] = {}

    def respond(self, number: int, header: Header, body: bytes) -> list[bytes]:
        """Returns the response's frame. A mistake in the adapter becomes a `fault` response."""
        try:
            return _frame.encode_frame(number, self._handle(header, body))
        except Exception as error:
            fault = {"type": "fault", "message": _errors.describe_mistake(error)}
            return _frame.encode_frame(number, _frame.without_body(fault))

    def _handle(self, header: Header, body: bytes) -> Response:
        match header["type"]:
            case "call" if self.is_open:
                call = KernelCall(self.backend, self.device, self._binding(header), header)
                return call.run(body)
            case "reference" | "measure":
                return self._reference(header, body)
            case "draw":
                return draw(self.backend, self._binding(header).custom_op, header)
            case "open":
                return _frame.without_body(self._open(header["device"]))
            case "describe":
                return _frame.without_body(self._describe())
        raise AdapterError(f"the worker did not expect a request of type {header['type']!r}")

    def _reference(self, header: Header, body: bytes) -> Response:
        """The layouts of a sample all ask for the same rounds, so recent small ones are kept."""
        key = (repr(header), body)
        if (response := self._recent.get(key)) is None:
            response = ReferenceCall(self.backend, self._binding(header), header, body).respond()
            if len(body) + sum(map(len, response[1])) < _MOST_KEPT_BYTES:
                self._recent = dict([*self._recent.items(), (key, response)][-_MOST_KEPT:])
        return response

    def _binding(self, header: Header) -> Binding:
        binding = self.backend._bindings.get(header["op"])
        if binding is None:
            raise AdapterError(f"the worker has no op {header['op']!r}")
        return binding

    def _open(self, name: str) -> Header:
        try:
            self.device = self.backend.open(name)
        except Exception as error:
            if _errors.is_mistake_in_open(error) or self.backend.panic_location(error):
                raise
            return {"type": "absent", "reason": str(error) or _errors.stable_message(error)}
        self.is_open = True
        self.backend._can_tell_survival = self.backend.survived(self.device)
        opened: Header = {"type": "opened", "supports": dict(self.backend.supports(self.device))}
        if hardware := self.backend.hardware(self.device):
            opened["hardware"] = hardware._describe()
        return opened

    def _describe(self) -> Header:
        backend, machine = self.backend, platform.machine().lower()
        devices = [device.name for device in backend.devices]
        is_measured = backend._measures_references()
        return {
            "type": "description",
            "backend": backend.name,
            "version": str(backend.version),
            "source": backend._source,
            "revision": _frame.REVISION,
            "devices": [device._describe() for device in backend.devices],
            "ops": [
                binding.describe(devices, is_measured) for binding in backend._bindings.values()
            ],
            "autograd": backend.autograd,
            "conventions": as_rules(backend.preset, backend.conventions),
            "other_dtypes": backend.other_dtypes,
            "os": _SYSTEMS.get(sys.platform, sys.platform),
            "arch": _ARCHITECTURES.get(machine, machine),
        }
