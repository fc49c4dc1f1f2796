"""Addresses, the browser's history, the keyboard, and keeping the reader's place."""

import pytest
from report import GRID_OPS, Report, assert_contains
from results import all_real, real, synthetic


def test_an_address_that_names_something_absent_says_so(report: Report) -> None:
    notices = {
        "on=torch/cuda&op=exp": ["no results for “torch/cuda”", "torch on cpu instead", "no cuda"],
        "on=jax/cpu": ["no results for “jax/cpu”. It shows candle on cpu instead."],
        "view=table": ["no view “table”"],
        "dtype=bf61": ["no dtype “bf61”"],
        "dtype=i8": ["Nothing was probed in i8"],
        "group=fft&pass=sideways": ["no op group “fft”", "no pass “sideways”"],
        "status=bad": ["no status “bad”"],
        "dtpye=f16": ["no setting “dtpye”"],
        "op=tan": ["candle on cpu has no cell of this op. It is not bound"],
        "op=layernorm": ["No run on this page has an op of that name. Similar names: layer_norm"],
        "op=pow&cell=backward/i8": ["pow has no cell “backward/i8”"],
        "op=pow&dtype=int8": ["pow has no cell “i8”"],
    }
    report.open(all_real())
    for address, expected in notices.items():
        report.visit(address)
        assert_contains(report.text("body"), *expected)
    report.visit("on=torch&dtype=bfloat16")
    assert report.text("#ignored-keys") == ""
    assert report.text("main h2") == "torch on cpu in bf16"


@pytest.mark.parametrize(
    ("address", "links"), [("view=grid", "table a"), ("view=compare", "table a"), ("", ".chip")]
)
def test_leaving_an_op_returns_to_the_same_place(report: Report, address: str, links: str) -> None:
    def scroll_and_focus() -> list[object]:
        return list(report.evaluate("[scrollY, document.activeElement.getAttribute('href')]"))

    def leave_by_link() -> None:
        report.click("thead a", "f16")
        report.click("main a", "← All ops")

    report.open([synthetic("long"), real("torch")], address)
    if not address:
        report.click("#wrong summary")
    for leave in [lambda: report.press("Escape"), report.back, leave_by_link]:
        report.locate(f"{links}:text-is('op80')").first.focus()
        before = scroll_and_focus()
        assert before[0] != 0
        report.press("Enter")
        assert report.text(".op-title") == "op80"
        leave()
        assert scroll_and_focus() == before


def test_back_undoes_each_choice(report: Report) -> None:
    report.open([synthetic("toy")], "view=grid&pass=forward")
    every_op = report.texts(GRID_OPS)
    report.page.select_option("#status", "mark.broken")
    report.press("/", "s", "u", "m")
    assert report.texts(GRID_OPS) == ["sum"]
    report.back()
    assert report.texts(GRID_OPS) == ["conv2d", "sum"]
    report.back()
    assert report.texts(GRID_OPS) == every_op
    assert report.page.input_value("#status") == ""
    report.page.go_forward()
    assert report.texts(GRID_OPS) == ["conv2d", "sum"]


def test_the_page_works_by_keyboard(report: Report) -> None:
    def focused_label() -> str:
        return str(report.evaluate("document.activeElement.ariaLabel"))

    report.open([synthetic("toy")], "view=grid")
    report.press("Tab", "Enter", "Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowDown")
    matmul = focused_label()
    assert "matmul in bf16: ok, but wrong on strided operands" in matmul
    report.press("Enter")
    assert report.text(".op-title") == "matmul"
    assert report.text("#findings") == "Findings in bf16"
    report.press("Escape")
    assert focused_label() == matmul
    report.press("ArrowDown")
    assert "sum in bf16: imprecise" in focused_label()
    report.press("/", "e", "x", "Enter")
    assert report.text(".op-title") == "exp"
