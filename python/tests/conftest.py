"""Fixtures that write a worker, and start it with or without the real `opinfo run`."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from parent import Gate, Parent

SOURCES = Path(__file__).parents[1] / "src"
sys.path.insert(0, str(SOURCES))
# `opinfo.check` and the plugin look for the command on the PATH.
if COMMAND := os.environ.get("TEST_OPINFO_COMMAND"):
    os.environ["PATH"] = f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def environment():
    """The tests' own environment, with this package on the path and without opinfo's variables."""
    dropped = ("CI", "OPINFO_", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return {**kept, "PYTHONPATH": str(SOURCES)}


@pytest.fixture
def script(tmp_path):
    """A function that writes `worker.py`, in which the backend is called `kernels`."""

    def write(bindings, backend='opinfo.NumPy("kernels", "1.0")'):
        prelude = (
            f"import os, sys, numpy as np, opinfo\nfrom opinfo import *\nkernels = {backend}\n"
        )
        path = tmp_path / "worker.py"
        path.write_text(f"{prelude}{textwrap.dedent(bindings)}\nkernels.serve()\n")
        return path

    return write


@pytest.fixture
def start(script, environment):
    """A function that writes and starts a worker, and returns the `Parent` that talks to it."""
    parents = []

    def start_worker(*arguments):
        parents.append(Parent(script(*arguments), environment))
        return parents[-1]

    yield start_worker
    for parent in parents:
        parent.end()


@pytest.fixture
def command():
    if not COMMAND:
        pytest.skip("TEST_OPINFO_COMMAND does not name the opinfo command; `cargo test` sets it")
    return Path(COMMAND)


@pytest.fixture
def gate(command, tmp_path, environment):
    """The real `opinfo run`, in the directory of `worker.py`."""
    return Gate(command, tmp_path, environment)


@pytest.fixture
def run_pytest(command, tmp_path, environment):
    """A function that runs pytest with the plugin, by default in the temporary directory."""

    def run(*arguments, directory=tmp_path, typed="", **variables):
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-p", "opinfo._pytest", *arguments],
            cwd=directory,
            env={**environment, **variables},
            input=typed,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return run
