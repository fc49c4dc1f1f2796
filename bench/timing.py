"""Runs a command, and says what it cost. It needs Linux."""

import contextlib
import ctypes
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CORES = sorted(os.sched_getaffinity(0))[:2]
SET_CHILD_SUBREAPER = 36
# A run and its baseline are repeated this many times, or until this many seconds are spent.
MOST_REPEATS, ENOUGH_SECONDS = 5, 45

Command = Sequence[str | Path]
Variables = Mapping[str, str | Path]


class BenchError(Exception):
    """A run failed, or did not measure what its row of the table says."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    """User and system time of the command and of every process that it started."""
    peak: int
    """The most bytes that the command's own process held, if that was watched."""
    printed: str
    samples: int = 0
    """How many samples the command ran, if it says."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise BenchError(otherwise)


def measure(
    command: Command,
    variables: Variables | None = None,
    *,
    directory: Path = ROOT,
    watches_memory: bool = False,
) -> Cost:
    """Runs the command once, under `taskset`. It must succeed."""
    words = ["taskset", "-c", ",".join(map(str, CORES)), *map(str, command)]
    # Any of these would change what is run, or what is written.
    dropped = ("OPINFO_", "GITHUB_", "CI", "NEXTEST", "RUST_TEST_", "CARGO_BUILD_JOBS")
    environment = {name: text for name, text in os.environ.items() if not name.startswith(dropped)}
    environment |= {name: str(value) for name, value in (variables or {}).items()}
    # As a subreaper, this process adopts orphaned workers, so their CPU time counts too.
    ctypes.CDLL(None).prctl(SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        cpu, start = _children_cpu(), time.perf_counter()
        process = subprocess.Popen(words, cwd=directory, env=environment, stdout=out, stderr=errors)
        peak = _watch_peak(process) if watches_memory else 0
        status, wall = process.wait(), time.perf_counter() - start
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        out.seek(0)
        errors.seek(0)
        cost = Cost(wall, _children_cpu() - cpu, peak, out.read())
        tail = cost.printed[-3000:] + errors.read()[-3000:]
    require(status == 0, f"`{shlex.join(words)}` ended with status {status}:\n{tail}")
    if wall > 1:
        print(f"{wall:7.1f} s {cost.cpu:7.1f} CPU-s  {shlex.join(words)[:150]}", file=sys.stderr)
    return cost


def in_turns(*commands: Callable[[], Cost]) -> list[Cost]:
    """The median cost of each. They take turns, so that a busy spell of the machine slows all."""
    rounds: list[list[Cost]] = []
    seconds = 0.0
    while len(rounds) < MOST_REPEATS and seconds < ENOUGH_SECONDS:
        rounds.append([once() for once in commands])
        seconds += sum(cost.wall for cost in rounds[-1])
    return [_median(costs) for costs in zip(*rounds, strict=True)]


def _median(costs: Sequence[Cost]) -> Cost:
    counts = {cost.samples for cost in costs}
    require(len(counts) == 1, f"the repeats of a run had different numbers of samples: {counts}")
    return replace(
        costs[-1],
        wall=statistics.median(cost.wall for cost in costs),
        cpu=statistics.median(cost.cpu for cost in costs),
    )


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _watch_peak(process: subprocess.Popen[bytes]) -> int:
    """The peak memory of this one process, from /proc. `ru_maxrss` would include its workers."""
    status, peak = Path(f"/proc/{process.pid}/status"), 0
    while process.poll() is None:
        if mark := re.search(r"VmHWM:\s*(\d+) kB", status.read_text()):
            peak = 1024 * int(mark[1])
        time.sleep(0.01)
    return peak
