"""Builds or finds the programs that are timed."""

import json
import os
from functools import cache
from pathlib import Path

from timing import ROOT, Variables, measure, require

CANDLE = ROOT / "backends/candle"


def executables(
    arguments: list[str], directory: Path = ROOT, variables: Variables | None = None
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


@cache
def _release() -> dict[tuple[str, str], Path]:
    return executables(["build", "--release", "-p", "opinfo-cli", "-p", "opinfo-bench"])


def opinfo() -> Path:
    return _release()["cli", "opinfo"]


def own(name: str) -> Path:
    return _release()["bench", name]


@cache
def candle_gate(profile: str = "dev") -> Path:
    """Builds candle's gate as `cargo test` does. `WORKSPACE_FEATURES` reuses a workspace build."""
    features = os.environ.get("WORKSPACE_FEATURES") if profile == "dev" else None
    packages = ["--workspace", "--features", features] if features else ["-p", "opinfo-candle"]
    built = executables(
        ["test", "--no-run", "--profile", profile, "--test", "conformance", *packages]
    )
    return built["candle", "conformance"]


def python() -> Path:
    path = Path(os.environ.get("TEST_PYTHON") or ROOT / "target/python/bin/python")
    require(path.exists(), f"there is no {path}: run .ci/setup, or set TEST_PYTHON")
    return path
