"""Kills a worker that is still running after opinfo has closed its pipe of requests.

The worker runs this both in a thread and, as a script, in a process of its own.
"""

import contextlib
import os
import select
import sys
import time

# Long enough for a worker that is not stuck to end by itself.
GRACE_SECONDS = 2
SIGKILL = 9


def watch_in_thread(requests: int) -> None:
    _wait_for_hangup(requests)
    time.sleep(GRACE_SECONDS)
    _kill_group(os.getpid())
    os._exit(1)


def watch_in_process(requests: int, worker: int) -> None:
    """This process's stdin is a pipe from the worker, so it closes when the worker ends."""
    _wait_for_hangup(requests, 0)
    worker_has_ended = select.select([0], [], [], GRACE_SECONDS)[0]
    if not worker_has_ended and os.getppid() == worker:
        _kill_group(worker)
        os.kill(worker, SIGKILL)


def _wait_for_hangup(*descriptors: int) -> None:
    watch = select.poll()
    for descriptor in descriptors:
        watch.register(descriptor, select.POLLHUP)
    while not any(events & select.POLLHUP for _, events in watch.poll()):
        # `poll` returns at once for a descriptor that it cannot watch, so this avoids a busy loop.
        time.sleep(GRACE_SECONDS)


def _kill_group(worker: int) -> None:
    # No group has the worker's id unless the worker leads one, so this kills no other program.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, SIGKILL)


if __name__ == "__main__":
    watch_in_process(*map(int, sys.argv[1:]))
