"""Two ways to drive a worker: frame by frame, and by the real `opinfo run`."""

import json
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MAGIC = b"\0opinfo\0"
NAMES = {"bool": "bool", "int8": "i8", "int64": "i64", "float32": "f32", "float64": "f64"}


def frame(header, body=b"", number=1, version=1):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<8sIIII", MAGIC, version, number, len(text), len(body)) + text + body


def tensor_entry(array):
    """An array as a request's header lists it."""
    return {"dtype": NAMES[array.dtype.name], "shape": array.shape}


class Parent:
    """Starts a worker and plays the part of opinfo, one frame at a time."""

    def __init__(self, script, environment):
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, script.name],
            cwd=script.parent,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.stderr,
            start_new_session=True,
        )
        self.number = 0
        self.is_open = False
        assert self.receive()[0] == {"type": "hello"}

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def receive(self):
        prefix = self.process.stdout.read(24)
        assert len(prefix) == 24, self.printed()
        magic, version, number, header, body = struct.unpack("<8sIIII", prefix)
        assert (magic, version, number) == (MAGIC, 1, self.number)
        return json.loads(self.process.stdout.read(header)), self.process.stdout.read(body)

    def send(self, header, body=b""):
        self.number += 1
        self.write(frame(header, body, self.number))

    def ask(self, header, body=b""):
        self.send(header, body)
        return self.receive()

    def send_call(self, op, attrs=None, views=None, upstream=None, **operands):
        """Sends a call without waiting for the response, and opens the device first if needed."""
        if not self.is_open:
            assert self.ask({"type": "open", "device": "cpu"})[0]["type"] == "opened"
            self.is_open = True
        inputs = [{"name": name, **tensor_entry(array)} for name, array in operands.items()]
        for entry in inputs:
            entry["gradient"] = upstream is not None
            if entry["name"] in (views or {}):
                entry["view"] = views[entry["name"]]
        call = {"type": "call", "op": op, "dtype": inputs[0]["dtype"], "inputs": inputs}
        call["attrs"] = attrs or {}
        arrays = list(operands.values())
        if upstream is not None:
            call["upstream"] = tensor_entry(upstream)
            arrays.append(upstream)
        self.send(call, b"".join(array.tobytes() for array in arrays))

    def call(self, op, **keywords):
        """Returns the response's header, with the outputs added as lists under `values`."""
        self.send_call(op, **keywords)
        header, body = self.receive()
        dtypes = {ours: name for name, ours in NAMES.items()}
        for output in header.get("outputs", []):
            if output is not None:
                array = np.frombuffer(
                    body, dtypes[output["dtype"]], np.prod(output["shape"], None, int)
                )
                body = body[array.nbytes :]
                output = array.reshape(output["shape"]).tolist()
            header.setdefault("values", []).append(output)
        return header

    def printed(self):
        self.stderr.seek(0)
        return self.stderr.read().decode()

    def end(self):
        self.process.kill()
        self.process.wait()
        for stream in (self.process.stdin, self.process.stdout, self.stderr):
            stream.close()


@dataclass
class Gate:
    """Runs `opinfo run` on the `worker.py` of a directory, and reads its results."""

    command: Path
    directory: Path
    environment: dict

    def run(self, python=sys.executable, **variables):
        return subprocess.run(
            [self.command, "run", "--", python, "worker.py"],
            cwd=self.directory,
            env={**self.environment, "OPINFO_OUT": "out", "OPINFO_WORKERS": "1", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def cells(self):
        [path] = (self.directory / "out").glob("*.json")
        return json.loads(path.read_text())["cells"]

    def statuses(self, op, direction="forward"):
        """The status of each dtype that the op did not refuse, leaving out mixed dtypes."""
        cells = [cell for cell in self.cells() if (cell["op"], cell["pass"]) == (op, direction)]
        ran = [cell for cell in cells if cell["status"] != "refused" and not cell["with"]]
        return {cell["dtype"]: cell["status"] for cell in ran}
