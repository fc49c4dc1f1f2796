"""Failures of the gate, and the commands beside them."""

from report import Report, assert_contains
from results import real, synthetic


def test_failures_are_unfolded_with_commands_to_copy(report: Report) -> None:
    candle = real("candle")
    candle["failures"] = [
        {
            "trial": f"cpu::{op}",
            "message": f"{op} is wrong\n  cause: a slip in {op}\n  rerun: again {op}",
        }
        for op in ["gelu", "pow", "relu"]
    ]
    report.open([candle])
    assert_contains(report.text("#failures"), "a slip in gelu", "a slip in pow", "a slip in relu")
    gate = "cargo test -p opinfo-candle --test conformance"
    reruns = ["again gelu", "again pow", "again relu"]
    blessings = [f"OPINFO_BLESS=claims {gate}", f"OPINFO_BLESS=all {gate}"]
    assert report.texts("#failures .command pre") == reruns + blessings

    report.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    report.click(".blessing button", "Copy")
    assert report.evaluate("navigator.clipboard.readText()") == blessings[0]


def test_blessing_is_offered_only_where_it_can_work(report: Report) -> None:
    toy = synthetic("toy")
    toy["rerun"] = "OPINFO_SAMPLE={sample} OPINFO_SEED=7 opinfo run --exact {trial} -- python w.py"
    report.open([toy])
    command = "OPINFO_BLESS=claims OPINFO_SEED=7 opinfo run -- python w.py"
    assert report.texts(".blessing pre") == [command]

    toy["failures"] = [{"trial": "", "message": "the run ended in an error"}]
    report.open([toy])
    assert report.text(".blessing pre") == ""


def test_every_view_says_that_the_gate_failed(report: Report) -> None:
    failures = [{"trial": "", "message": "these results are out of date"}]
    stale = synthetic("one_cell") | {"backend": "stale", "failures": failures}
    report.open([synthetic("one_cell"), stale])
    for address in ["view=grid", "view=compare", "op=exp", "dtype=f32", "q=zebra"]:
        report.visit(address)
        assert_contains(report.text("#failures"), "1 failure of the gate", "out of date")
    report.click("#failures a", "1 failure")
    assert report.text(".failure") == "across trials these results are out of date"
