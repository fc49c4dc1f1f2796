"""What each view shows: the findings, the grid, an op, and backends side by side."""

from report import GRID_OPS, Report, assert_contains
from results import synthetic


def test_the_page_opens_on_failures_and_then_causes(report: Report) -> None:
    report.open([synthetic("toy")])
    assert_contains(
        report.text("header"), "toy 1.0", "beads 2.1, a software device", "release, seed 7"
    )
    assert "1 failure of the gate toy on cpu" in report.text("h2")
    assert_contains(report.text("#failures"), "cpu::exp (claims.toml:12)", "should be added: bf16")
    headings = "mismatch wrong fails ! edge cases imprecise * limits ok refused skip"
    assert report.text(".badge") == headings
    assert "says that it does not support f16, yet works in it" in report.text("main")


def test_one_click_tells_which_ops_to_beware_of_in_a_dtype_and_why(report: Report) -> None:
    report.open([synthetic("toy")])
    report.click("#dtypes a", "bf16")
    summary = ["1 op: conv2d", "Gradients of 1 more: exp", "1 op: matmul", "1 op: sum"]
    assert report.texts(".summary p:not(.why)") == summary
    assert report.texts(".why")[0] == "Why: conv2d is wrong by design, and 1 more cause below"
    assert report.texts(".summary a b") == ["conv2d", "exp", "matmul", "sum"]
    assert "sum not in f32" in report.text("#imprecise")
    causes = ["conv2d is wrong by design", "exp is wrong by design"]
    assert report.texts("#wrong h4") == causes
    assert "conv2d(ones([5])) → got 1, expected 2" in report.text("#wrong")
    assert report.text("#edge-cases .chip") == "matmul"
    assert report.text("#ok .chip") == "exp"
    report.click(".summary button", "! edge cases")
    assert report.evaluate("document.activeElement.id") == "edge-cases"


def test_filters_narrow_the_grid(report: Report) -> None:
    report.open([synthetic("toy")])
    report.click("#views a", "Grid")
    rows = ["conv2d refused WRONG ✓*", "matmul ✓ ✓! ✓* \N{EN DASH} ✓", "exp refused ✓ mismatch ✓"]
    assert_contains(report.text("tr"), *rows)
    for control, value, ops in [
        ("#group", "linear", ["conv2d", "matmul"]),
        ("#pass", "backward", ["exp"]),
        ("#status", "is.crashed", ["sum"]),
        ("#status", "mark.broken", ["conv2d", "sum", "exp"]),
    ]:
        report.page.select_option(control, value)
        assert report.texts(GRID_OPS) == ops, value
        report.click("#clear")
    report.click("#mismatches")
    assert report.texts("table a.mark:not(.dimmed)") == ["✓ mismatch"]
    assert report.text("#op-count") == "1 op"


def test_a_link_opens_all_that_is_known_of_an_op(report: Report) -> None:
    report.open([synthetic("toy")], "op=exp")
    forward = [
        "claimed no yes",
        "measured ✓ mismatch ✓",
        "samples right 9/9 9/9",
        "worst error, ULPs 12",
    ]
    assert report.texts("table.measurements tbody tr")[:4] == forward
    rerun = "OPINFO_SAMPLE=backward/bf16/basic/small cargo test -- --exact toy::cpu::exp"
    assert_contains(report.text("main"), "measured WRONG ✓", "smallest input ones([5])", rerun)

    report.click("main a", "← All ops")
    report.click(".chip", "conv2d")
    assert report.evaluate("location.hash") == "#op=conv2d&cell=bf16"
    assert_contains(report.text("main"), "input axis 1 is a multiple of 4", "widen (through f64)")
    report.visit("op=conv2d&cell=f16")
    assert_contains(report.text("main"), "It is refused.", "no such kernel", "casting to f32")
    report.visit("op=matmul")
    assert report.text("table.mixed") == "data ↓ other → bf16 f32 ✓"
    report.visit("op=gone&on=nowhere&view=x&dtype=y&status=z")
    assert "toy on cpu has no cell of this op" in report.text("main")


def test_backends_stand_side_by_side(report: Report) -> None:
    toy, other = synthetic("toy"), synthetic("without_sum")
    report.open([other, toy])
    assert report.text("#targets [aria-current]") == "toy on cpu ✗ gate failed"

    report.open([toy, other], "dtype=bf16")
    assert report.text("header .notice") == ""
    report.click("#targets a", "other")
    assert report.text("header .notice") == "This is only part of a run. Not run: cpu::sum."
    report.click("#views a", "Side by side")
    assert_contains(
        report.text("table"),
        "toy cpu other (part) cpu conv2d WRONG ✓ matmul ✓! \N{EN DASH}",
        "sum ≈ not run",
        "exp ✓ mismatch ✓",
    )
    report.click("main a", "Show only the ops that differ")
    assert report.texts(GRID_OPS) == ["conv2d"]
    report.click("table .mark", "WRONG")
    assert_contains(report.text("main"), "conv2d is wrong by design", "other (part) on cpu ✓ ✓")
