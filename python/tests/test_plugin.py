"""Ops that a test file binds are tests of pytest."""

import json
import textwrap
from xml.etree import ElementTree

import pytest

PRELUDE = """
import ctypes, os, time
import numpy as np
import opinfo
from opinfo import *

kernels = opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes="f32", quick=True)])
scale = Op("scale", reference=lambda x, gain: x * gain,
    operands={"x": "rows, width", "gain": "width"})
"""
RIGHT = 'kernels.bind(scale, lambda x, gain: x * gain, dtypes="f32")\n'
WRONG = 'kernels.bind(scale, lambda x, gain: x + gain, dtypes="f32", variant="added")\n'
CRASHING = 'kernels.bind(scale, lambda x, gain: ctypes.string_at(0), variant="crash")\n'


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="test_k.py", prelude=PRELUDE):
        (tmp_path / name).write_text(prelude + textwrap.dedent(text))

    return write_file


def ends(run, summary):
    assert summary in run.stdout.splitlines()[-1], run.stdout
    return run.stdout


def measured_ops(path):
    return sorted({cell["op"] for cell in json.loads(path.read_text())["cells"]})


def test_a_crash_costs_one_item_and_pytests_flags_work(write, run_pytest, tmp_path):
    write(CRASHING + WRONG + RIGHT + "def test_plain(): pass")
    printed = ends(run_pytest("--junitxml", "junit.xml"), "2 failed, 2 passed")
    assert "SIGSEGV" in printed and "target/opinfo/index.html" in printed
    assert "pytest test_k.py::kernels::cpu::scale.added" in printed
    assert measured_ops(tmp_path / "target/opinfo/kernels.json") == [
        "scale",
        "scale.added",
        "scale.crash",
    ]
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == [
        "scale.crash",
        "scale.added",
    ]

    ends(run_pytest("--lf"), "2 failed")
    ends(run_pytest("-x"), "1 failed, 1 passed")
    ends(run_pytest("-k", "scale and not added and not crash"), "1 passed, 3 deselected")
    ends(run_pytest("test_k.py::kernels::cpu::scale.added", OPINFO_SAMPLE="f32/basic"), "1 failed")


def test_blessing_under_xdist_joins_the_claims_and_the_results(write, run_pytest, tmp_path):
    write("for name in 'abc': kernels.bind(scale, lambda x, gain: x * gain, variant=name)")
    assert "OPINFO_BLESS=claims pytest test_k.py::" in ends(run_pytest("-x"), "1 failed")
    assert "index.html" in ends(run_pytest("-n", "2", "--opinfo-bless"), "3 passed")
    assert (tmp_path / "test_k.kernels.toml").read_text().count('dtypes = ["f32"]') == 3
    assert json.loads((tmp_path / "target/opinfo/kernels.json").read_text())["whole"]
    ends(run_pytest(), "4 passed")

    (tmp_path / "SUPPORT.md").write_text((tmp_path / "SUPPORT.md").read_text().replace("✓", "·", 1))
    assert "SUPPORT.md" in ends(run_pytest("-k", "SUPPORT"), "1 failed")


def test_only_blessing_all_records_a_defect(write, run_pytest):
    write(WRONG)
    ends(run_pytest("--opinfo-bless"), "1 failed")
    run_pytest("--opinfo-bless-all")
    ends(run_pytest(), "2 passed")


def test_files_may_share_a_backend(write, run_pytest, tmp_path):
    write("", "shared.py")
    write(RIGHT, "test_a.py", "from shared import *\n")
    write(WRONG, "test_b.py", "from shared import *\n")
    ends(run_pytest(), "1 failed, 1 passed")
    assert measured_ops(tmp_path / "target/opinfo/test_b/kernels.json") == ["scale.added"]


def test_a_reference_that_raises_is_an_error(write, run_pytest):
    write("kernels.bind(Op('broken', reference=lambda x: x[99], operands={'x': 'n'}), lambda x: x)")
    printed = ends(run_pytest(), "1 error")
    assert "its reference failed" in printed and "IndexError" in printed and "test_k.py" in printed


def test_an_absent_device_is_skipped(write, run_pytest):
    write("""
        class Cards(opinfo.NumPy):
            def open(self, device):
                if device == "card":
                    raise RuntimeError("there is no card")
        cards = Cards("cards", "1", devices=[*kernels.devices, "card"])
        cards.bind(scale, np.multiply, dtypes="f32")
    """)
    assert "there is no card" in ends(run_pytest("-rs"), "1 passed, 1 skipped")


def test_pdb_has_the_smallest_failing_call(write, run_pytest):
    write(WRONG, prelude=PRELUDE.replace(", quick=True", ""))
    typed = "p ('seen', operands['x'].shape, results[0].shape, again()[0].dtype.name)\nc\n"
    assert "('seen', (1, 1), (1, 1), 'float32')" in run_pytest("--pdb", typed=typed).stdout

    write("""
        @kernels.bind(scale)
        def asserting(x, gain):
            inside = os.getpid()
            assert x.shape[1] < 2
            return x * gain
    """)
    assert (
        "('same', True)"
        in run_pytest("--pdb", typed="p ('same', inside == os.getpid())\nc\n").stdout
    )

    write(CRASHING)
    assert "('waits', None)" in run_pytest("--pdb", typed="p ('waits', results)\nc\n").stdout


def test_a_first_call_that_compiles_is_no_hang(write, run_pytest):
    write("""
        compiled = []
        @kernels.bind(scale, dtypes="f32")
        def compiling(x, gain):
            compiled or compiled.append(time.sleep(3))
            return x * gain
    """)
    ends(run_pytest(OPINFO_TIMEOUT="2"), "1 passed")


def test_a_test_file_must_not_serve(write, run_pytest):
    write(RIGHT + "kernels.serve()")
    assert "must not `serve()`" in ends(run_pytest(), "1 error")
