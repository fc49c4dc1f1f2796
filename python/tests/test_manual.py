"""Runs the examples of the manual's pages on Python."""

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
    assert run.returncode == 0 and "Checks whether kernels give right answers" in run.stdout, (
        run.stderr
    )


@pytest.mark.parametrize(
    ("page", "summary"),
    [
        ("README.md", "1 passed"),
        ("docs/guide/audit.md", "1 passed"),
        ("docs/guide/check.md", "2 passed"),
        ("docs/guide/pytest.md", "2 passed"),
    ],
)
def test_the_tests_that_a_page_shows(page, summary, run_pytest, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (GUIDE.parents[2] / page).read_text(), re.S)
    (tmp_path / "test_page.py").write_text("\n".join(blocks))
    run = run_pytest("--opinfo-bless", OPINFO_QUICK="1")
    assert run.returncode == 0 and summary in run.stdout, run.stdout
