"""The package installs, and the examples of its manual run as they stand."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1]
EXAMPLES = re.findall(r"```python\n(.*?)```", (PACKAGE.parent / "docs/python.md").read_text(), re.S)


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


def test_another_library_with_the_package_installed_and_nothing_else(gate, tmp_path):
    def python(*arguments):
        subprocess.run([sys.executable, *arguments], check=True)

    # A copy, since building leaves files beside the sources.
    copy = shutil.copytree(PACKAGE, tmp_path / "package")
    python("-m", "pip", "wheel", "-q", "--no-index", "--no-build-isolation", "-w", tmp_path, copy)
    [wheel] = tmp_path.glob("*.whl")
    python("-m", "venv", "--without-pip", tmp_path / "venv")
    bare = tmp_path / "venv/bin/python"
    python("-m", "pip", "--python", bare, "install", "-q", "--no-index", wheel)
    shutil.rmtree(copy)
    assert list(tmp_path.glob("venv/lib/*/site-packages/opinfo/py.typed"))

    write_example(gate, "Grid")
    assert_passes(gate.run(bare, PYTHONPATH=""))
    assert gate.statuses("neg") == {"f64": "ok"}
