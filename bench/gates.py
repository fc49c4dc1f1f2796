"""Times one gate, and checks in its result file that it ran what it should."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import programs
from scope import DTYPES, OPS
from timing import ROOT, Command, Cost, Variables, measure, median, repeated, require

# This directory is removed when the benchmark ends.
_SCRATCH = tempfile.TemporaryDirectory(prefix="opinfo-bench-")
SCRATCH = Path(_SCRATCH.name)
IN_SCOPE = {"OPINFO_DTYPES": ",".join(DTYPES)}


@dataclass(frozen=True)
class Run:
    cost: Cost
    samples: int


def timed(
    command: Command,
    variables: Variables,
    check: Callable[[dict[str, Any]], None],
    **options: Any,
) -> Run:
    """Each repeat writes its results and reports to an empty directory, and must pass `check`."""
    sizes = set()

    def once() -> Cost:
        with tempfile.TemporaryDirectory(dir=SCRATCH) as out:
            cost = measure(command, {**variables, "OPINFO_OUT": out}, **options)
            [path] = Path(out).glob("*.json")
            results = json.loads(path.read_text())
        check(results)
        sizes.add(sum(cell["samples"] for cell in results["cells"]))
        return cost

    costs = repeated(once)
    require(len(sizes) == 1, f"repeats of {command[0]} ran other numbers of samples: {sizes}")
    return Run(median(costs), sizes.pop())


def require_cells(results: dict[str, Any], key: str, wanted: Iterable[str]) -> None:
    odd = {cell[key] for cell in results["cells"]} ^ set(wanted)
    require(not odd, f"{results['backend']} lacks or has in excess the {key} {sorted(odd)}")


def require_narrowed_by(results: dict[str, Any], variables: Iterable[str]) -> None:
    narrowed = {setting.partition("=")[0] for setting in results["narrowed"]}
    require(narrowed == set(variables), f"{results['backend']} was narrowed by {narrowed}")


@cache
def torch(cores: int = 2) -> Run:
    """`opinfo run` on PyTorch's own worker and claims, with backward cells skipped."""
    backend, claims = ROOT / "backends/torch", SCRATCH / "torch.toml"
    skip = '\n[[skip]]\nreason = "the baseline is forward only"\npass = "backward"\n'
    claims.write_text((backend / "claims.toml").read_text() + skip)

    def check(results: dict[str, Any]) -> None:
        require_narrowed_by(results, IN_SCOPE)
        for key, wanted in {"op": OPS, "dtype": DTYPES, "pass": ["forward"]}.items():
            require_cells(results, key, wanted)
        cut = [cell["op"] for cell in results["cells"] if cell.get("cut_short")]
        require(not cut, f"cells of {cut} were cut short")

    trials = ["--exact", *(f"torch::cpu::{op}" for op in OPS)]
    worker: Command = ["--", programs.python(), backend / "worker.py"]
    command: Command = [programs.opinfo(), "run", "--claims", claims, *trials, *worker]
    return timed(command, {**IN_SCOPE, "PYTHONPATH": ROOT / "python/src"}, check, cores=cores)


def candle(gate: Path, ops: Sequence[str] = ()) -> Run:
    """Times every cell of these ops, or the whole gate if `ops` is empty."""

    def check(results: dict[str, Any]) -> None:
        require_narrowed_by(results, [])
        if ops:
            require_cells(results, "op", ops)
        else:
            require(results["whole"], f"candle's gate left out {results['missing']}")

    trials = ["--exact", *(f"candle::cpu::{op}" for op in ops)] if ops else []
    variables = {"OPINFO_CLAIMS": programs.CANDLE / "claims.toml"}
    return timed([gate, *trials], variables, check, directory=programs.CANDLE)
