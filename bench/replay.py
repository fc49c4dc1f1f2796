"""Records answers for the backend that does next to nothing, and times its gate."""

import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import programs
from gates import SCRATCH, Run, require_cells, require_narrowed_by, timed
from scope import DTYPES, OPS
from timing import Variables, measure, require


@dataclass(frozen=True)
class Load:
    """The samples of a run of `replay`. With no family, it runs them all."""

    dtypes: tuple[str, ...]
    family: str = ""
    effort: int = 1

    def variables(self) -> dict[str, str]:
        families = {"OPINFO_FAMILIES": self.family} if self.family else {}
        return {
            "OPINFO_DTYPES": ",".join(self.dtypes),
            "OPINFO_EFFORT": str(self.effort),
            **families,
        }


BASIC = Load(tuple(DTYPES), "basic")


@cache
def gate(load: Load, copies: int = 1, cores: int = 2, watches_memory: bool = True) -> Run:
    """Every recorded sample must be sent, and be right."""
    recorded = copies * _record(load)[1]

    def check(results: dict[str, Any]) -> None:
        require_narrowed_by(results, load.variables().keys() - {"OPINFO_EFFORT"})
        variants = [f"{op}.copy{copy}" for op in OPS for copy in range(1, copies)]
        require_cells(results, "op", [*OPS, *variants])
        sent = sum(cell["samples"] for cell in results["cells"])
        require(sent == recorded, f"{sent} samples were sent, and not {recorded}")
        faulty = {cell["op"] for cell in results["cells"] if cell["findings"]}
        require(not faulty, f"the recorded answers of {sorted(faulty)} are not right")

    variables = {**_replaying(load, copies), "OPINFO_CLAIMS": _claims(copies)}
    command = [programs.own("replay")]
    return timed(command, variables, check, cores=cores, watches_memory=watches_memory)


def _replaying(load: Load, copies: int) -> dict[str, str | Path]:
    return {**load.variables(), "REPLAY_FILE": _record(load)[0], "REPLAY_COPIES": str(copies)}


@cache
def _record(load: Load) -> tuple[Path, int]:
    """Records a load, and returns the file of answers and the number of samples."""
    file = Path(tempfile.mkdtemp(dir=SCRATCH), "answers")
    variables: Variables = {**load.variables(), "REPLAY_FILE": file}
    return file, int(measure([programs.own("replay"), "--record"], variables).printed)


@cache
def _claims(copies: int) -> Path:
    directory = Path(tempfile.mkdtemp(dir=SCRATCH))
    claims = directory / "claims.toml"
    blessing: Variables = {
        "OPINFO_BLESS": "claims",
        "OPINFO_CLAIMS": claims,
        "OPINFO_OUT": directory,
    }
    measure([programs.own("replay")], {**_replaying(BASIC, copies), **blessing})
    return claims
