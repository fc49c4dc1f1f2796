//! Failures of the gate, and the commands beside them.

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::runs::{run, toy};
use crate::{Check, assert_has, real};

pub const ALL: &[(&str, Check)] = named![
    failures_are_unfolded_with_commands_to_copy,
    blessing_is_offered_only_where_it_can_work,
    every_view_says_that_the_gate_failed,
];

const GATE: &str = "cargo test -p opinfo-candle --test conformance";

fn failing_candle() -> Value {
    let [mut candle, ..] = real::runs();
    let failure = |op| {
        let message = format!("{op} is wrong\n  cause: a slip in {op}\n  rerun: again {op}");
        json!({"trial": format!("cpu::{op}"), "message": message})
    };
    candle["failures"] = json!(["gelu", "pow", "relu"].map(failure));
    candle
}

fn failures_are_unfolded_with_commands_to_copy(page: &mut Browser) {
    page.open(&[failing_candle()], "");
    assert_has(&page.text("#failures"), &["a slip in gelu", "a slip in pow", "a slip in relu"]);
    let blessings = ["claims", "all"].map(|level| format!("OPINFO_BLESS={level} {GATE}"));
    let commands = page.texts("#failures .command pre");
    assert_eq!(commands[..3], ["again gelu", "again pow", "again relu"]);
    assert_eq!(commands[3..], blessings);

    let permissions = json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]});
    page.call("Browser.grantPermissions", permissions);
    page.click(".blessing button", "Copy");
    assert_eq!(page.eval("navigator.clipboard.readText()"), blessings[0]);
}

fn blessing_is_offered_only_where_it_can_work(page: &mut Browser) {
    let mut reseeded = toy();
    reseeded["rerun"] =
        "OPINFO_SAMPLE={sample} OPINFO_SEED=7 opinfo run --exact {trial} -- python w.py".into();
    page.open(&[reseeded.clone()], "");
    let command = "OPINFO_BLESS=claims OPINFO_SEED=7 opinfo run -- python w.py";
    assert_eq!(page.texts(".blessing pre"), [command]);
    reseeded["failures"] = json!([{"trial": "", "message": "the run ended in an error"}]);
    page.open(&[reseeded], "");
    assert_eq!(page.text(".blessing pre"), "");
}

fn every_view_says_that_the_gate_failed(page: &mut Browser) {
    let mut stale = run("stale", "1", &["exp f32"]);
    stale["failures"] = json!([{"trial": "", "message": "these results are out of date"}]);
    page.open(&[run("other", "1", &["exp f32"]), stale], "");
    for address in ["view=grid", "view=compare", "op=exp", "dtype=f32", "q=zebra"] {
        page.visit(address);
        assert_has(&page.text("#failures"), &["1 failure of the gate", "out of date"]);
    }
    page.click("#failures a", "1 failure");
    assert_eq!(page.text(".failure"), "across trials these results are out of date");
}
