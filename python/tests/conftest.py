import os
import sys
import textwrap
from pathlib import Path

import pytest
from parent import Gate, Parent

SOURCES = Path(__file__).parents[1] / "src"
sys.path.insert(0, str(SOURCES))


@pytest.fixture
def environment():
    """That of the tests, with this package on the path and no setting of opinfo's."""
    dropped = ("CI", "OPINFO_", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return {**kept, "PYTHONPATH": str(SOURCES)}


@pytest.fixture
def script(tmp_path):
    """Writes `worker.py`, whose backend is called `kernels`."""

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
    """Starts a worker, and stands in for opinfo at the other end."""
    parents = []

    def started(*arguments):
        parents.append(Parent(script(*arguments), environment))
        return parents[-1]

    yield started
    for parent in parents:
        parent.end()


@pytest.fixture
def gate(tmp_path, environment):
    """The real `opinfo run`, in the directory of `worker.py`."""
    command = os.environ.get("TEST_OPINFO_COMMAND")
    if not command:
        pytest.skip("TEST_OPINFO_COMMAND does not name the opinfo command; `cargo test` sets it")
    return Gate(Path(command), tmp_path, environment)
