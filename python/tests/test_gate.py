"""Workers under the real `opinfo run`."""

import re

import pytest

import opinfo

ONLY_F32 = 'opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes=["f32"])])'


def test_blessed_claims_pass_until_a_kernel_changes(script, gate):
    bindings = """
        @kernels.bind("neg")
        def neg(x):
            assert x.dtype in {}, "not this dtype"
            return -x
    """
    script(bindings.format("(np.float32, np.int8)"))
    assert gate.run().returncode == 101
    assert gate.run(OPINFO_BLESS="claims").returncode == 0
    assert gate.run().returncode == 0
    script(bindings.format("(np.float32, np.float16)"))
    run = gate.run()
    assert run.returncode == 101
    assert "should be added: f16" in run.stdout and "should be removed: i8" in run.stdout


def test_a_narrowed_run_passes_on_a_known_crash_that_the_whole_run_stops_before(script, gate):
    bindings = 'kernels.bind("neg", lambda x: os.abort() if x.shape[-1:] > (8,) else -x)'
    script(bindings, ONLY_F32)
    gate.run(OPINFO_BLESS="all")
    claims = next(gate.directory.glob("*.toml"))
    claims.write_text(re.sub(r"samples = \[[^]]*]\n", "", claims.read_text()))
    assert gate.run().returncode == 0
    assert "cube-input.2-is-65" not in claims.with_suffix(".record").read_text()
    run = gate.run(OPINFO_SAMPLE="f32/shape/cube-input.2-is-65")
    assert run.returncode == 0 and "1 known defect" in run.stdout, run.stdout


def test_a_false_claim_in_the_code_points_at_its_line(script, gate):
    script('kernels.bind("flip", lambda x, axes: np.flip(x, axes), dtypes=["bf16"])')
    run = gate.run(OPINFO_DTYPES="bf16")
    assert run.returncode == 101
    assert "should be removed: bf16" in run.stdout and "worker.py:4" in run.stdout


def test_each_kind_of_defect_gets_its_status(script, gate):
    bindings = """
        def bare_assert(x):
            assert x.size == 0
        for variant, kernel in dict(
            right=np.negative,
            value=np.abs,
            strides=lambda x: -x.ravel("K").reshape(x.shape),
            changes=lambda x: np.negative(x, out=x),
            crashes=lambda x: os.abort(),
            asserts=bare_assert,
        ).items():
            kernels.bind("neg", kernel, variant=variant)
    """
    script(bindings, ONLY_F32)
    assert gate.run(OPINFO_FAMILIES="basic,layout").returncode == 101
    assert {cell["op"]: cell["status"] for cell in gate.cells()} == {
        "neg.right": "ok",
        "neg.value": "wrong",
        "neg.strides": "wrong",
        "neg.changes": "wrong",
        "neg.crashes": "crashed",
        "neg.asserts": "panicked",
    }


def test_own_ops_of_each_kind_are_judged_by_their_references(script, gate):
    bindings = """
        def lookup(table, scale, index, keep, shift):
            return np.where(keep[:, None], table[index] * scale + shift, 0)
        operands = {
            "table": [5, 3],
            "scale": Operand([3], within=(0.5, 2)),
            "index": Operand([4], below=5),
            "keep": Operand([4], mask=True),
        }
        edge = {**operands, "scale": Operand([3], values=[1, np.nan, -np.inf])}
        attrs = {"shift": 0.5}
        samples = [Sample("small", operands, attrs), Sample("edge", edge, attrs, family="special")]
        for op in [
            Op.unary("twice", lambda x: x + x),
            Op.binary("distance", lambda x, y: abs(x - y)),
            Op.reduction("top", lambda x, axis, keepdim: x.max(axis, keepdims=keepdim)),
            Op.rowwise("reverse", lambda x, axis: np.flip(x, axis)),
            Op("lookup", samples, lookup, roles={"params": ["scale"]}),
        ]:
            kernels.bind(op, op.reference)
            off = lambda *xs, f=op.reference, **attrs: f(*xs, **attrs) * np.float32(1.01)
            kernels.bind(op, off, variant="off")
            kernels.bind(op, off, variant="loose", tolerances=[Tolerance("f32", relative=0.02)])
        kernels.bind(Op("bare", samples), lookup)
    """
    script(bindings, ONLY_F32)
    run = gate.run(OPINFO_FAMILIES="basic,special")
    assert run.returncode == 101, run.stdout
    for op in ["twice", "distance", "top", "reverse", "lookup"]:
        statuses = [gate.statuses(name)["f32"] for name in (op, f"{op}.off", f"{op}.loose")]
        assert (op, statuses) == (op, ["ok", "wrong", "ok"])
    assert gate.statuses("bare") == {"f32": "unchecked"}
    assert {"params": "f64"} in [cell["with"] for cell in gate.cells()]


def test_every_limit_and_device_setting_is_understood(script, gate):
    bindings = """
        def refuses(*operands, **attrs):
            raise NotImplementedError
        kernels.bind("neg", lambda input: -input)
        kernels.bind("conv2d", refuses, limits=[
            Limit.fixed("groups", 1), Limit.uniform("stride"), Limit.without("bias"),
            Limit.longest_axis(40),
        ])
        kernels.bind("layer_norm", refuses, limits=[
            Limit.last_axis("axis"), Limit.single_precision("eps"), Limit.always("weight"),
            Limit.together("weight", "bias"), Limit.rank("input", 2, 3),
        ])
        kernels.bind("amax", refuses, limits=[
            Limit.single_axis("axes"), Limit.defines("empty-axis"), Limit.non_empty("input"),
        ])
        kernels.bind("mse_loss", refuses, limits=[
            Limit.one_of("reduction", ["sum", "none"]), Limit.same_shapes(),
        ], claims=[Claim("bf16", device="npu", mixed={"target": [np.float32]})])
    """
    device = """Device(
        "npu", optional=True, workers=1, start_limit=100, sample_limit=50, largest_sample=999,
        quick=True, dtypes=["bf16", "f32"], families=["basic"], tf32=True, accumulator="bf16",
        function_error={"floats": 1e-3, "f16": 0.01}, in_full=["range"], flushes_operands=True)"""
    conventions = '{"remainder": "dividend", "integer_sums": None}'
    script(bindings, f'opinfo.NumPy("kernels", "1", devices=[{device}], conventions={conventions})')
    run = gate.run()
    assert run.returncode == 101, run.stdout
    probed = {(cell["device"], cell["dtype"]) for cell in gate.cells()}
    assert probed == {("npu", "bf16"), ("npu", "f32")}
    claimed = [(cell["op"], cell["with"]) for cell in gate.cells() if cell["claimed"]]
    assert claimed == [("mse_loss", {"target": "f32"})]


@pytest.mark.parametrize(
    ("bindings", "complaint"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ('kernels.bind("sofmax", np.exp)', "softmax"),
        ('kernels.bind("softmax", lambda x: x)', "does not take `axis`"),
        ('kernels.bind("exp", lambda x: np.epx(x))', "no attribute 'epx'"),
        ('kernels.bind("exp", np.exp, dtypes=["f23"])', "f23"),
        ('kernels.bind(Op.unary("own", lambda x: x.reshape(999)), np.exp)', "cannot reshape"),
    ],
)
def test_a_mistake_is_an_error_of_the_run_and_blesses_nothing(script, gate, bindings, complaint):
    script(bindings)
    run = gate.run(OPINFO_BLESS="all")
    assert run.returncode == 2, run.stdout
    assert complaint in run.stdout
    assert not (gate.directory / "claims.toml").exists()


def test_a_mistake_in_a_declaration_is_raised_at_once():
    kernels = opinfo.NumPy("kernels", "1.0")
    kernels.bind("neg", abs)
    with pytest.raises(ValueError, match=r"neg is bound at .*test_gate.py:\d+ already"):
        kernels.bind("neg", abs)
    with pytest.raises(TypeError, match=r"keyword 'dtype'\. Did you mean 'dtypes'"):
        kernels.bind("abs", abs, dtype=["f32"])
    with pytest.raises(TypeError, match="must be callable"):
        kernels.bind("abs", ["f32"])
    with pytest.raises(ValueError, match="no dtype 'bf16' of 4 bytes"):
        opinfo.NumPy("kernels", "1.0", extra_dtypes={"bf16": "float32"})


def test_a_bug_in_open_is_an_error_and_a_missing_driver_fails_the_gate(script, gate):
    bindings = """
        def fail(device):
            raise {}
        kernels.open = fail
        kernels.bind("neg", np.negative)
    """
    script(bindings.format('KeyError("cpu")'))
    run = gate.run()
    assert run.returncode == 2 and "KeyError" in run.stdout
    script(bindings.format('OSError("no driver")'))
    run = gate.run()
    assert run.returncode == 101 and "this run would check nothing" in run.stdout


def test_blessing_says_why_it_removes_a_claim(script, gate):
    bindings = """
        import ctypes
        kernels.bind("abs", np.abs)
        kernels.bind("neg", lambda x: {})
    """
    script(bindings.format("-x"), ONLY_F32)
    gate.run(OPINFO_BLESS="claims")
    script(bindings.format('ctypes.CDLL("./libgone.so")'), ONLY_F32)
    run = gate.run(OPINFO_BLESS="claims")
    assert "removed the claim of neg on cpu in f32 (refused: OSError: ./libgone.so" in run.stdout


@pytest.mark.parametrize(
    ("conventions", "complaint"),
    [
        ({"remaindr": "dividend"}, 'unknown convention "remaindr"; did you mean "remainder"?'),
        ({"promotion": "numpi"}, "the convention promotion: unknown variant `numpi`"),
    ],
)
def test_a_misspelled_convention_is_an_error_at_its_line(script, gate, conventions, complaint):
    script('kernels.bind("neg", np.negative)', f'opinfo.NumPy("k", "1", conventions={conventions})')
    run = gate.run()
    assert run.returncode == 2 and f"worker.py:3: {complaint}" in run.stdout


def test_a_family_that_cannot_be_derived_is_an_error_at_its_line(script, gate):
    sample = 'Sample("row", {"input": [5]})'
    script(f'kernels.bind(Op("twice", samples=[{sample}], derive=["long"]), lambda x: x + x)')
    run = gate.run()
    assert run.returncode == 2
    assert "worker.py:4" in run.stdout and "long samples cannot be derived" in run.stdout


def test_a_missing_output_is_wrong_unless_a_limit_leaves_it_out(script, gate):
    bindings = """
        def values(x, axis, descending):
            return np.flip(np.sort(x, axis), axis) if descending else np.sort(x, axis)
        kernels.bind("sort", values)
        kernels.bind("sort", values, variant="values", limits=[Limit.outputs(1)])
    """
    script(bindings, ONLY_F32)
    assert '{ count = 1, kind = "outputs" }' in gate.run(OPINFO_FAMILIES="basic").stdout
    assert [cell["status"] for cell in gate.cells()] == ["wrong", "ok"]
