"""Loads the result files that the tests make pages of. Each call returns a fresh copy."""

import json
import os
from pathlib import Path
from typing import Any

type Results = dict[str, Any]


def synthetic(name: str) -> Results:
    """One of the runs that synthetic.rs builds."""
    return _load(Path(os.environ["TEST_SYNTHETIC_RESULTS"]), name)


def real(backend: str) -> Results:
    """A few whole cells from the gate of a real library."""
    return _load(Path(__file__).parent / "fixtures", backend)


def all_real() -> list[Results]:
    return [real("candle"), real("onnxruntime"), real("torch")]


def _load(directory: Path, name: str) -> Results:
    results: Results = json.loads((directory / f"{name}.json").read_text(encoding="utf-8"))
    return results
