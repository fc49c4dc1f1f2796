"""The rows of the table: each measures its figures, and compares them with their baseline."""

import json
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import gates
import outside
import programs
import replay
from timing import ROOT, Command, measure, median, repeated, require

HANDFUL = ("exp", "add", "sum", "softmax", "matmul")
# Every family, in three dtypes. Ten copies of each op in all twelve dtypes would take minutes.
FAMILIES = replay.Load(("i64", "bf16", "f32"))
ROUND_TRIPS = 100_000
MOST_MEMORY = 300e6


class Line(NamedTuple):
    measure: str
    opinfo: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""


def at_most(measure: str, ours: str, baseline: str, ratio: float, most: float) -> Line:
    return Line(measure, ours, baseline, f"{ratio:.2f}x", f"at most {most}x", _met(ratio <= most))


def at_least(measure: str, ours: str, baseline: str, ratio: float, least: float) -> Line:
    target = f"at least {least}x"
    return Line(measure, ours, baseline, f"{ratio:.2f}x", target, _met(ratio >= least))


def _met(holds: bool) -> str:
    return "yes" if holds else "**no**"


def _wall(run: gates.Run) -> str:
    return f"{run.cost.wall:.1f} s ({run.cost.cpu:.1f} CPU-s, {run.samples:,} samples)"


@dataclass(frozen=True)
class Loop:
    """A run of PyTorch's loop. `rate` is its samples per CPU-second after start-up."""

    run: gates.Run
    rate: float


@cache
def loop(*flags: str) -> Loop:
    command: Command = [programs.python(), ROOT / "bench/baseline.py", *flags]
    costs = repeated(lambda: measure(command, {"OMP_NUM_THREADS": "1"}))
    reports = [json.loads(cost.printed) for cost in costs]
    idle = [op for report in reports for op, count in report["samples"].items() if not count]
    require(not idle, f"PyTorch's loop ran no sample of {idle}")
    samples = sum(reports[0]["samples"].values())
    rate = samples / statistics.median(report["cpu"] for report in reports)
    return Loop(gates.Run(median(costs), samples), rate)


def _against_loop(measure: str, run: gates.Run, most: float) -> Line:
    theirs = loop().run
    return at_most(measure, _wall(run), _wall(theirs), run.cost.wall / theirs.cost.wall, most)


def torch() -> Iterator[Line]:
    yield _against_loop("`opinfo run` on PyTorch, against PyTorch's loop", gates.torch(), 0.5)


def throughput() -> Iterator[Line]:
    run, theirs = replay.gate(replay.BASIC, watches_memory=False), loop("--no-reseeding").rate
    rate = run.samples / run.cost.cpu
    ours = f"{rate:,.0f} ({run.samples:,} samples)"
    name = "`basic` samples per CPU-second, against"
    yield at_least(f"{name} the loop without reseeding", ours, f"{theirs:,.0f}", rate / theirs, 5)
    command: Command = [programs.own("round-trip"), str(ROUND_TRIPS)]
    trips = ROUND_TRIPS / median(repeated(lambda: measure(command))).cpu
    yield Line(f"{name} bare pipe round trips", ours, f"{trips:,.0f}", f"{rate / trips:.2f}x")


def candle(profile: str = "dev") -> Iterator[Line]:
    run = gates.candle(programs.candle_gate(profile))
    yield _against_loop(f"candle's whole gate in {profile}, against PyTorch's loop", run, 1)


def one_op() -> Iterator[Line]:
    gate = programs.candle_gate()
    walls = {op: gates.candle(gate, [op]).cost.wall for op in HANDFUL}
    ours = ", ".join(f"`{op}` {wall:.2f} s" for op, wall in walls.items())
    yield Line("one candle op", ours, target="at most 0.5 s", met=_met(max(walls.values()) <= 0.5))
    cost = median(repeated(lambda: measure([gate, "--list"], directory=programs.CANDLE)))
    unlisted = [op for op in HANDFUL if f"candle::cpu::{op}: test" not in cost.printed]
    require(not unlisted, f"`--list` lacks {unlisted}")
    ours = f"{1000 * cost.wall:.0f} ms"
    yield Line("candle's `--list`", ours, target="at most 50 ms", met=_met(cost.wall <= 0.05))


def cores() -> Iterator[Line]:
    for name, two, one in [
        ("`replay`", replay.gate(FAMILIES), replay.gate(FAMILIES, cores=1)),
        ("PyTorch", gates.torch(), gates.torch(cores=1)),
    ]:
        require(one.samples == two.samples, f"{name} ran other samples on one core")
        ratio = one.cost.wall / two.cost.wall
        yield at_least(f"two cores against one, on {name}", _wall(two), _wall(one), ratio, 1.7)


def scaling() -> Iterator[Line]:
    small = replay.gate(FAMILIES)
    larger = {
        "ops": replay.gate(FAMILIES, copies=10),
        "effort": replay.gate(replace(FAMILIES, effort=10)),
    }
    for name, run in larger.items():
        require(run.samples > small.samples, f"ten times the {name} added no samples")
        ratio = run.cost.wall / small.cost.wall
        yield at_most(f"ten times the {name}", _wall(run), _wall(small), ratio, 11)
    peaks = [
        run.cost.peak for run in (small, *larger.values(), replay.gate(replay.BASIC, copies=10))
    ]
    require(all(peaks), "a run ended before its memory was read")
    yield Line(
        "peak memory of the parent: as it is, ten times the ops, the effort, the ops in 12 dtypes",
        ", ".join(f"{peak / 1e6:.0f} MB" for peak in peaks),
        target="under 300 MB",
        met=_met(max(peaks) < MOST_MEMORY),
    )


def outside_crate() -> Iterator[Line]:
    own, plain, tuned = outside.builds()
    for name, build in {"without": plain, "with": tuned}.items():
        measure = f"cold compile time added to candle's own, {name} the profile lines"
        ours, theirs = f"{build.added:.0f} CPU-s", f"{own:.0f} CPU-s"
        yield at_most(measure, ours, theirs, build.added / own, 0.8)
    slow, fast = (gates.candle(build.gate, HANDFUL) for build in (plain, tuned))
    require(slow.samples == fast.samples, "the profile lines changed the samples")
    measure = "five candle ops in that crate, with the profile lines against without"
    yield Line(measure, _wall(fast), _wall(slow), f"{fast.cost.wall / slow.cost.wall:.2f}x")


ROWS: dict[str, Callable[[], Iterator[Line]]] = {
    "torch": torch,
    "throughput": throughput,
    "candle": candle,
    "one-op": one_op,
    "cores": cores,
    "scaling": scaling,
    "outside": outside_crate,
    "candle-release": lambda: candle("release"),
}
# This row runs only when it is named, since it compiles candle once more, in release mode.
ONLY_BY_NAME = {"candle-release"}
