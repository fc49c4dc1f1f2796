"""The page speaks in six grades and two signs, and says in words whatever those leave out."""

import re

from report import GRID_OPS, Report, assert_contains
from results import all_real, synthetic


def test_the_legend_explains_each_grade_and_sign_once(report: Report) -> None:
    report.open([synthetic("toy")], "view=grid")
    grades_and_signs = ["WRONG", "FAILS", "≈", "✓", "refused", "skip", "!", "*"]
    assert report.texts(".legend .mark") == [*grades_and_signs, "mismatch", "\N{EN DASH}"]


def test_every_mark_is_a_grade_with_at_most_one_sign(report: Report) -> None:
    mark = r"(WRONG|FAILS|refused|skip|(✓|≈|unchecked)[!*]?)( mismatch| cut short| partly judged)*"
    report.open([synthetic("toy"), *all_real()])
    for backend in ["toy", "candle", "onnxruntime", "torch"]:
        report.visit(f"on={backend}&view=grid")
        marks = report.texts("table:not(.mixed) a.mark")
        assert marks
        assert [text for text in marks if not re.fullmatch(mark, text)] == []


def test_what_a_mark_leaves_out_is_said_in_words(report: Report) -> None:
    requirements = "works only within a constraint, needs a workaround"
    report.open([synthetic("toy")])
    assert "sum crashes on ordinary input" in report.text("#fails")
    assert "matmul wrong on strided operands" in report.text("#edge-cases")
    assert_contains(
        report.text("#limits"), f"conv2d f32 {requirements}", "matmul refuses some strided operands"
    )
    report.visit("op=conv2d&cell=f32")
    assert f"The op {requirements} (f32)" in report.text("main")
    tooltip = report.locate("a.mark[aria-current]").first.get_attribute("title")
    assert tooltip == f"conv2d in f32: ok, but {requirements}"


def test_a_cell_is_found_by_its_grade_and_by_its_sign(report: Report) -> None:
    toy = synthetic("toy")
    matmul = next(
        cell for cell in toy["cells"] if (cell["op"], cell["dtype"]) == ("matmul", "bf16")
    )
    matmul["findings"].append(matmul["findings"][0] | {"status": "imprecise", "family": "long"})
    report.open([toy], "view=grid&pass=forward&dtype=bf16")
    assert "matmul ≈!" in report.text("table")
    for status, ops in [
        ("imprecise", ["matmul", "sum"]),
        ("edge-cases", ["matmul"]),
        ("ok", ["exp"]),
    ]:
        report.page.select_option("#status", f"mark.{status}")
        assert report.texts(GRID_OPS) == ops, status


def test_links_with_a_verdict_still_filter(report: Report) -> None:
    report.open([synthetic("toy")])
    for verdict, ops in [
        ("unsafe", ["conv2d", "sum", "exp"]),
        ("failing", ["sum"]),
        ("risky", ["matmul"]),
        ("imprecise", ["sum"]),
        ("unchecked", []),
        ("limited", ["conv2d", "matmul"]),
        ("right", ["matmul", "cast", "sum", "exp", "exp"]),
        ("refused", ["conv2d", "exp"]),
        ("skipped", ["sum"]),
    ]:
        report.visit(f"view=grid&status=verdict.{verdict}")
        assert report.text("#ignored-keys") == ""
        assert report.texts(GRID_OPS) == ops, verdict
