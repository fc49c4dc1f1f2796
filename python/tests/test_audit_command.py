"""`opinfo audit` on whole programs: exit statuses, files, and another backend's results."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import opinfo

TESTS = Path(__file__).parent


@pytest.fixture
def audit(command, tmp_path, environment):
    """A function that writes `program.py`, and audits it."""

    def run(code, *options, python=(sys.executable,)):
        (tmp_path / "program.py").write_text(textwrap.dedent(code))
        paths = f"{environment['PYTHONPATH']}:{TESTS}"
        return subprocess.run(
            [command, "audit", *options, "--", *python, "program.py"],
            cwd=tmp_path,
            env={**environment, "PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )

    return run


def test_a_healthy_program_prints_what_it_would_without_the_audit(audit, tmp_path, environment):
    run = audit("""
        import os, sys
        os.environ["OMP_NUM_THREADS"] = "1"
        import torch
        from torch.utils.data import DataLoader
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Dropout()).bfloat16()
        for batch in DataLoader(torch.randn(4, 8).bfloat16(), 2, num_workers=1):
            print(model(batch).tolist())
        print(torch.get_num_threads(), torch.rand(2), __name__, sys.argv)
    """)
    plain = subprocess.check_output(
        [sys.executable, "program.py"], cwd=tmp_path, env=environment, text=True
    )
    assert (run.returncode, run.stdout) == (0, plain), run.stderr
    assert "forked processes" in run.stderr and "0 findings" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["program.py"]


def test_a_program_that_fails_shows_its_own_traceback_and_what_was_found_before(audit):
    run = audit("""
        import torch
        x = torch.ones(2, 3).half() @ torch.ones(3, 3)
        x @ x
    """)
    traceback, _, report = run.stderr.partition("cannot be multiplied")
    assert run.returncode == 2
    assert [line.split(",")[1] for line in traceback.splitlines() if "File" in line] == [" line 4"]
    assert "stray dtype" in report and "the program failed (exit status: 1)" in report


@pytest.mark.parametrize(
    ("options", "python", "words"),
    [
        ([], [sys.executable], "no Python process was seen to import PyTorch"),
        ([], ["no-such-python"], "cannot start no-such-python"),
        (["--json", "program.py"], [sys.executable], "is no report of an audit"),
        (["--against", "program.py"], [sys.executable], "program.py"),
        (["--references", "absent.py"], [sys.executable], "absent.py: No such file"),
    ],
)
def test_what_cannot_be_audited_is_an_error(audit, tmp_path, options, python, words):
    run = audit("print('ran')", *options, python=python)
    assert run.returncode == 2 and words in run.stderr, run.stderr
    assert ("ran" in run.stdout) == ("PyTorch" in words)
    assert (tmp_path / "program.py").read_text() == "print('ran')"


def test_a_wrong_call_is_reported_in_every_format_and_saved_as_a_sample(
    audit, tmp_path, script, gate
):
    (tmp_path / "mine.py").write_text(
        'REFERENCES = {"audited::scale_rows": lambda x, gain: x * gain}'
    )
    (tmp_path / "audit.html").write_text("")
    program = """
        import torch, audited
        model = torch.nn.Sequential()
        model.add_module("<b>&\\x1b", audited.with_custom_op().half())
        model(torch.randn(5, 32).half() * 1000)
    """
    options = "--references mine.py --save saved --json audit.json --html audit.html"
    run = audit(program, *options.split())
    assert run.returncode == 1 and "\x1b" not in run.stderr, run.stderr
    report, page = (
        json.loads((tmp_path / "audit.json").read_text()),
        (tmp_path / "audit.html").read_text(),
    )
    (finding,) = report["findings"]
    assert finding["places"][0]["module"] == "<b>&\x1b.2"
    assert "&lt;b>&amp;\\u{1b}.2" in page and "<b>&" not in page
    assert page.count("<td>f16<") == len(report["modules"]) == 5
    assert all(1000 < item["largest"] < item["limit"] == 65504 for item in report["modules"])

    bindings = f"""
        import torch
        def kernel(input, gain):
            return input * (gain if input.shape[-1] != 24 else 1)
        saved = Sample.load({finding["saved"]!r})
        kernels.bind(Op("scale_rows", [saved], lambda input, gain: input * gain), kernel)
    """
    script(bindings, 'opinfo.Torch("kernels", "1", autograd=False)')
    gate.run(OPINFO_DTYPES="f16")
    assert gate.statuses("scale_rows") == {"f16": "wrong"}
    with pytest.raises(ValueError, match=r"audit.json is no saved sample"):
        opinfo.Sample.load(tmp_path / "audit.json")


def test_another_backends_results_name_what_it_refuses_gets_wrong_and_constrains(
    audit, tmp_path, script, gate
):
    bindings = """
        def linear(input, weight, bias=None):
            assert weight.shape[1] % 16 == 0, "the depth of weight is no multiple of 16"
            result = input.astype("f4") @ weight.T + (0 if bias is None else bias)
            return result.astype(input.dtype)
        def sigmoid(input):
            assert input.dtype == "f4", "only f32"
            return np.exp(-np.logaddexp(0, -input))
        kernels.bind("linear", linear, constraints=[Constraint.multiple("weight", 1, 16)])
        kernels.bind("sigmoid", sigmoid)
        kernels.bind("relu", np.abs)
    """
    script(bindings, 'opinfo.NumPy("npu", "1", devices=[Device("npu", dtypes=["f16", "f32"])])')
    gate.run(OPINFO_FAMILIES="basic,invalid")
    program = """
        import torch
        from torch import nn
        layers = nn.Linear(16, 20), nn.ReLU(), nn.Linear(20, 4), nn.Sigmoid(), nn.Softsign()
        nn.Sequential(*layers).half()(torch.randn(3, 16).half()).sum().backward()
    """
    run = audit(program, "--against", "out/npu.json", "--json", "audit.json")
    assert run.returncode == 1, run.stderr
    forward, backward = json.loads((tmp_path / "audit.json").read_text())["against"]
    blockers = {item["cause"]: item for item in forward["blockers"]}
    assert (blockers["wrong"]["op"], blockers["refused"]["op"]) == ("relu", "sigmoid")
    assert blockers["refused"]["fix"] == {"action": "keep", "dtype": "f32", "loss": None}
    (place,) = blockers["constraint"]["places"]
    assert (place["name"], place["value"], place["fix"]["nearest"]) == ("2.weight", 20, [16, 32])
    assert "abs was not measured" in [item["reason"] for item in forward["unknown"]]
    assert "linear was not measured" in [item["reason"] for item in backward["unknown"]]
    assert 'it is 20 for weight "2.weight" at linear "2" in program.py:5' in run.stderr
