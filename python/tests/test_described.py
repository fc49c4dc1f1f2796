"""Ops that name their dimensions: their samples, their bounds, and errors in their declarations."""

import json
import random

import pytest

from opinfo import Dimension, NumPy, Op, Operand, Output, Sample, Values

TORCH = 'opinfo.Torch("kernels", "1.0", devices=[Device("cpu", dtypes=["f16", "f32"])])'
NUMPY = 'opinfo.NumPy("kernels", "1.0", devices=[Device("cpu", dtypes=["f16", "f32"])])'
LOG = """
import json
def log(*items):
    with open("calls.jsonl", "a") as file:
        print(json.dumps(items), file=file)
"""


def blessed(gate):
    run = gate.run(OPINFO_BLESS="claims")
    assert run.returncode == 0, run.stdout


def logged(gate):
    return [json.loads(line) for line in (gate.directory / "calls.jsonl").read_text().splitlines()]


def findings(gate, op):
    return [finding for cell in gate.cells() if cell["op"] == op for finding in cell["findings"]]


def test_lengths_scalars_and_the_domain_are_as_declared(script, gate):
    bindings = """
op = Op(
    "scaled", reference=lambda x, bias, base, flag: x / base * 1e5 + 0 * bias.sum(),
    operands={"x": "rows, group * width", "bias": Operand("group, pairs", dtype="f32",
        within=(1, 2))},
    dimensions={"width": [3, 5120], "pairs": Dimension("channel", multiple_of=2, at_most="rows"),
        "group": range(1, 4)},
    attrs={"base": 500000.0, "flag": True},
    samples=[Sample("off", attrs={"flag": False})], finite=True,
)
@kernels.bind(op)
def scaled(x, bias, base, flag):
    log(len(x), x.shape[1] // len(bias), bias.shape[1], base, flag,
        bool(np.isfinite(x).all()), bias.dtype.name)
    return (x.astype("f8") / base * 1e5).astype(x.dtype)
"""
    script(LOG + bindings, NUMPY)
    blessed(gate)
    rows, widths, pairs, *rest = zip(*logged(gate), strict=True)
    assert set(widths) == {3, 5120} and max(rows) > 1000
    assert all(pair % 2 == 0 and pair <= row for pair, row in zip(pairs, rows, strict=True))
    assert [*map(set, rest)] == [{500000.0}, {True, False}, {True}, {"float32"}]


def test_structured_values_stay_valid_while_a_failure_shrinks(script, gate):
    bindings = """
def segment_sums(x, offsets, order, noise):
    return np.stack([x[order][start:end].sum() for start, end in zip(offsets, offsets[1:])]) + noise
op = Op("segments", reference=segment_sums, finite=True, operands={
    "x": "tokens",
    "offsets": Operand("segments + 1", values=Values.offsets("tokens"), dtype="i32"),
    "order": Operand("tokens", values=Values.permutation("tokens")),
    "noise": Operand("segments", values=lambda segments: np.sort(np.random.rand(segments))),
})
@kernels.bind(op)
def segments(x, offsets, order, noise):
    is_rising = lambda values: bool((np.diff(values) >= 0).all())
    log(offsets.dtype.name, int(offsets[0]), int(offsets[-1]) == len(x), is_rising(offsets),
        is_rising(noise), sorted(order) == [*range(len(x))])
    result = segment_sums(x.astype("f8"), offsets, order, noise)
    return (result + (len(x) > 20)).astype(x.dtype)
"""
    script(LOG + bindings, NUMPY)
    assert gate.run(OPINFO_DTYPES="f32").returncode == 101
    assert {tuple(call) for call in logged(gate)} == {("int32", 0, True, True, True, True)}
    evidence = [
        line for finding in findings(gate, "segments") for line in finding.get("evidence", [])
    ]
    assert "only above length 20 on axis 0 of x" in evidence


def test_given_indices_and_written_operands(script, gate):
    bindings = """
op = Op(
    "store", reference=lambda rows, slots, cache: cache.__setitem__(slots, rows),
    operands={
        "rows": "tokens, width",
        "slots": Operand("tokens", values=Values.permutation("size"), dtype="i32"),
        "cache": Operand("size, width", access="read_write"),
    },
    dimensions={"tokens": Dimension(at_most="size")},
    samples=[Sample("ends", {"slots": Operand([2], values=[8, 0])},
        lengths={"tokens": 2, "size": 9})],
)
@kernels.bind(op)
def store(rows, slots, cache):
    log(slots.dtype.name, slots.tolist()[:3])
    cache[slots] = rows
kernels.bind(op, lambda rows, slots, cache: cache.__setitem__(np.sort(slots), rows),
    variant="sorted")
double = Op("double", reference=lambda x: 2 * x,
    operands={"out": Operand("n", access="write"), "x": "n"})
kernels.bind(double, lambda out, x: np.multiply(x, 2, out=out))
kernels.bind(double, lambda out, x: np.multiply(x[1:], 2, out=out[1:]), variant="late")
"""
    script(LOG + bindings, NUMPY)
    gate.run(OPINFO_QUICK="1")
    assert ["int32", [8, 0]] in logged(gate)
    statuses = [
        gate.statuses(op)["f32"] for op in ("store", "store.sorted", "double", "double.late")
    ]
    assert statuses == ["ok", "wrong", "ok", "wrong"]


def test_measured_bounds_see_a_small_fault_forward_and_backward(script, gate):
    bindings = """
import torch
norm = lambda x, w: x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * w
op = Op("norm", reference=norm, operands={"x": "tokens, hidden", "w": "hidden"})
wide = lambda x, w: norm(x.float(), w.float())
kernels.bind(op, lambda x, w: wide(x, w).to(x.dtype))
kernels.bind(op, lambda x, w: (wide(x, w) * 1.004).to(x.dtype), variant="scaled")
def steep(x, w):
    y = wide(x, w)
    return (y + 0.01 * (y - y.detach())).to(x.dtype)
kernels.bind(op, steep, variant="steep")
"""
    script(bindings, TORCH)
    gate.run(OPINFO_DTYPES="f16", OPINFO_FAMILIES="basic,long", OPINFO_QUICK="1")
    ops = ("norm", "norm.scaled", "norm.steep")
    passes = [
        [gate.statuses(op, way)["f16"] == "ok" for op in ops] for way in ("forward", "backward")
    ]
    assert passes == [[True, False, True], [True, False, False]]


def test_a_quadratic_op_gets_shorter_samples_and_a_compiling_kernel_few_shapes(script, gate):
    bindings = """
outer = lambda x: (x[:, None] * x[None]).sum(1)
op = Op("outer", reference=outer, operands={"x": Operand("n", within=(-1, 1))})
def kernel(name):
    return lambda x: log(name, len(x)) or outer(x.astype("f8")).astype(x.dtype)
kernels.bind(op, kernel("many"))
kernels.bind(op, kernel("few"), variant="few", few_shapes=True)
"""
    script(LOG + bindings, NUMPY)
    blessed(gate)
    many, few = ({n for name, n in logged(gate) if name == kind} for kind in ("many", "few"))
    assert 1000 < max(many) < 4000 and len(many) > 25
    assert len(few) < 10 and max(few) > 1000


def test_constraints_workarounds_and_skips(script, gate):
    bindings = """
@kernels.bind(
    Op("neg", reference=np.negative, operands={"x": "rows, width"}),
    dtypes="f32",
    constraints=[Constraint.multiple("x", -1, 4).named_in_refusal()],
    workarounds=[Workaround("via-f32", "f16", "no f16 kernel", cast="f32")],
    skips=[Skip("f64", "too slow")],
)
def neg(x):
    if x.dtype != "f4" or x.shape[1] % 4:
        raise ValueError("x must be f32, with rows of a multiple of 4")
    return -x
"""
    script(bindings, NUMPY.replace('"f32"', '"f32", "f64"'))
    run = gate.run(OPINFO_QUICK="1")
    assert run.returncode == 0, run.stdout
    assert gate.statuses("neg") == {"f16": "ok", "f32": "ok"}


def test_a_mistake_that_only_the_gate_can_see_names_the_line(script, gate):
    script('kernels.bind("neg", np.negative, dtypes=["flaot32"])')
    run = gate.run()
    assert run.returncode == 2 and "worker.py:4: neg" in run.stdout and "float32" in run.stdout, (
        run.stdout
    )


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: Operand("n", dtype="bfloat61"), "Did you mean 'bfloat16'"),
        (lambda: Operand("n", access="readwrite"), "Did you mean 'read_write'"),
        (lambda: Operand("n", values=[1, 2]), "give it in a `Sample`"),
        (lambda: Dimension("reduce"), "Did you mean 'reduced'"),
        (lambda: Dimension(at_most=8), "lengths=range"),
        (lambda: Op("a", operands={"x": "tokens, hidden", "w": "hiden"}), "Did you mean 'hidden'"),
        (lambda: Op("a", operands={"x": "rows"}, dimensions={"row": [1]}), "Did you mean 'rows'"),
        (lambda: Op("a", operands={"x": "rows"}, outputs="rwos"), "Did you mean 'rows'"),
        (
            lambda: Op("a", operands={"x": Operand("n", values=Values.offsets("m"))}),
            "Did you mean 'n'",
        ),
        (
            lambda: Op("a", operands={"xs": "n"}, outputs=Output(points_into=("x", 0))),
            "Did you mean 'xs'",
        ),
        (lambda: Op("a", [Sample("s", lengths={"m": 2})], operands={"x": "n"}), "Did you mean 'n'"),
        (lambda: Op("a", operands={"x": "n"}, attrs={"bias": None}), "functools.partial"),
        (lambda: Op("a", abs), "reference="),
        (lambda: NumPy("a", "1").bind("neg", abs, few_shape=True), "Did you mean 'few_shapes'"),
    ],
)
def test_a_mistake_is_raised_at_its_line_with_the_nearest_valid_value(declare, words):
    with pytest.raises((TypeError, ValueError)) as raised:
        declare()
    assert words in str(raised.value)


def test_each_kind_of_values_has_its_structure():
    def drawn(values, *shape):
        return values._drawn(random.Random(0), shape, {"n": 6, "size": 4})

    rows = drawn(Values.permutation("n"), 2, 6)
    assert sorted(rows[:6]) == sorted(rows[6:]) == [*range(6)] and rows[:6] != rows[6:]
    assert sorted(drawn(Values.block_table("n * size"), 4, 6)) == [*range(24)]
    assert drawn(Values.offsets("n"), 7) == [*range(7)]
    assert {1, 24} <= set(drawn(Values.lengths("n * size"), 5)) <= set(range(1, 25))
    assert drawn(Values.targets("n", ignored=-1), 8).count(-1) == 2
    assert drawn(Values.targets("n"), 1) != [-100]
