"""How the worker's process handles its streams, crashes and the end of its requests."""

import gc
import os
import pty
import signal
import struct
import subprocess
import sys

import numpy as np
import pytest
from parent import MAGIC, frame, tensor_entry

X = np.ones(2, np.float32)
# Seconds. Only a worker that never ends makes a test wait this long.
TIMEOUT = 120


def test_nothing_that_is_printed_or_read_touches_the_protocol(start):
    worker = start("""
        import ctypes, subprocess
        early = sys.stdout
        print("banner")
        @kernels.bind("neg")
        def noisy(x):
            print("python", end=" ")
            early.write("kept ")
            os.write(1, b"descriptor ")
            ctypes.CDLL(None).printf(b"c ")
            subprocess.run(["sh", "-c", "cat; echo child"])
            assert sys.stdin.read() == ""
            return -x
    """)
    assert worker.call("neg", input=X)["values"] == [[-1, -1]]
    words = ["banner", "python", "kept", "descriptor", "c", "child"]
    assert sorted(worker.printed().split()) == sorted(words)


def test_an_unfinished_line_survives_a_crash(start):
    worker = start("""
        import ctypes
        @kernels.bind("neg")
        def crashes(x):
            print("python", end=" ")
            ctypes.CDLL(None).printf(b"c")
            ctypes.string_at(0)
    """)
    worker.send_call("neg", input=X)
    assert worker.process.wait(TIMEOUT) == -signal.SIGSEGV
    assert worker.printed() == "python c"


def test_each_queued_request_is_answered_before_the_next_runs(start):
    worker = start("""
        kernels.bind("neg", lambda x: -x)
        kernels.bind("abs", lambda x: os.abort())
    """)
    worker.ask({"type": "open", "device": "cpu"})
    call = {
        "type": "call",
        "dtype": "f32",
        "inputs": [{"name": "input", **tensor_entry(X)}],
        "attrs": {},
    }
    ops = {2: "neg", 3: "neg", 4: "abs", 5: "neg"}
    worker.write(b"".join(frame({**call, "op": op}, X.tobytes(), n) for n, op in ops.items()))
    for number in (2, 3):
        worker.number = number
        assert worker.receive()[1] == (-X).tobytes()
    assert worker.process.wait(TIMEOUT) == -signal.SIGABRT
    assert worker.process.stdout.read() == b""


def test_a_kernel_that_forks_is_answered_once(start):
    worker = start("""
        @kernels.bind("neg")
        def forks(x):
            if child := os.fork():
                os.waitpid(child, 0)
            return -x
    """)
    for _ in range(2):
        assert worker.call("neg", input=X)["values"] == [[-1, -1]]


@pytest.mark.parametrize("library", ["CDLL", "PyDLL"], ids=["releases the GIL", "holds the GIL"])
def test_a_stuck_worker_ends_when_its_requests_close(start, library):
    worker = start(f"""
        import ctypes
        kernels.bind("neg", lambda x: ctypes.{library}(None).sleep(100000))
    """)
    worker.send_call("neg", input=X)
    worker.process.stdin.close()
    assert worker.process.wait(TIMEOUT) == -signal.SIGKILL


def test_a_worker_ends_on_stop_and_at_the_end_of_its_requests(start):
    stopped, closed = start(""), start("")
    stopped.send({"type": "stop"})
    closed.process.stdin.close()
    assert [worker.process.wait(TIMEOUT) for worker in (stopped, closed)] == [0, 0]


@pytest.mark.parametrize(
    ("sent", "complaint"),
    [
        (b"describe yourself, please\n", "does not start a frame"),
        (frame({"type": "describe"}, version=2), "version 2 of the protocol"),
        (frame({"type": "describe"})[:-1], "cut short"),
        (struct.pack("<8sIIII", MAGIC, 1, 1, 2, 2**32 - 1), "too long"),
        (frame(b"{"), "not JSON"),
        (frame([]), "without a type"),
    ],
)
def test_a_bad_frame_ends_the_worker_with_the_cause(start, sent, complaint):
    worker = start("")
    worker.write(sent)
    worker.process.stdin.close()
    assert worker.process.wait(TIMEOUT) == 2
    assert complaint in worker.printed()


def test_on_a_terminal_a_worker_says_how_to_run_it(script, environment):
    controller, terminal = pty.openpty()
    command = [sys.executable, script("")]
    run = subprocess.run(command, stdin=terminal, capture_output=True, env=environment, text=True)
    os.close(controller), os.close(terminal)
    assert run.returncode == 2
    assert "opinfo run -- python" in run.stderr


@pytest.mark.parametrize("variable", ["1", ""])
def test_garbage_collection_is_put_off_only_while_a_worker_loads(start, environment, variable):
    environment["OPINFO_WORKER"] = variable
    worker = start("""
        import gc
        loading = gc.get_threshold()[0]
        kernels.bind("neg", lambda x: np.array([loading, gc.get_threshold()[0]]))
    """)
    [[loading, serving]] = worker.call("neg", input=X)["values"]
    assert serving == gc.get_threshold()[0]
    assert (loading > serving) == bool(variable)
