"""What the search understands."""

from report import GRID_OPS, Report, assert_contains
from results import all_real, synthetic


def test_search_finds_ops_dtypes_and_causes(report: Report) -> None:
    report.open([synthetic("toy")], "view=grid&pass=forward")
    for query, ops in [
        ("MAT", ["matmul"]),
        ("is crashed", ["sum"]),
        ("f64", ["sum"]),
        ("fails", ["sum"]),
        ("zebra", []),
    ]:
        report.click("h1")
        report.press("/")
        report.page.keyboard.insert_text(query)
        assert report.texts(GRID_OPS) == ops, query
    assert "No op of toy on cpu matches" in report.text("main")


def test_search_understands_every_kind_of_word(report: Report) -> None:
    def ops_found_by(query: str) -> str:
        report.search(query)
        return " ".join(sorted(set(report.texts(GRID_OPS))))

    expected = {
        "nan": "pow relu",
        "bfloat16": "conv2d layer_norm pow sqrt",
        "fp16": "arange conv2d",
        "torch.uint8": "gelu",
        "ints": "gelu",
        "layernorm": "layer_norm",
        "Layer Norm": "layer_norm",
        "pow sqrt": "pow sqrt",
        "activation": "gelu relu",
        "unsafe bf16": "layer_norm pow",
        "unsafe bf16 forward": "pow",
        "wrong bf16": "layer_norm pow",
        "wrong bf16 forward": "pow",
        "fails": "",
        "! f16": "arange",
        "* bf16": "layer_norm",
        "ok bf16": "sqrt",
        "hang": "arange",
        "panic": "conv2d",
        "lost-nan": "relu",
        "no_gradient": "layer_norm",
        "strided bf16 contiguous": "layer_norm",
        "long": "",
        '"long" f16 hung': "arange",
        "NaN for a base of 0 or below": "pow",
        "exp(log(": "pow",
        "cut short": "arange",
        "candle bf16": "conv2d layer_norm pow sqrt",
        "onnx cpu f32": "hardswish",
        "pytorch not judged c64": "exp",
    }
    report.open(all_real(), "view=grid")
    assert {query: ops_found_by(query) for query in expected} == expected
    assert (
        report.text("#search-meaning")
        == "Searching for backend torch · samples not judged · dtype c64"
    )


def test_a_control_replaces_the_search_word_of_its_kind(report: Report) -> None:
    report.open(all_real())
    report.search("conv2d bf16")
    report.click("#dtypes a", "f16")
    assert report.texts("main h2")[0] == "candle on cpu in f16"
    assert report.page.input_value("#search") == "conv2d"

    report.search("candle conv2d wrong")
    report.click("#targets a", "onnxruntime")
    report.page.select_option("#status", "mark.ok")
    assert report.page.input_value("#search") == "conv2d"
    assert report.text("main h2") == "onnxruntime on cpu in f16"
    assert report.text(".chip") == "conv2d"


def test_a_search_without_matches_says_why_and_where_else_to_look(report: Report) -> None:
    report.open(all_real())
    report.search("isnan")
    reasons = ["the adapter does not bind: isnan.", "torch on cpu has 1 op"]
    assert_contains(report.text("main"), *reasons)
    report.search("torch cuda")
    assert "PyTorch 2.13.0 finds no cuda device" in report.text("main")
    report.search("i8")
    assert "Nothing was probed in i8" in report.text("main")
