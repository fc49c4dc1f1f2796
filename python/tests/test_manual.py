"""Runs the examples of docs/guide/python.md."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs/guide/python.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)


def write_example(gate, words):
    [example] = [example for example in EXAMPLES if words in example]
    (gate.directory / "worker.py").write_text(example)


def assert_passes(run):
    assert run.returncode == 0, run.stdout


def test_every_example_has_a_test():
    assert len(EXAMPLES) == 4


def test_standard_ops(gate):
    write_example(gate, "softmax")
    assert_passes(gate.run(OPINFO_BLESS="claims"))
    assert_passes(gate.run())
    assert gate.statuses("softmax") == {"f32": "ok", "f64": "ok"}
    assert "[op.flip.cpu]" in (gate.directory / "claims.toml").read_text()


@pytest.mark.parametrize(("op", "dtypes"), [("swiglu", ["bf16", "f32"]), ("cube", ["f32"])])
def test_own_ops_and_their_gradients(gate, op, dtypes):
    write_example(gate, op)
    assert_passes(gate.run())
    for direction in ("forward", "backward"):
        assert gate.statuses(op, direction) == dict.fromkeys(dtypes, "ok")


def test_another_library_in_a_python_with_nothing_installed(gate, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    write_example(gate, "Grid")
    assert_passes(gate.run(tmp_path / "venv/bin/python"))
    assert gate.statuses("neg") == {"f64": "ok"}


def test_help_needs_no_other_package(environment):
    command = [sys.executable, "-S", "-c", "import opinfo, pydoc; print(pydoc.render_doc(opinfo))"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0 and "Makes a Python program a worker" in run.stdout, run.stderr
