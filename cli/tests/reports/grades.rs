//! Tests the grade and the mark of a cell, and that every report says what a mark leaves out.

use std::collections::HashMap;

use opinfo_reports::matrix::{Grade, Sign};
use serde_json::{Value, json};

use crate::runs::{run, toy};
use crate::sandbox::{Sandbox, Shows};

/// A run whose only cell is `add` in f32, with these defects and these other keys.
fn one_cell(defects: &str, keys: Value) -> Sandbox {
    let mut run = run("a", "1", &[&format!("add f32 {defects}")]);
    for (key, value) in keys.as_object().into_iter().flatten() {
        run["cells"][0][key] = value.clone();
    }
    Sandbox::with_runs(&[&run])
}

#[test]
fn a_cell_has_its_mark_its_csv_verdict_and_its_answer() {
    let (plain, unjudged) = (json!({}), json!({"nothing_judged": true}));
    let constrained = json!({"constraints": toy()["cells"][9]["constraints"]});
    let cases = [
        ("", &plain, "✓", "right", "yes"),
        ("", &constrained, "✓*", "right", "yes"),
        ("partial/layout", &plain, "✓*", "limited", "mostly"),
        ("hung/invalid", &plain, "✓*", "limited", "mostly"),
        ("crashed/long", &constrained, "✓!", "risky", "mostly"),
        ("imprecise/long", &plain, "≈", "imprecise", "mostly"),
        ("imprecise/long wrong/special", &plain, "≈!", "risky", "mostly"),
        ("wrong/exact", &constrained, "**WRONG**", "unsafe", "no"),
        ("hung/basic wrong/basic", &plain, "**WRONG**", "unsafe", "no"),
        ("hung/basic", &plain, "**FAILS**", "unsafe", "no"),
        ("panicked/basic wrong/long", &plain, "**FAILS**", "failing", "no"),
        ("partial/basic", &plain, "**FAILS**", "failing", "in part"),
        ("", &json!({"status": "wrong"}), "**WRONG**", "unsafe", "no"),
        ("", &unjudged, "?", "unchecked", "unknown"),
        ("partial/layout", &unjudged, "?*", "unchecked", "unknown"),
        ("crashed/long", &unjudged, "?!", "risky", "unknown"),
        ("refused panicked/shape", &json!({"claimed": true}), "·", "refused", "no"),
    ];
    for (defects, keys, mark, verdict, answer) in cases {
        let sandbox = one_cell(defects, keys.clone());
        sandbox.prints("report a.json --op add").shows(&[&format!("| f32 | yes | {mark} |")]);
        sandbox.prints("query a.json add").shows(&[&format!("add in f32: {answer}: ")]);
        let text = sandbox.prints("report a.json -f csv");
        let row: HashMap<String, String> =
            csv::Reader::from_reader(text.as_bytes()).deserialize().next().unwrap().unwrap();
        assert_eq!(row["verdict"], verdict, "{defects} {keys}");
    }
}

#[test]
fn every_report_says_what_a_mark_leaves_out() {
    let defects = [
        ("hung/basic", "hangs on ordinary input"),
        ("crashed/basic", "crashes on ordinary input"),
        ("crashed/layout", "crashes on strided operands"),
        ("panicked/shape", "panics on edge cases"),
    ];
    let lines = ["report", "report -f summary", "report -f csv", "query add", "query f32"];
    for (defect, phrase) in defects {
        let sandbox = one_cell(defect, json!({}));
        for line in
            lines.iter().chain(&["report -f markdown", "report -f junit", "report --op add"])
        {
            sandbox.prints(&format!("{line} a.json")).shows(&[phrase]);
        }
    }

    let mut keys = toy()["cells"][9].clone();
    keys["op"] = json!("add");
    keys["workaround"]["need"] = json!("lossy");
    let sandbox = one_cell("", keys);
    for line in lines {
        let printed = sandbox.prints(&format!("{line} a.json"));
        printed.shows(&["works only within a constraint", "needs a lossy workaround"]);
    }
    let markdown = sandbox.prints("report -f markdown a.json");
    markdown.shows(&["input axis 1 is a multiple of 4", "| widen | f64 | lossy |"]);
}

#[test]
fn no_format_lets_strided_operands_look_like_ordinary_input() {
    for arguments in ["-f text", "-f summary", "-f markdown", "-f csv", "-f junit", "--op add"] {
        let report = |cell| {
            Sandbox::with_runs(&[&run("a", "1", &[cell])])
                .prints(&format!("report a.json {arguments}"))
        };
        report("add f32 wrong/layout").shows(&["strided operands"]).omits(&["WRONG", "ordinary"]);
        report("add f32 wrong/basic").shows(&["on ordinary input"]).omits(&["✓", "strided"]);
    }
}

#[test]
fn the_manual_explains_every_grade_and_sign() {
    let manual = include_str!("../../../docs/reference/reports.md");
    for grade in Grade::ALL {
        manual.shows(&[&format!("| {grade} | {} |", grade.symbol())]);
    }
    for sign in Sign::ALL {
        manual.shows(&[&format!("| `{}` |", sign.symbol())]);
    }
}
