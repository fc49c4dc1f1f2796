"""Sets up the worker's process: its standard streams, its garbage collection and its watchdogs."""

import contextlib
import ctypes
import gc
import io
import os
import subprocess
import sys
import threading
from typing import IO

from . import _watchdog

# `_IONBF` of C's stdio.h.
_C_UNBUFFERED = 2
# Large enough to read many small requests at once, and to write a small response in one piece.
_BUFFER_BYTES = 1 << 16
# Holding the watchdog's `Popen` keeps its stdin open for as long as the worker lives.
_WATCHDOGS: list[subprocess.Popen[bytes]] = []
# The number of new objects after which garbage is collected while a worker loads its library.
_LOADING_GC_THRESHOLD = 1_000_000
_USUAL_GC_THRESHOLD = gc.get_threshold()[0]


def begin_loading() -> None:
    """In a worker, puts off garbage collection, which only slows the import of a large library."""
    if os.environ.get("OPINFO_WORKER") and _USUAL_GC_THRESHOLD:
        gc.set_threshold(_LOADING_GC_THRESHOLD)


def end_loading() -> None:
    """Resumes garbage collection, and exempts the library's objects from it."""
    gc.freeze()
    if gc.get_threshold()[0] == _LOADING_GC_THRESHOLD:
        gc.set_threshold(_USUAL_GC_THRESHOLD)


def take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Returns private copies of stdin and stdout, for the requests and the responses.

    Afterwards stdin is empty and stdout leads to stderr, so no kernel can disturb the protocol.
    """
    requests = os.fdopen(os.dup(0), "rb", _BUFFER_BYTES)
    responses = os.fdopen(os.dup(1), "wb", _BUFFER_BYTES)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    flush_original_streams()
    # Without buffers, an unfinished line survives a crash.
    raw = io.FileIO(2, "w", closefd=False)
    text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)
    sys.stdout = sys.stderr = text
    _unbuffer_c_stdout()
    return requests, responses


def flush_original_streams() -> None:
    """Flushes the first `sys.stdout` and `sys.stderr`, to which a library may still write."""
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream is not None and not stream.closed:
            stream.flush()


def _unbuffer_c_stdout() -> None:
    if sys.platform == "win32":
        return
    libc = ctypes.CDLL(None)
    # The second name is that of macOS.
    for name in ("stdout", "__stdoutp"):
        with contextlib.suppress(ValueError):
            stdout = ctypes.c_void_p.in_dll(libc, name)
            libc.fflush(stdout)
            libc.setvbuf(stdout, None, _C_UNBUFFERED, ctypes.c_size_t(0))


def start_watchdogs(requests: IO[bytes]) -> None:
    """Makes sure that the worker ends when opinfo closes `requests`, even if a kernel hangs.

    It also turns off core files, since crashes are an expected result here.
    """
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # There are two watchdogs. A thread cannot run while a kernel holds the GIL, and another process
    # cannot kill the worker if that is the first process of a container.
    descriptor = requests.fileno()
    threading.Thread(target=_watchdog.watch_in_thread, args=[descriptor], daemon=True).start()
    arguments = [_watchdog.__file__, str(descriptor), str(os.getpid())]
    with contextlib.suppress(OSError):
        _WATCHDOGS.append(
            subprocess.Popen(
                [sys.executable, "-I", "-S", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[descriptor],
            )
        )
