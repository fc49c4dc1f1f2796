"""The page is legible, fits a phone, and shows results without scrolling."""

from typing import Literal

from report import Report
from results import all_real, synthetic

# Finds the least contrast ratio, as WCAG defines it, between some text and its background.
LEAST_CONTRAST = r"""() => {
    const channels = (color) => color.match(/[\d.]+/g).map(Number);
    const linear = (c) => ((c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const luminance = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b);
    const background = (element) => {
        const color = channels(getComputedStyle(element).backgroundColor);
        return color[3] === 0 ? background(element.parentElement) : color;
    };
    const contrast = (element) => {
        const text = channels(getComputedStyle(element).color);
        const ratio = (luminance(text) + 0.05) / (luminance(background(element)) + 0.05);
        return Math.max(ratio, 1 / ratio);
    };
    return Math.min(...[...document.querySelectorAll("p, a, th, .mark")].map(contrast));
}"""
BACKGROUND = "getComputedStyle(document.body).backgroundColor"


def test_the_page_is_legible_in_light_and_dark(report: Report) -> None:
    def background_in(scheme: Literal["light", "dark"]) -> str:
        report.page.emulate_media(color_scheme=scheme)
        assert report.evaluate(LEAST_CONTRAST) >= 4.5, scheme
        return str(report.evaluate(BACKGROUND))

    report.open([synthetic("toy")], "view=grid")
    light, dark = background_in("light"), background_in("dark")
    assert light != dark
    report.click("#theme", "Light")
    assert report.evaluate(BACKGROUND) == light


def test_no_view_is_wider_than_a_phone(report: Report) -> None:
    report.open([synthetic("toy"), synthetic("without_sum")])
    report.resize(340, 800)
    for address in ["dtype=bf16", "view=grid", "view=compare", "op=exp"]:
        report.visit(address)
        overflow = report.locate("html").evaluate("root => root.scrollWidth - root.clientWidth")
        assert overflow == 0, address


def assert_on_first_screen(report: Report, selector: str) -> None:
    overhang = report.locate(selector).first.evaluate(
        "element => element.getBoundingClientRect().bottom + scrollY - innerHeight"
    )
    assert overhang <= 0, f"{selector} ends {overhang} pixels below the screen"


def test_the_findings_of_an_op_start_on_the_first_screen(report: Report) -> None:
    report.open(all_real())
    report.resize(1280, 650)
    report.click("#dtypes a", "bf16")
    report.click(".summary a", "pow")
    assert report.evaluate("scrollY") == 0
    assert_on_first_screen(report, ".finding dd")


def test_results_start_on_the_first_screen_of_a_phone(report: Report) -> None:
    report.open(all_real())
    report.resize(375, 640)
    for address, first_result in [
        ("view=", ".cause h4"),
        ("dtype=bf16", ".summary dd a"),
        ("view=grid", "td .mark"),
        ("view=compare", "td .mark"),
        ("op=pow", ".finding dd"),
    ]:
        report.visit(address)
        assert_on_first_screen(report, first_result)
