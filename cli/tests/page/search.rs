//! What the search understands.

use crate::browser::Browser;
use crate::{Check, ROWS, assert_has, real};

pub const ALL: &[(&str, Check)] = named![
    search_understands_every_kind_of_word,
    a_control_replaces_the_search_word_of_its_kind,
    an_empty_search_says_why_and_where_else_to_look,
];

fn search(page: &mut Browser, words: &str) {
    page.eval("document.getElementById('search').select()");
    page.type_text(words);
}

/// The ops of the grid, in alphabetical order.
fn found(page: &mut Browser) -> String {
    let ops = std::collections::BTreeSet::from_iter(page.texts(ROWS));
    Vec::from_iter(ops).join(" ")
}

fn search_understands_every_kind_of_word(page: &mut Browser) {
    let searches = [
        ("nan", "pow relu"),
        ("bfloat16", "conv2d layer_norm pow sqrt"),
        ("fp16", "arange conv2d"),
        ("torch.uint8", "gelu"),
        ("ints", "gelu"),
        ("layernorm", "layer_norm"),
        ("Layer Norm", "layer_norm"),
        ("pow sqrt", "pow sqrt"),
        ("activation", "gelu relu"),
        ("unsafe bf16", "layer_norm pow"),
        ("unsafe bf16 forward", "pow"),
        ("hang", "arange"),
        ("panic", "conv2d"),
        ("lost-nan", "relu"),
        ("no_gradient", "layer_norm"),
        ("strided bf16 contiguous", "layer_norm"),
        ("long", ""),
        ("\"long\" f16 hung", "arange"),
        ("NaN for a base of 0 or below", "pow"),
        ("exp(log(", "pow"),
        ("cut short", "arange"),
        ("candle bf16", "conv2d layer_norm pow sqrt"),
        ("onnx cpu f32", "hardswish"),
        ("pytorch not judged c64", "exp"),
    ];
    page.open(&real::runs(), "#view=grid");
    let misread = searches.into_iter().filter_map(|(words, ops)| {
        search(page, words);
        let found = found(page);
        (found != ops).then(|| format!("{words:?} found {found:?}, not {ops:?}"))
    });
    assert_eq!(Vec::from_iter(misread), [""; 0]);
    assert_eq!(
        page.text("#sought"),
        "Searching for backend torch · samples not judged · dtype c64"
    );
}

fn a_control_replaces_the_search_word_of_its_kind(page: &mut Browser) {
    let searched = |page: &mut Browser| page.eval("document.getElementById('search').value");
    page.open(&real::runs(), "");
    search(page, "conv2d bf16");
    page.click("#dtypes a", "f16");
    assert_eq!(page.texts("main h2")[0], "candle on cpu in f16");
    assert_eq!(searched(page), "conv2d");

    search(page, "candle conv2d unsafe");
    page.click("#targets a", "onnxruntime");
    page.choose("status", "verdict.right");
    assert_eq!(searched(page), "conv2d");
    assert_eq!([page.text("main h2"), page.text(".chip")], ["onnxruntime on cpu in f16", "conv2d"]);
}

fn an_empty_search_says_why_and_where_else_to_look(page: &mut Browser) {
    page.open(&real::runs(), "");
    search(page, "isnan");
    let reasons = ["the adapter does not bind: isnan.", "torch on cpu has 1 op"];
    assert_has(&page.text("main"), &reasons);
    search(page, "torch cuda");
    assert_has(&page.text("main"), &["PyTorch 2.13.0 finds no cuda device"]);
    search(page, "i8");
    assert_has(&page.text("main"), &["Nothing was probed in i8"]);
}
