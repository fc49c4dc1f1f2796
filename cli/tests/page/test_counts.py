"""Each count on the page agrees with the list below it."""

from itertools import product

from report import GRID_OPS, Report
from results import all_real


def sum_of_numbers(text: str) -> int:
    """Gives 13 for `2 ops, and 11 more`."""
    return sum(int(word) for word in text.split() if word.isdigit())


def count_ops(report: Report, links: str) -> int:
    """How many different ops the links of a selector name."""
    names = report.locate(links).evaluate_all("links => links.map(link => link.firstChild.data)")
    return len(set(names))


def test_the_count_beside_the_filters_is_that_of_the_listed_ops(report: Report) -> None:
    report.open(all_real())
    filters = ["status=mark.broken", "status=is.imprecise", "dtype=bf16", "q=nan", ""]
    for view, narrowing in product(["compare", "grid", ""], filters):
        address = f"view={view}&{narrowing}"
        report.visit(address)
        report.locate("main details").evaluate_all("all => all.forEach(each => each.open = true)")
        listed = count_ops(report, f"{GRID_OPS} a, .chip")
        assert sum_of_numbers(report.text("#op-count")) == listed, address


def test_the_counts_in_one_dtype_are_those_of_its_sections(report: Report) -> None:
    report.open(all_real(), "dtype=bf16")
    for section in ["wrong", "limits", "ok", "refused"]:
        heading = report.text(f"#{section} h3 .muted")
        assert heading.startswith("1 op"), section
        assert sum_of_numbers(heading) == count_ops(report, f"#{section} .chip"), section
    assert report.text(".other-ops button") == "1 with limits 1 ok 1 refused"
    assert report.text("#dtypes [aria-current]") == "bf16 1 wrong 1 ok"
    report.visit("q=sqrt+bf16")
    assert report.text("#dtypes [aria-current]") == "bf16 1 ok"
