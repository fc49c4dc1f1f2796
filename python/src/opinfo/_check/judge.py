"""Has the `opinfo` command judge results, and answers its questions about the reference."""

import contextlib
import dataclasses
import json
import os
import struct
import subprocess
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._measure.noise import Round
from .call import CheckedCall, Result, in_parts

# With the default size, the two processes would take turns for every 64 KiB of a tensor.
_PIPE_BYTES = 1 << 20


class Ruling(NamedTuple):
    verdict: str
    """`right`, `unjudged` or `failed`."""
    message: str = ""
    is_negligible: bool = False
    is_close: bool = False


class Judge:
    """A process, which lasts until it is closed."""

    def __init__(self, command: str) -> None:
        # Getting fresh memory in small pages would take longer than judging it.
        environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
        self._process = subprocess.Popen(
            [command, "judge"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # A program may go on after Ctrl-C. The judge ends with its input in any case.
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        if sys.platform == "linux":
            import fcntl

            # A user's pipes have a limit on their total size, so this may be refused.
            with contextlib.suppress(OSError):
                fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def close(self) -> None:
        self._process.kill()
        # After an interruption, what is still buffered cannot be written.
        with contextlib.suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def rule_on(self, call: CheckedCall, results: list[Result]) -> list[Ruling]:
        # Every result of the call shares the runs of a round.
        changes: dict[Round, list[Any]] = {}
        return [self._rule_on_result(call, result, changes) for result in results]

    def rule_on_standard_op(
        self, request: dict[str, Any], tensors: Iterable[tuple[Any, memoryview]]
    ) -> Any:
        self._input.write(json.dumps({"standard": request}).encode() + b"\n")
        for _owner, memory in tensors:
            self._input.write(memory)
        return self._receive()

    def _rule_on_result(
        self, call: CheckedCall, result: Result, changes: dict[Round, list[Any]]
    ) -> Ruling:
        __tracebackhide__ = True
        answer = call.runs.answers[result.answer]
        dtype, shape = in_parts(result.dtype, result.shape)
        request = {
            "shape": shape,
            "result": dtype,
            "answer": in_parts(call.dtype_of(answer), ())[0],
            "steps": call.steps.name,
            "has_nan_operand": call.has_nan(answer) and any(map(call.has_nan, call.before)),
            "is_unchanged": result.is_unchanged,
            "is_random": call.runs.is_random,
        }
        self._input.write(json.dumps({"measured": request}).encode() + b"\n")
        self._send(call, result.tensor)
        self._send(call, answer)
        while True:
            match self._receive():
                case {"question": "changes", "noise": noise}:
                    settings = dataclasses.replace(Round.read(noise), tf32=call.uses_tf32())
                    if settings not in changes:
                        changes[settings] = call.runs.changes(settings)
                    self._send(call, changes[settings][result.answer])
                case {"question": "largest"}:
                    self._input.write(struct.pack("<d", call.runs.largest_intermediate()))
                case ruling:
                    return Ruling(**ruling)

    def _send(self, call: CheckedCall, tensor: Any) -> None:
        _owner, memory = call.memory_of(tensor)
        self._input.write(memory)

    def _receive(self) -> Any:
        self._input.flush()
        if not (line := self._output.readline()):
            raise RuntimeError(f"`opinfo judge` ended with the status {self._process.wait()}")
        return json.loads(line)
