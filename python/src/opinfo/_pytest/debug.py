"""For `--pdb`: runs the smallest failing input of a trial in pytest's own process."""

import json
import re
import struct
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._backend import Backend
from .._binding import Binding
from .._call import KernelCall
from .._frame import Header
from .gate import Ending, Gate

_HELP = """\
In the debugger, `operands` and `attrs` are the smallest failing call, and `results` is what the \
kernel gave. `debug again()` steps into the call."""
_FATAL = ("crashed", "hung")


def stop_at_failing_sample(
    gate: Gate, backend: Backend[Any], device: str, binding: Binding, ending: Ending
) -> None:
    """Raises from the kernel, or from a frame that has the call. Returns if no sample failed."""
    selector = re.search(r"rerun: OPINFO_SAMPLE=(\S+)", ending.message)
    if selector is None:
        return
    with tempfile.TemporaryDirectory() as out:
        variables = {"OPINFO_SAMPLE": selector[1].strip("'"), "OPINFO_OUT": out, "OPINFO_BLESS": ""}
        gate.run(f"{gate.backend}::{device}::{binding.name}", uuid.uuid4().hex, variables)
        path = min(Path(out).glob("*.inputs/*.safetensors"), default=None)
        if path is None:
            return
        header, body = _read_call(path.read_bytes())
    opened = backend.open(device)

    def call() -> KernelCall:
        return KernelCall(backend, opened, binding, header)

    # A crash or a hang would take pytest along, so that call waits for the user.
    is_fatal = path.stem.endswith(_FATAL)
    operands = call().upload_operands(body)
    _stop(ending.message, operands, header["attrs"], lambda: call().results_of(body), is_fatal)


def _stop(
    message: str, operands: Any, attrs: Any, again: Callable[[], Any], is_fatal: bool
) -> None:
    results = None if is_fatal else again()  # noqa: F841
    raise AssertionError(f"{message}\n\n{_HELP}")


def _read_call(file: bytes) -> tuple[Header, bytes]:
    """A saved input as the header and the body of a `call` request."""
    start = 8 + struct.unpack_from("<Q", file)[0]
    tensors = json.loads(file[8:start])
    notes, body = tensors["__metadata__"], []

    def entry(name: str) -> Header:
        tensor = tensors.get(f"{name}/storage") or tensors[name]
        body.append(file[start:][slice(*tensor["data_offsets"])])
        found = {"dtype": tensor["dtype"].lower().replace("_", ""), "shape": tensor["shape"]}
        if notes["dtype"] == "c128" and found["dtype"] == "f64":
            found = {"dtype": "c128", "shape": tensor["shape"][:-1]}
        for kind, keys in json.loads(notes.get(f"{name}/view", "{}")).items():
            found["view"] = {"kind": kind, **keys}
        return found

    inputs = [operand | entry(operand["name"]) for operand in json.loads(notes["operands"])]
    header = {"dtype": notes["dtype"], "inputs": inputs, "attrs": json.loads(notes["attrs"])}
    if "/upstream" in tensors:
        header["upstream"] = entry("/upstream")
        header["output"] = int(notes.get("/upstream/output", 0))
    return header, b"".join(body)
