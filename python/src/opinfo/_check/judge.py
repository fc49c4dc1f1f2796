"""Has the `opinfo` command judge results, and answers its questions about the reference."""

import contextlib
import dataclasses
import json
import os
import struct
import subprocess
import sys
from typing import Any, NamedTuple

from .._command import find_command
from .._measure.noise import Round
from .call import CheckedCall, Result, in_parts

# With the default size, the two processes would take turns for every 64 KiB of a tensor.
_PIPE_BYTES = 1 << 20


class Ruling(NamedTuple):
    verdict: str
    """`right`, `unjudged` or `failed`."""
    message: str = ""
    is_negligible: bool = False


class Judge:
    """A process that lasts for one `with` block."""

    def __init__(self, call: CheckedCall) -> None:
        self.call = call
        # Every result of the call shares the runs of a round.
        self._changes: dict[Round, list[Any]] = {}
        # Getting fresh memory in small pages would take longer than judging it.
        environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
        self._process = subprocess.Popen(
            [find_command(), "judge"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        if sys.platform == "linux":
            import fcntl

            # A user's pipes have a limit on their total size, so this may be refused.
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        # After an interruption, what is still buffered cannot be written.
        with contextlib.suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def rule_on(self, result: Result) -> Ruling:
        __tracebackhide__ = True
        call, answer = self.call, self.call.runs.answers[result.answer]
        dtype, shape = in_parts(result.dtype, result.shape)
        header = {
            "shape": shape,
            "result": dtype,
            "answer": in_parts(call.dtype_of(answer), ())[0],
            "steps": call.steps.name,
            "has_nan_operand": call.has_nan(answer) and any(map(call.has_nan, call.before)),
            "is_unchanged": result.is_unchanged,
            "is_random": call.runs.is_random,
        }
        self._input.write(json.dumps(header).encode() + b"\n")
        self._send(result.tensor)
        self._send(answer)
        while True:
            self._input.flush()
            if not (line := self._output.readline()):
                raise RuntimeError(f"`opinfo judge` ended with the status {self._process.wait()}")
            match json.loads(line):
                case {"question": "changes", "noise": noise}:
                    settings = dataclasses.replace(Round.read(noise), tf32=call.uses_tf32())
                    if settings not in self._changes:
                        self._changes[settings] = call.runs.changes(settings)
                    self._send(self._changes[settings][result.answer])
                case {"question": "largest"}:
                    self._input.write(struct.pack("<d", call.runs.largest_intermediate()))
                case ruling:
                    return Ruling(**ruling)

    def _send(self, tensor: Any) -> None:
        _owner, memory = self.call.memory_of(tensor)
        self._input.write(memory)
