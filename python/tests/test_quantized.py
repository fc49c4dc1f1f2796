"""Narrow dtypes, block formats and libraries that abort, under the real `opinfo run`."""

import re
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from opinfo import HostTensor
from opinfo._packed import as_row_bytes, packed, unpacked

GUIDE = Path(__file__).parents[2] / "docs/guide/quantized.md"
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.S)
ONLY_F32 = 'opinfo.NumPy("kernels", "1", devices=[Device("cpu", dtypes="f32")], conventions={})'


def ran(gate):
    cells = [cell for cell in gate.cells() if cell["status"] != "refused"]
    return {(cell["dtype"], *cell["with"].values()): cell["status"] for cell in cells}


def query(gate, *words):
    done = subprocess.run(
        [gate.command, "query", *words, "--from", gate.directory / "out"],
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr


def test_narrow_elements_lie_end_to_end_from_the_low_bits_on():
    assert packed("u4", bytes([1, 2, 3])) == bytes([0x21, 0x03])
    assert packed("f6e2m3", bytes([0x3F, 0, 0x3F, 1])) == (0x3F | 0x3F << 12 | 1 << 18).to_bytes(
        3, "little"
    )
    codes = np.arange(-3, 3).astype(ml_dtypes.int4).tobytes()
    tensor = HostTensor("i4", (2, 3), packed("i4", codes))
    assert np.frombuffer(unpacked(tensor), ml_dtypes.int4).tolist() == [*range(-3, 3)]
    assert as_row_bytes(tensor) == HostTensor("u8", (2, 2), bytes([0xED, 0x0F, 0x10, 0x02]))


def test_the_guides_kernel_is_right_and_one_that_swaps_nibbles_is_wrong(gate):
    (gate.directory / "worker.py").write_text(EXAMPLE)
    assert gate.run(OPINFO_BLESS="claims").returncode == 0
    assert ran(gate) == {("f32", "q4_0"): "ok"}
    assert "q4_0" in query(gate, "quantized_matmul", "q4_0")
    assert "q4_k: not covered" in query(gate, "quantized_matmul", "q4_k")

    (gate.directory / "worker.py").write_text(
        EXAMPLE.replace("[pairs & 15, pairs >> 4]", "[pairs >> 4, pairs & 15]")
    )
    assert gate.run().returncode == 101
    assert ran(gate) == {("f32", "q4_0"): "wrong"}


def test_a_worker_that_lists_no_new_dtype_gets_none(script, gate):
    script('kernels.bind("cast", lambda input, to: input.astype(to))')
    gate.run(OPINFO_FAMILIES="basic")
    assert len({cell["dtype"] for cell in gate.cells()}) == 17
    (gate.directory / "claims.toml").write_text(
        'format = 1\n[op.cast.cpu]\nmixed = [{ dtypes = ["f32"], with = { to = ["i4"] } }]'
    )
    run = gate.run()
    assert run.returncode == 2 and "list it in the `extra_dtypes`" in run.stdout, run.stdout


@pytest.mark.parametrize(
    ("binding", "words"),
    [
        ('kernels.bind(Op("own", [Sample("s", {"w": Operand([33], dtype="q4_0")})]), abs)', "32"),
        ('kernels.bind("exp", np.exp, dtypes="q4_0")', "q4_0"),
    ],
)
def test_a_broken_block_or_a_format_that_the_op_lacks_is_an_error(script, gate, binding, words):
    script(binding, 'opinfo.NumPy("kernels", "1", devices=[Device("cpu", extra_dtypes="q4_0")])')
    run = gate.run()
    assert run.returncode == 2 and "worker.py:4" in run.stdout and words in run.stdout, run.stdout


def test_an_abort_is_a_refusal_only_after_the_declared_words(script, gate):
    bindings = """
        def aborts(words):
            def kernel(x):
                print(words)
                os.abort()
            return kernel
        kernels.bind("neg", aborts("/src/mylib.c:7: MYLIB_ASSERT(type) failed"))
        kernels.bind("abs", aborts("free(): invalid pointer"))
    """
    script(bindings, ONLY_F32.replace("{}", '{"refuses_by_abort": "MYLIB_ASSERT"}'))
    gate.run(OPINFO_FAMILIES="basic")
    assert {cell["op"]: cell["status"] for cell in gate.cells()} == {
        "neg": "refused",
        "abs": "crashed",
    }


def test_refusals_by_abort_hide_no_sample_of_a_cell_that_runs(script, gate):
    bindings = """
        @kernels.bind("neg")
        def neg(x):
            if x.ndim == 3 and x.shape[2] in (0, 1, 2, 8, 9):
                print("MYLIB_ASSERT(length) failed")
                os.abort()
            return x if x.shape[-1:] == (33,) else -x
    """
    script(bindings, ONLY_F32.replace("{}", '{"refuses_by_abort": "MYLIB_ASSERT"}'))
    gate.run(OPINFO_FAMILIES="basic,shape")
    [cell] = gate.cells()
    assert {finding["status"] for finding in cell["findings"]} == {"partial", "wrong"}


def test_a_librarys_own_answer_is_held_to_what_is_measured(script, gate):
    bindings = """
        def of_cubes(x):
            assert x.ndim == 3, "only three axes"
            return -x
        kernels.bind("neg", of_cubes, variant="honest", supports=lambda x: x.ndim == 3)
        kernels.bind("neg", of_cubes, variant="boasts", supports=lambda x: True)
        kernels.bind("neg", np.negative, variant="modest", supports=lambda x: False)
    """
    script(bindings, ONLY_F32)
    gate.run(OPINFO_FAMILIES="basic")
    symptoms = {
        cell["op"]: {item.get("symptom") for item in cell["findings"]} - {None}
        for cell in gate.cells()
    }
    assert symptoms == {
        "neg.honest": set(),
        "neg.boasts": {"advertised"},
        "neg.modest": {"disclaimed"},
    }
