"""The worker as a process: its streams, and its end when opinfo goes away."""

import contextlib
import ctypes
import io
import os
import subprocess
import sys
import threading
from typing import IO

from . import _watch

_C_UNBUFFERED = 2
# One read takes many small requests, and one write a whole small answer.
_BUFFER = 1 << 16


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Private copies of stdin and stdout. Then stdin is empty, and stdout leads to stderr."""
    requests, answers = os.fdopen(os.dup(0), "rb", _BUFFER), os.fdopen(os.dup(1), "wb", _BUFFER)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    flush()
    # Without buffers, an unfinished line survives a crash.
    raw = io.FileIO(2, "w", closefd=False)
    text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
    sys.stdout = sys.stderr = text
    _unbuffer_c_stdout()
    return requests, answers


def flush() -> None:
    """Empties the streams that a library may have kept from before they were replaced."""
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream is not None and not stream.closed:
            stream.flush()


def _unbuffer_c_stdout() -> None:
    if sys.platform == "win32":
        return
    libc = ctypes.CDLL(None)
    for name in ("stdout", "__stdoutp"):
        with contextlib.suppress(ValueError):
            stdout = ctypes.c_void_p.in_dll(libc, name)
            libc.fflush(stdout)
            libc.setvbuf(stdout, None, _C_UNBUFFERED, ctypes.c_size_t(0))


def guard(requests: IO[bytes]) -> None:
    """Writes no core files, and ends the worker when `requests` is closed, even within a kernel."""
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A thread cannot end a kernel that holds the GIL, and a process cannot end the first process
    # of a container, so there is one of each.
    descriptor = requests.fileno()
    threading.Thread(target=_watch.from_inside, args=[descriptor], daemon=True).start()
    with contextlib.suppress(OSError):
        _WATCHERS.append(
            subprocess.Popen(
                [sys.executable, "-I", "-S", _watch.__file__, str(descriptor), str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[descriptor],
            )
        )


# Keeps the watcher's stdin open for as long as the worker lives.
_WATCHERS: list[subprocess.Popen[bytes]] = []
