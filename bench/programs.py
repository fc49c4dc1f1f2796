"""Builds or finds the programs that are timed."""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

from timing import ROOT, Variables, measure, require

RELEASE = "ad415c2"
"""The commit that some rows are compared with."""


@cache
def released_tree() -> Path:
    """The files of `RELEASE`. They and their build stay in `target/` for the next run."""
    tree = ROOT / "target" / RELEASE
    if not tree.exists():
        tree.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=tree.parent) as scratch:
            archive = Path(scratch, "tree.tar")
            measure(["git", "archive", f"--prefix={RELEASE}/", "--output", archive, RELEASE])
            measure(["tar", "-xf", archive], directory=Path(scratch))
            Path(scratch, RELEASE).rename(tree)
    return tree.resolve()


def opinfo() -> Path:
    """The command as it is installed, in release mode, unless `TEST_OPINFO_COMMAND` names one."""
    return Path(os.environ.get("TEST_OPINFO_COMMAND") or _in_release_mode()["cli", "opinfo"])


def own_op_gate() -> Path:
    return _in_release_mode()["bench", "own-op"]


@cache
def candle_gate(tree: Path) -> Path:
    """Builds candle's gate as `cargo test` does. `WORKSPACE_FEATURES` reuses a workspace build."""
    packages = ["-p", "opinfo-candle"]
    variables: Variables = {}
    if tree != ROOT:
        variables = {"CARGO_INCREMENTAL": "0", "CARGO_TARGET_DIR": tree / "target"}
    elif features := os.environ.get("WORKSPACE_FEATURES"):
        packages = ["--workspace", "--features", features]
    built = _executables(["test", "--no-run", "--test", "conformance", *packages], tree, variables)
    return built["candle", "conformance"]


def python() -> Path:
    path = Path(os.environ.get("TEST_PYTHON") or ROOT / "target/python/bin/python")
    require(path.exists(), f"there is no {path}: run .ci/setup, or set TEST_PYTHON")
    return path


@cache
def _in_release_mode() -> dict[tuple[str, str], Path]:
    return _executables(["build", "--release", "-p", "opinfo-cli", "-p", "opinfo-bench"], ROOT, {})


def _executables(
    arguments: list[str], directory: Path, variables: Variables
) -> dict[tuple[str, str], Path]:
    """Runs Cargo, and returns each executable by its package's directory and its target's name."""
    command = ["cargo", *arguments, "--message-format=json-render-diagnostics"]
    messages = map(
        json.loads, measure(command, variables, directory=directory).printed.splitlines()
    )
    return {
        (Path(built["manifest_path"]).parent.name, built["target"]["name"]): Path(path)
        for built in messages
        if (path := built.get("executable"))
    }
