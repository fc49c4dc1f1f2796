"""Cells that were not judged, were cut short or were never probed must not look right."""

import pytest
from report import Report, assert_contains
from results import all_real, real, synthetic


@pytest.mark.parametrize("is_claimed", [True, False])
def test_an_unchecked_cell_never_looks_right(report: Report, is_claimed: bool) -> None:
    torch = real("torch")
    unchecked = next(cell for cell in torch["cells"] if cell["status"] == "unchecked")
    unchecked["claimed"] = is_claimed
    report.open([torch], "op=exp&cell=c64")
    text = report.text("main")
    assert "No defect" not in text
    assert "0/59" not in text
    assert_contains(text, "Unchecked. In c64", "samples not judged 59/59")
    report.visit("op=exp")
    assert "No defect was found in the samples that were judged." in report.text("main")
    report.visit("dtype=c64")
    assert_contains(report.text(".summary"), "None among the ops that were judged", "1 op: exp")
    assert report.text("#dtypes [aria-current]") == "c64 1 unchecked"


def test_a_run_without_cells_says_that_nothing_was_checked(report: Report) -> None:
    report.open([synthetic("empty")])
    assert "Nothing was checked." in report.text("#about")


def test_an_unchecked_mixed_signature_does_not_hide_behind_a_right_one(report: Report) -> None:
    casts = synthetic("two_casts")
    casts["cells"][1]["status"] = "unchecked"
    report.open([casts], "view=grid")
    assert report.text("td.gap-before") == "unchecked"


def test_unjudged_samples_and_cells_cut_short_are_told_apart(report: Report) -> None:
    report.open(all_real(), "on=torch/cpu&op=conv2d&cell=bf16")
    assert_contains(
        report.text("main"), "7 of 400 samples ran, but were not judged", "forward ✓ partly judged"
    )
    assert "cut short" not in report.text("main").lower()
    report.visit("op=arange")
    assert_contains(report.text("main"), "Cut short. In f16", "✓! cut short", "cut short yes")
    assert "not judged" not in report.text("main")
    report.visit("dtype=f16")
    assert report.text("#cut-short .chip") == "arange"


def test_refused_and_not_bound_are_told_apart(report: Report) -> None:
    candle, onnxruntime, torch = all_real()
    torch["missing"] = ["cpu::pow"]
    report.open([candle, onnxruntime, torch], "view=compare&dtype=bf16")
    rows = [
        "conv2d refused refused ✓",
        "isnan not bound \N{EN DASH} ✓",
        "pow WRONG not bound not run",
    ]
    assert_contains(report.text("table"), *rows)
