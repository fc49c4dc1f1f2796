"""A user's crate outside this workspace, which depends on candle and gates it."""

import json
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import programs
from gates import SCRATCH
from timing import ROOT, measure, require

CRATE = SCRATCH / "outside"
MANIFEST = """\
[package]
name = "outside"
version = "0.0.0"
edition = "2024"

[workspace]

[dependencies]
candle-core = "*"
candle-nn = "*"

[dev-dependencies]
opinfo = {{ path = {opinfo} }}
opinfo-candle = {{ path = {adapter} }}

[[test]]
name = "conformance"
harness = false

"""

Units = dict[tuple[str, str], float]
"""The compiler's CPU time for each crate, by its package and its name."""


@dataclass(frozen=True)
class Build:
    gate: Path
    added: float
    """The compiler's CPU time for a cold build, less that for candle alone."""


def builds() -> tuple[float, Build, Build]:
    """The CPU time for candle alone, and the builds without and with `opinfo init`'s profile."""
    (CRATE / "src").mkdir(parents=True)
    (CRATE / "src/lib.rs").write_text("pub use {candle_core, candle_nn};\n")
    (CRATE / "tests").mkdir()
    shutil.copy(programs.CANDLE / "tests/conformance.rs", CRATE / "tests")
    shutil.copy(ROOT / "Cargo.lock", CRATE)

    lines = (ROOT / "cli/src/init/profile.toml").read_text()
    plain_gate, plain = _build("plain", "")
    tuned_gate, changed = _build("tuned", lines)
    require(changed, f"the profile lines changed nothing:\n{lines}")
    packages = _packages_of_candle()
    candle = sum(cpu for (package, _), cpu in plain.items() if package in packages)
    # A crate that the profile lines do not rebuild would cost the same in a second cold build.
    tuned = plain | changed
    return (
        candle,
        Build(plain_gate, sum(plain.values()) - candle),
        Build(tuned_gate, sum(tuned.values()) - candle),
    )


def _build(name: str, profile: str) -> tuple[Path, Units]:
    paths = {"opinfo": json.dumps(str(ROOT)), "adapter": json.dumps(str(programs.CANDLE))}
    (CRATE / "Cargo.toml").write_text(MANIFEST.format(**paths) + profile)
    log = SCRATCH / f"{name}.log"
    log.touch()
    variables = {
        "RUSTC_WRAPPER": Path(__file__).resolve().with_name("rustc_clock.py"),
        "RUSTC_CLOCK_LOG": log,
        "CARGO_TARGET_DIR": CRATE / "target",
    }
    built = programs.executables(["test", "--no-run", "--test", "conformance"], CRATE, variables)
    units: Units = defaultdict(float)
    for package, crate, cpu in map(json.loads, log.read_text().splitlines()):
        units[package, crate] += cpu
    return Path(shutil.copy(built["outside", "conformance"], SCRATCH / name)), units


def _packages_of_candle() -> set[str]:
    tree = ["cargo", "tree", "--edges=normal,build", "--prefix=none"]
    lines = measure(tree, directory=CRATE).printed.splitlines()
    return {" ".join(line.split()[:2]) for line in lines[1:]}
