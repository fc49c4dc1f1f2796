"""The data in the page cannot become markup, and stays small."""

from report import GRID_OPS, Report, assert_contains
from results import synthetic


def test_hostile_text_stays_text(report: Report) -> None:
    markup = '</script><img src=x onerror="window.owned=1"> <!-- ]]> &amp;'
    report.open([synthetic("hostile"), synthetic("toy")])
    for selector, start in [("#views a", "Grid"), ("#views a", "Findings"), (".chip", "=1+1")]:
        report.click(selector, start)
        assert_contains(report.text("main"), markup, r"\u{1b}[2J\u{202e}")
        assert report.evaluate("[window.owned ?? 0, document.images.length]") == [0, 0]
    assert markup in report.text(".finding dd")
    report.visit("op=<img src=x>&q=<img src=x>")
    assert report.text(".op-title") == "<img src=x>"


def test_four_large_backends_stay_under_five_megabytes(report: Report) -> None:
    # Runs share no data in the page, so the size of one run tells the size of four.
    without_data = report.open([synthetic("empty")])
    one_run = report.open([synthetic("large")], "view=grid&dtype=f32") - without_data
    assert without_data + 4 * one_run < 5_000_000
    assert len(report.texts(GRID_OPS)) == 150
