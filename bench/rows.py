"""The rows of the table: each measures its figures, and compares them with their baseline."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import runs
from programs import RELEASE, released_tree
from timing import ROOT, Cost, in_turns

SINGLE_OPS = ("exp", "add", "sum", "softmax", "matmul")
AUDITED = ("translate", "train", "classify", "loop")
MOST_BYTES_BY_SIDE = {1024: 120e6, 4096: 1500e6}


class Row(NamedTuple):
    measure: str
    opinfo: str
    baseline: str
    ratio: str
    target: str
    met: str


def candle() -> Row:
    ops = runs.candle_ops(released_tree())
    ours, theirs = in_turns(*(partial(runs.candle, tree, ops) for tree in (ROOT, released_tree())))
    measure = (
        f"the {len(ops)} ops that candle bound at commit {RELEASE}, CPU time against that commit"
    )
    return _at_most(0.5, measure, _cpu(ours), _cpu(theirs), ours.cpu / theirs.cpu)


def whole_gate() -> Row:
    (cost,) = in_turns(partial(runs.candle, ROOT))
    return Row("candle's whole gate", _cpu(cost), "", "", "none", "")


def torch() -> Row:
    ours, theirs = in_turns(runs.torch, runs.torch_loop)
    measure = "`opinfo run` on PyTorch's common ops, wall time against PyTorch's loop"
    return _at_most(0.8, measure, _wall(ours), _wall(theirs), ours.wall / theirs.wall)


def one_op() -> Row:
    ours: dict[str, float] = {}
    theirs: dict[str, float] = {}
    for op in SINGLE_OPS:
        costs = in_turns(*(partial(runs.candle, tree, [op]) for tree in (ROOT, released_tree())))
        ours[op], theirs[op] = (cost.wall for cost in costs)
    measure = f"one candle op, wall time of the slowest of five against {RELEASE}'s slowest"
    ratio = max(ours.values()) / max(theirs.values())
    return _at_most(0.25, measure, _seconds_by_op(ours), _seconds_by_op(theirs), ratio)


def model_sized() -> Row:
    ours, theirs = in_turns(runs.model_sized, runs.model_sized_script)
    measure = "three model-sized added samples in f32, CPU time against `assert_close`"
    return _at_most(2, measure, _cpu(ours), _cpu(theirs), ours.cpu / theirs.cpu)


def memory() -> Row:
    figures, is_met = [], True
    for side, most in MOST_BYTES_BY_SIDE.items():
        rust, python = runs.own_op_in_rust(side).peak, runs.own_op_in_python(side).peak
        figures.append(f"{_megabytes(rust)} in Rust, {_megabytes(python)} in Python")
        is_met &= max(rust, python) <= most
    sizes = "; ".join(f"on {side}x{side}" for side in MOST_BYTES_BY_SIDE)
    target = "at most " + "; ".join(map(_megabytes, MOST_BYTES_BY_SIDE.values()))
    measure = f"the parent's peak memory for an own op {sizes}"
    return Row(measure, "; ".join(figures), "", "", target, _met(is_met))


def check() -> Row:
    ratios = runs.check_cost()
    measure = "`opinfo.check` in bf16, wall time of the costliest of five against one f64 run"
    listed = ", ".join(f"`{name}` {ratio:.0f}x" for name, ratio in ratios.items())
    return _at_most(40, measure, listed, "", max(ratios.values()))


def check_memory() -> Row:
    few, many = (runs.check_cost(str(rows)) for rows in (2048, 8192))
    measure = "`opinfo.check` on `rms_norm`, peak memory for 8,192 rows against 2,048"
    return _at_most(4.4, measure, _megabytes(many), _megabytes(few), many / few)


def audit() -> Row:
    times, memories = {}, {}
    for name in AUDITED:
        ours, plain = in_turns(
            *(partial(runs.audited_program, name, is_audited=on) for on in (True, False))
        )
        times[name], memories[name] = ours.wall / plain.wall, ours.peak / plain.peak
    time, memory = max(times.values()), max(memories.values())
    return Row(
        "`opinfo audit`, wall time and peak memory of the costliest of four against a plain run",
        ", ".join(f"`{name}` {times[name]:.1f}x and {memories[name]:.2f}x" for name in AUDITED),
        "",
        f"{time:.1f}x and {memory:.2f}x",
        "at most 10x and 2x",
        _met(time <= 10 and memory <= 2),
    )


def audit_loop() -> Row:
    short, long = (
        runs.audited_program("loop", steps, is_audited=True) for steps in ("200", "10000")
    )
    measure = "`opinfo audit` on `loop`, peak memory for 10,000 steps against 200"
    return _at_most(
        1.02, measure, _megabytes(long.peak), _megabytes(short.peak), long.peak / short.peak
    )


def new_crate() -> Row:
    trees = ROOT, released_tree()
    ours, theirs = map(runs.new_crate, trees)
    our_lines, their_lines = map(runs.profile_lines, trees)
    return Row(
        f"a new crate's first `cargo test`, CPU time against {RELEASE}",
        f"{ours.cpu:.0f} CPU-s, {our_lines} profile lines",
        f"{theirs.cpu:.0f} CPU-s, {their_lines} profile lines",
        f"{ours.cpu / theirs.cpu:.2f}x",
        "at most 1x, and fewer lines",
        _met(ours.cpu <= theirs.cpu and our_lines < their_lines),
    )


ROWS: dict[str, Callable[[], Row]] = {
    "candle": candle,
    "whole-gate": whole_gate,
    "torch": torch,
    "one-op": one_op,
    "model-sized": model_sized,
    "memory": memory,
    "check": check,
    "check-memory": check_memory,
    "audit": audit,
    "audit-loop": audit_loop,
    "new-crate": new_crate,
}


def _at_most(most: float, measure: str, ours: str, baseline: str, ratio: float) -> Row:
    return Row(measure, ours, baseline, f"{ratio:.2f}x", f"at most {most}x", _met(ratio <= most))


def _met(holds: bool) -> str:
    return "yes" if holds else "**no**"


def _cpu(cost: Cost) -> str:
    return f"{cost.cpu:.1f} CPU-s ({cost.wall:.1f} s{_samples(cost)})"


def _wall(cost: Cost) -> str:
    return f"{cost.wall:.1f} s ({cost.cpu:.1f} CPU-s{_samples(cost)})"


def _samples(cost: Cost) -> str:
    return f", {cost.samples:,} samples" if cost.samples else ""


def _seconds_by_op(walls: dict[str, float]) -> str:
    return ", ".join(f"`{op}` {wall:.2f} s" for op, wall in walls.items())


def _megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"
