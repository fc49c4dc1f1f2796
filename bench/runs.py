"""The runs that are timed. Each is made once, and checks that it did what it should."""

import json
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import programs
from scope import DTYPES, MODEL_SIZED, OPS
from timing import ROOT, Command, Cost, Variables, measure, require

Results = dict[str, Any]

BENCH = ROOT / "bench"
# This directory is removed when the benchmark ends.
_SCRATCH = tempfile.TemporaryDirectory(prefix="opinfo-bench-")
SCRATCH = Path(_SCRATCH.name)
NEW_MANIFEST = """\
[package]
name = "new"
version = "0.0.0"
edition = "2024"

[workspace]

[dev-dependencies]
opinfo = {{ path = {tree} }}

[[test]]
name = "conformance"
harness = false

"""


def candle(tree: Path, ops: Sequence[str] = ()) -> Cost:
    """Every cell of these ops, or the whole gate if `ops` is empty."""
    package = tree / "backends/candle"
    trials = ["--exact", *(f"candle::cpu::{op}" for op in ops)] if ops else []
    command: Command = [programs.candle_gate(tree), *trials]
    cost, results = _gate(command, {"CARGO_MANIFEST_DIR": package}, directory=package)
    _require_narrowed_by(results, [])
    if ops:
        _require_cells(results, "op", ops)
    else:
        require(results["whole"], f"candle's gate left out {results['missing']}")
    return cost


def candle_ops(tree: Path) -> list[str]:
    """The ops that candle's gate has in a tree."""
    package = tree / "backends/candle"
    command: Command = [programs.candle_gate(tree), "--list"]
    listed = measure(command, {"CARGO_MANIFEST_DIR": package}, directory=package).printed
    return re.findall(r"^candle::cpu::(\S+): test$", listed, re.MULTILINE)


def torch() -> Cost:
    """`opinfo run` on PyTorch's own worker and claims, with backward cells skipped."""
    backend, claims = ROOT / "backends/torch", SCRATCH / "torch.toml"
    skip = '\n[[skip]]\nreason = "the baseline is forward only"\npass = "backward"\n'
    claims.write_text((backend / "claims.toml").read_text() + skip)
    flags: Command = ["--claims", claims, "--exact", *(f"torch::cpu::{op}" for op in OPS)]
    variables = {"OPINFO_DTYPES": ",".join(DTYPES)}
    cost, results = _gate(_opinfo_run(flags, [backend / "worker.py"]), variables)
    _require_narrowed_by(results, variables)
    for key, wanted in {"op": OPS, "dtype": DTYPES, "pass": ["forward"]}.items():
        _require_cells(results, key, wanted)
    cut = [cell["op"] for cell in results["cells"] if cell.get("cut_short")]
    require(not cut, f"cells of {cut} were cut short")
    return cost


def torch_loop() -> Cost:
    cost = measure([programs.python(), BENCH / "torch_loop.py"], {"OMP_NUM_THREADS": "1"})
    samples = json.loads(cost.printed)
    idle = [op for op in OPS if not samples[op]]
    require(not idle, f"PyTorch's loop ran no sample of {idle}")
    return replace(cost, samples=sum(samples.values()))


def model_sized() -> Cost:
    """Each op must pass more samples than it does without the added one."""
    cost, passed = _model_sized()
    lost = [op for op in MODEL_SIZED if passed[op] <= _passed_without_added_samples()[op]]
    require(not lost, f"the added samples of {lost} were not sent, or not judged")
    return cost


@cache
def _passed_without_added_samples() -> Counter[str]:
    return _model_sized("--without")[1]


def _model_sized(*flags: str) -> tuple[Cost, Counter[str]]:
    command = _opinfo_run([], [BENCH / "model_sized_worker.py", *flags])
    cost, results = _gate(command, {"OPINFO_DTYPES": "f32"})
    return cost, _passed_by(results, "op")


def model_sized_script() -> Cost:
    """It gets the threads that a worker gets, since a spinning thread would count as CPU time."""
    threads = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "PASSIVE"}
    cost = measure([programs.python(), BENCH / "model_sized_script.py"], threads)
    require(cost.printed.split() == list(MODEL_SIZED), f"the script checked {cost.printed!r}")
    return cost


def check_cost(*arguments: str) -> Any:
    """What check_cost.py prints."""
    variables: Variables = {
        "PYTHONPATH": ROOT / "python/src",
        "PATH": f"{programs.opinfo().parent}:{os.environ['PATH']}",
    }
    command: Command = [programs.python(), BENCH / "check_cost.py", *arguments]
    return json.loads(measure(command, variables).printed)


def audited_program(*arguments: str, is_audited: bool) -> Cost:
    """One of audited_program.py, with its peak memory. An audit must have no finding."""
    command: Command = [programs.python(), BENCH / "audited_program.py", *arguments]
    prefix: Command = [programs.opinfo(), "audit", "--"] if is_audited else []
    cost = measure([*prefix, *command], {"PYTHONPATH": ROOT / "python/src"})
    (peak,) = re.findall(r'{"peak": (\d+)}', cost.printed)
    return replace(cost, peak=int(peak))


def own_op_in_rust(side: int) -> Cost:
    return _own_op([programs.own_op_gate()], side)


def own_op_in_python(side: int) -> Cost:
    return _own_op(_opinfo_run([], [BENCH / "own_op_worker.py"]), side)


def _own_op(command: Command, side: int) -> Cost:
    """The op has no sample but the large one, which must pass in both of its dtypes."""
    cost, results = _gate(command, {"BENCH_SIDE": str(side)}, watches_memory=True)
    _require_narrowed_by(results, [])
    passed = _passed_by(results, "dtype")
    require(passed["f32"] and passed["f64"], f"the sample of side {side} passed only {passed}")
    require(cost.peak, "the run ended before its memory was read")
    return cost


def new_crate(tree: Path) -> Cost:
    """The first `cargo test` of an empty crate, with the test and profile of `opinfo init`."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as directory:
        crate = Path(directory)
        manifest = NEW_MANIFEST.format(tree=json.dumps(str(tree))) + _profile(tree)
        (crate / "Cargo.toml").write_text(manifest)
        (crate / "src").mkdir()
        (crate / "src/lib.rs").touch()
        (crate / "tests").mkdir()
        shutil.copy(tree / "cli/src/init/starter.rs", crate / "tests/conformance.rs")
        shutil.copy(tree / "Cargo.lock", crate)
        # This downloads the dependencies, and compiles nothing.
        measure(["cargo", "tree"], directory=crate)
        uncached: Variables = {"CARGO_TARGET_DIR": crate / "target", "RUSTC_WRAPPER": ""}
        cost, results = _gate(["cargo", "test"], uncached, directory=crate)
    require(results["whole"] and cost.samples, "the new crate's gate did not run in full")
    return cost


def profile_lines(tree: Path) -> int:
    """The lines that `opinfo init` adds to a profile, apart from headings and comments."""
    return sum("=" in line.partition("#")[0] for line in _profile(tree).splitlines())


def _profile(tree: Path) -> str:
    return (tree / "cli/src/init/profile.toml").read_text()


def _opinfo_run(flags: Command, worker: Command) -> Command:
    return [programs.opinfo(), "run", *flags, "--", programs.python(), *worker]


def _gate(
    command: Command, variables: Variables, directory: Path = SCRATCH, watches_memory: bool = False
) -> tuple[Cost, Results]:
    """Runs a gate, which must pass. It writes its results and reports to an empty directory."""
    with tempfile.TemporaryDirectory(dir=SCRATCH) as out:
        variables = {**variables, "OPINFO_OUT": out, "PYTHONPATH": ROOT / "python/src"}
        cost = measure(command, variables, directory=directory, watches_memory=watches_memory)
        [path] = Path(out).glob("*.json")
        results = json.loads(path.read_text())
    return replace(cost, samples=sum(cell["samples"] for cell in results["cells"])), results


def _passed_by(results: Results, key: str) -> Counter[str]:
    """How many samples were judged and right, for each value of a key of the cells."""
    passed: Counter[str] = Counter()
    for cell in results["cells"]:
        passed[cell[key]] += cell["passed"]
    return passed


def _require_cells(results: Results, key: str, wanted: Iterable[str]) -> None:
    odd = {cell[key] for cell in results["cells"]} ^ set(wanted)
    require(not odd, f"{results['backend']} lacks or has in excess the {key} {sorted(odd)}")


def _require_narrowed_by(results: Results, variables: Iterable[str]) -> None:
    narrowed = {setting.partition("=")[0] for setting in results["narrowed"]}
    require(narrowed == set(variables), f"{results['backend']} was narrowed by {narrowed}")
