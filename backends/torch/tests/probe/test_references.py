"""PyTorch vouches for opinfo's references, so no claim or known entry may excuse these cells."""

BESSEL = ["bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1"]
# `tests/defects` shows with PyTorch alone that it loses digits in these. mpmath vouches for them.
OTHER_RESULTS = {**dict.fromkeys([*BESSEL, "polygamma"], "wrong"), "ndtr": "imprecise"}
WIDEST = {"imag": "c128"}
OTHER_GRADIENTS = {
    # `tests/defects` shows these too.
    **dict.fromkeys(["cosine_similarity", "digamma", "hardsigmoid", "ldexp"], "wrong"),
    # PyTorch has no gradient for these. `rope` has a test below.
    **dict.fromkeys([*BESSEL, "rope"], "refused"),
    # One sample lacks full rank, so it has no gradient and is not judged.
    "pinv": "ok",
}


def test_every_standard_op_is_bound(basic):
    assert basic["not_covered"]["ops"] == []


def test_every_basic_sample_is_judged_right_in_the_widest_dtype(basic):
    in_f64 = [
        cell for cell in basic["cells"] if (cell["pass"], cell["dtype"]) == ("forward", "f64")
    ]
    float_ops = {cell["op"] for cell in in_f64 if cell["status"] != "refused"}

    def is_widest(cell):
        return cell["dtype"] == (
            "f64" if cell["op"] in float_ops else WIDEST.get(cell["op"], "i64")
        )

    # PyTorch's own `grouped_matmul` has no f64, so `grouped_matmul.eager` stands for it.
    cells = [cell for cell in basic["cells"] if is_widest(cell) and cell["op"] != "grouped_matmul"]
    forward = [cell for cell in cells if cell["pass"] == "forward"]
    # `cast` has only mixed signatures.
    left_out = {"cast", "rope.complex", "grouped_matmul"}
    plain = {op for op, group in basic["groups"].items() if group != "quantized"}
    assert {cell["op"] for cell in forward} == plain - left_out
    for direction, expected in [("forward", OTHER_RESULTS), ("backward", OTHER_GRADIENTS)]:
        failing = [c for c in cells if c["pass"] == direction and c["passed"] != c["samples"]]
        assert {cell["op"]: cell["status"] for cell in failing} == expected


def test_the_gradient_of_rope_is_that_of_a_complex_product(probe):
    result = probe("--exact", "torch::cpu::rope.complex", OPINFO_DTYPES="f64")
    assert [cell["status"] for cell in result["cells"] if cell["pass"] == "backward"] == ["ok"]


def test_the_fused_ops_raise_no_false_alarm_when_they_are_written_from_other_calls(probe):
    result = probe(".eager", OPINFO_DTYPES="floats")
    assert len({cell["op"] for cell in result["cells"]}) == 7
    findings = [(cell, f) for cell in result["cells"] for f in cell.get("findings", [])]
    assert [
        (cell["op"], cell["pass"], cell["dtype"], finding["samples"], finding["message"])
        for cell, finding in findings
        if finding.get("symptom") != "overflow"
    ] == []
