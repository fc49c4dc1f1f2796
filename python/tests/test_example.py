"""The project in examples/fused passes, and the faults that are planted in its kernels do not."""

import ast

import planted
import pytest
import torch
from planted import EXAMPLE, FAULTS


def test_the_project_passes(run_pytest, tmp_path):
    run = run_pytest(
        "-q",
        "-p",
        "no:cacheprovider",
        "-k",
        "not cuda",
        directory=EXAMPLE,
        OPINFO_OUT=str(tmp_path),
    )
    assert run.returncode == 0 and "71 passed" in run.stdout, run.stdout


def test_each_declaration_is_short():
    body = ast.parse((EXAMPLE / "test_ops.py").read_text()).body
    binds = [at for at, node in enumerate(body) if ast.unparse(node).startswith("fused.bind")]
    assert len(binds) == len(FAULTS) == 10
    assert all(body[at].end_lineno - body[at - 1].lineno < 15 for at in binds)


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(("name", "fault"), planted.PLANTED)
def test_a_planted_fault_is_caught_in_the_coarsest_dtype(name, fault, tmp_path):
    kernel = planted.planted(name, fault, tmp_path)
    assert planted.fails(planted.by_check, name, kernel, 5120, torch.bfloat16)
