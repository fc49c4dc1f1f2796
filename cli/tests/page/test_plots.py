"""The plots of error against input, and the tables that they stand beside."""

import sys
from collections.abc import Iterator
from typing import Any

from playwright.sync_api import Locator
from report import Report
from results import all_real, synthetic

DOT_POSITIONS = "dots => dots.map(dot => ['cx', 'cy'].map(name => Number(dot.getAttribute(name))))"


def each_plot(report: Report) -> Iterator[tuple[dict[str, Any], Locator]]:
    """Opens each cell that has a plot, and yields the cell with its figure.

    The runs are the real ones, and one with the most extreme numbers that a file can hold.
    """
    extreme = synthetic("toy")
    points = [[-sys.float_info.max, 0.0], [-0.0, 10.0], [5e-324, 1.5e308], [100.0, 1e-30]]
    extreme["cells"][0]["errors"] = points
    runs = [*reversed(all_real()), extreme]
    report.open(runs)
    plotted = [(run, cell) for run in runs for cell in run["cells"] if "errors" in cell]
    assert len(plotted) == 7
    for run, cell in plotted:
        report.visit(f"on={run['backend']}/cpu&op={cell['op']}")
        yield cell, report.locate(f"figure:has(b:text-is('{cell['dtype']}'))")


def test_a_plot_has_inputs_from_left_to_right_and_errors_upwards(report: Report) -> None:
    report.open([synthetic("toy")], "op=exp")
    assert report.text("figcaption") == "f32 worst error 12 ULPs, near 80"
    # The errors are 0.5, 0.25 and 12, and y grows downwards.
    (x0, y0), (x1, y1), (x2, y2) = report.locate("circle").evaluate_all(DOT_POSITIONS)
    assert x0 < x1 < x2
    assert y2 < y0 < y1


def test_each_caption_gives_the_worst_error_of_its_table(report: Report) -> None:
    for cell, figure in each_plot(report):
        table = report.locate("table.measurements").first
        dtypes = table.locator("thead th").all_text_contents()
        errors = table.locator("tr", has_text="worst error").locator("th, td").all_text_contents()
        worst = errors[dtypes.index(cell["dtype"])]
        assert f" worst error {worst} ULPs" in figure.locator("figcaption").inner_text(), cell["op"]
    report.visit("on=onnxruntime/cpu&op=hardswish")
    assert "f32 worst error 4100 ULPs, in a sample that is not plotted" in report.text("main")
    assert report.locate("line.worst").count() == 1


def test_each_plot_draws_all_of_its_points(report: Report) -> None:
    for cell, figure in each_plot(report):
        name = f"{cell['op']} in {cell['dtype']}"
        view_box = figure.locator("svg").get_attribute("viewBox") or ""
        _, _, width, height = map(float, view_box.split())
        dots = figure.locator("circle").evaluate_all(DOT_POSITIONS)
        inside = [(x, y) for x, y in dots if 0 < x < width and 0 < y < height]
        assert len(inside) == len(cell["errors"]), name
        assert "1" in figure.locator("text[text-anchor=middle]").all_text_contents(), name
