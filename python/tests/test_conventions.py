"""Result dtypes as claims, rules by op and device, and the conventions that a first run finds."""

import json

import pytest
import tomllib

PLAIN = 'opinfo.NumPy("kernels", "1", conventions="none", devices=[Device("cpu", dtypes={!r})])'


def passes(run):
    assert run.returncode == 0, run.stdout
    return run.stdout


def fails(run, status=101):
    assert run.returncode == status, run.stdout
    return run.stdout


def claims(gate):
    return tomllib.loads((gate.directory / "claims.toml").read_text())


def add_to_claims(gate, text):
    with (gate.directory / "claims.toml").open("a") as file:
        file.write(text)


def test_the_dtype_of_a_result_is_blessed_and_gated(gate, script):
    script('kernels.bind("exp", lambda x: np.exp(x))', PLAIN.format(["i8", "i32", "f32"]))
    assert "result dtypes to claim in 2 cells" in fails(gate.run())
    assert gate.statuses("exp") == dict.fromkeys(["i8", "i32", "f32"], "ok")
    assert "claimed that exp on cpu returns f16 in i8" in passes(gate.run(OPINFO_BLESS="claims"))
    assert claims(gate)["op"]["exp"]["cpu"]["returns"] == [
        {"dtypes": ["i8"], "result": "f16"},
        {"dtypes": ["i32"], "result": "f64"},
    ]
    assert "| f16 | cpu | exp | i8 |" in (gate.directory / "SUPPORT.md").read_text()
    passes(gate.run())
    passes(gate.run(OPINFO_QUICK="1"))

    script(
        'kernels.bind("exp", lambda x: np.exp(x.astype("f4")))', PLAIN.format(["i8", "i32", "f32"])
    )
    for narrowing in ({}, {"OPINFO_QUICK": "1"}):
        assert "in i8: returns f32, and claims f16" in fails(gate.run(**narrowing))
    passes(gate.run(OPINFO_BLESS="claims"))
    assert "returns" not in claims(gate)["op"]["exp"]["cpu"]


@pytest.mark.parametrize(
    ("op", "kernel", "dtype", "status"),
    [
        ("exp", 'np.exp(x).astype("f2")', "f32", "ok"),
        ("exp", 'np.exp(x).astype("f2") * np.float16(1.1)', "f32", "wrong"),
        ("exp", 'np.exp(x.astype("f4")).astype("f8")', "i8", "wrong"),
        ("neg", '(-x).astype("f4")', "f64", "ok"),
        ("neg", '(-x).astype("f4")', "f16", "ok"),
        ("neg", '-x.astype("i2")', "i8", "ok"),
    ],
)
def test_values_are_judged_in_the_dtype_that_came_back(gate, script, op, kernel, dtype, status):
    script(f'kernels.bind("{op}", lambda x: np.asarray({kernel}))', PLAIN.format(dtype))
    gate.run(OPINFO_FAMILIES="basic,shape")
    assert gate.statuses(op) == {dtype: status}


def test_a_dtype_is_wrong_only_where_a_rule_states_another(gate, script):
    rules = [
        {"ops": "exp", "devices": "b", "dtypes": "i8", "result": "f32"},
        {"ops": "log", "integer_functions": None},
    ]
    devices = '[Device(name, dtypes=["i8", "u8"], quick=True) for name in "ab"]'
    script(
        'for name in "exp", "log", "sin":\n    kernels.bind(name, getattr(np, name))',
        f'opinfo.NumPy("kernels", "1", conventions={["none", *rules]}, devices={devices})',
    )
    gate.run()
    wrong = {(c["device"], c["op"], c["dtype"]) for c in gate.cells() if c["status"] == "wrong"}
    assert wrong == {("b", "exp", "i8"), *((d, "log", t) for d in "ab" for t in ("i8", "u8"))}
    passes(gate.run(OPINFO_BLESS="all"))
    assert "returns f16 where f32 is due" in [known["reason"] for known in claims(gate)["known"]]


DIFFERENT = """
    def away(x):
        away = np.trunc(x + np.copysign(0.5, x).astype("f8"))
        return np.asarray(np.where(abs(x) < 2**23, away, x), x.dtype)

    def constant_pad(x, before, after, mode, value):
        if mode != "constant":
            raise ValueError("no such mode")
        return np.pad(x, [*zip(before, after)], constant_values=value) if x.ndim else x

    kernels.bind("round", away)
    kernels.bind("remainder", lambda x, y: np.fmod(x, y))
    kernels.bind("maximum", lambda x, y: np.where((x > y) | np.isnan(y), x, y))
    kernels.bind("tril", lambda x, diagonal: np.tril(x, diagonal))
    kernels.bind("sort", lambda x, axis, descending: np.sort(x, axis, descending=descending))
    kernels.bind("pad", constant_pad)
    kernels.bind("abs", lambda x: np.where(x == 3, x + 1, abs(x)))
    kernels.bind("dot", lambda x, y: np.dot(x[: len(y)], y))
"""


def test_a_first_run_prints_a_declaration_that_leaves_only_the_bugs(gate, script):
    script(
        DIFFERENT,
        PLAIN.format(["f32"]).replace('"none"', '{"promotion": "numpy", "preset": "none"}'),
    )
    printed = fails(gate.run())
    assert len(printed.splitlines()) < 70
    declaration = printed[printed.index("format = 1") :].split("\n\n")[0]
    entries = {
        op: entry for entry in tomllib.loads(declaration)["conventions"] for op in entry.pop("ops")
    }
    assert entries["round"] == {"halves": "away_from_zero"}
    assert entries["remainder"] == {"remainder": "dividend"}
    assert entries["maximum"] == {"nan_in_max": "loses"}
    assert entries["tril"] == {"defines": ["vector"]}
    assert entries["sort"] == {"nan_in_sort": "last", "limits": [{"kind": "outputs", "count": 1}]}
    assert entries["pad"]["limits"] == [{"kind": "one_of", "attr": "mode", "values": ["constant"]}]
    assert not {"abs", "dot"} & entries.keys()
    assert printed.index("of abs (wrong)") < printed.index("of dot (wrong): accepts")

    add_to_claims(gate, declaration)
    assert "[[conventions]]" not in fails(gate.run())
    # Complex numbers have no maximum, so those cells are unchecked.
    fine = ("ok", "refused", "unchecked")
    assert {cell["op"] for cell in gate.cells() if cell["status"] not in fine} == {"abs", "dot"}


def test_a_convention_that_other_samples_contradict_is_not_proposed(gate, script):
    kernel = "lambda x, y: (np.fmod if x.size == 105 else np.remainder)(x, y)"
    script(f'kernels.bind("remainder", {kernel})', PLAIN.format("i32"))
    assert "[[conventions]]" not in fails(gate.run())


def test_an_intended_entry_shows_as_a_difference(gate, script):
    script('kernels.bind("tril", lambda x, diagonal: np.tril(x, -diagonal))', PLAIN.format("f32"))
    entry = 'reason = "counts downward"\nstatus = "wrong"\nintended = "see <tril> in our manual"\n'
    add_to_claims(
        gate,
        f'format = 1\nop.tril.cpu.dtypes = "f32"\n[[known]]\nops = "tril"\ndtypes = "f32"\n{entry}',
    )
    passes(gate.run(OPINFO_BLESS="claims"))
    assert "differs by design on ordinary input" in passes(gate.run())
    support, report = (
        (gate.directory / name).read_text() for name in ("SUPPORT.md", "out/kernels.md")
    )
    assert "## Differences by design" in support and "## Known defects" not in support
    assert all("✓†" in text and "WRONG" not in text for text in (support, report))
    assert gate.cells()[0]["findings"][0]["intended"] == "see <tril> in our manual"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('halfs = "to_even"', 'claims.toml:3: unknown convention "halfs"; did you mean "halves"?'),
        ('promotion = "tensorflow"', "expected one of `none`, `pytorch`, `numpy`"),
        ('ops = "sfotmax"', 'did you mean "softmax"?'),
        ("devices = []", "`devices` of a convention is empty"),
        ("scale_error = -1", "must be finite, and not negative"),
        ('limits = [{ kind = "same_shapes" }]', "must list its `ops`"),
        ('ops = "neg"\nlimits = [{ kind = "outputs" }]', "claims.toml:4: this is not a limit"),
    ],
)
def test_a_mistake_in_a_rule_names_its_line(gate, script, entry, message):
    script('kernels.bind("neg", np.negative)')
    add_to_claims(gate, f"format = 1\n[[conventions]]\n{entry}\n")
    assert message in fails(gate.run(), 2)


def test_the_array_api_preset_leaves_open_what_the_standard_does(gate, script):
    kernel = 'lambda x, y: np.asarray(np.clip(x.astype("i8") + y, -128, 127), "i1")'
    add = f"lambda x, y: ({kernel})(x, y) if x.dtype == y.dtype else np.add(x, y)"
    bind = f'kernels.bind("add", {add})'
    for preset, status in (("array_api", "ok"), ("numpy", "wrong")):
        script(bind, PLAIN.format("i8").replace("none", preset))
        gate.run()
        assert gate.statuses("add") == {"i8": status}


@pytest.mark.parametrize(("turn", "status"), [("1", "ok"), ("-1", "wrong")])
def test_an_own_op_from_real_to_complex(gate, script, turn, status):
    script(
        f"""
        angles = Operand("n", within=(-3, 3))
        op = Op("phasor", reference=lambda x: np.exp(1j * x), operands={{"x": angles}})
        kernels.bind(op, lambda x: np.exp({turn}j * x))
        """,
        PLAIN.format(["f32", "f64"]),
    )
    gate.run()
    assert gate.statuses("phasor") == {"f32": status, "f64": status}


def test_ops_that_are_bound_in_a_loop_point_at_their_own_lines(start):
    worker = start("""
        table = {
            "neg": np.negative,
            "exp": np.exp,
        }
        for name, kernel in table.items():
            kernels.bind(name, kernel)
        kernels.bind(
            "log", np.log)
    """)
    ops = worker.ask({"type": "describe"})[0]["ops"]
    assert [op["source"] for op in ops] == ["worker.py:6", "worker.py:7", "worker.py:11"], (
        json.dumps(ops)
    )
