"""Ends a worker whose requests are closed. It also runs as a script, in a process of its own."""

import contextlib
import os
import select
import sys
import time

# Long enough for a worker that is not stuck to end by itself.
GRACE_SECONDS = 2
SIGKILL = 9


def from_inside(requests: int) -> None:
    _wait_for_hangup(requests)
    time.sleep(GRACE_SECONDS)
    _kill_group(os.getpid())
    os._exit(1)


def from_outside(requests: int, worker: int) -> None:
    """Stdin is a pipe from the worker, which closes when that ends."""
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
        # A descriptor that cannot be watched is reported at once, every time.
        time.sleep(GRACE_SECONDS)


def _kill_group(worker: int) -> None:
    # A group has the worker's id only if the worker leads it.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(worker, SIGKILL)


if __name__ == "__main__":
    from_outside(*map(int, sys.argv[1:]))
