//! Tests how `opinfo diff` classifies and prints the changes between two runs.

use serde_json::{Value, json};

use crate::runs::{run, toy};
use crate::sandbox::{Sandbox, Shows};

fn sandbox(old: &Value, new: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.json", &old.to_string());
    sandbox.write("new.json", &new.to_string());
    sandbox
}

/// The exit status and the output of `diff --fail-on regressions`.
fn diff(old: &Value, new: &Value) -> (i32, String) {
    let (status, printed, _) =
        sandbox(old, new).run("diff old.json new.json --fail-on regressions");
    (status, printed)
}

/// The kind of change that `diff` reports for two runs that differ in at most one cell.
fn kind(old: &Value, new: &Value) -> &'static str {
    let (status, printed) = diff(old, new);
    let mut kinds = ["broken", "lost", "fixed", "gained"].into_iter();
    let kind = kinds.find(|kind| printed.contains(&format!("1 {kind}"))).unwrap_or("same");
    assert_eq!(status, i32::from(matches!(kind, "broken" | "lost")), "{printed}");
    kind
}

/// A run whose only cell is `sum` in f32, with defects such as `wrong/basic`.
fn one_cell(state: &str) -> Value {
    run("lib", "1", &[&format!("sum f32 {state}")])
}

#[test]
fn each_change_of_a_cell_has_its_kind() {
    let cases = [
        ("", "", "same"),
        ("", "unclaimed", "same"),
        ("hung/basic", "crashed/basic", "same"),
        ("refused", "", "gained"),
        ("refused", "imprecise/long", "gained"),
        ("", "refused", "lost"),
        ("partial/basic", "refused", "lost"),
        ("", "wrong/special", "broken"),
        ("refused", "wrong/basic", "broken"),
        ("partial/layout", "wrong/layout", "broken"),
        ("wrong/basic", "wrong/basic wrong/long", "broken"),
        ("wrong/long", "partial/layout", "broken"),
        ("wrong/basic", "", "fixed"),
        ("wrong/basic", "refused", "fixed"),
        ("wrong/layout", "partial/layout", "fixed"),
    ];
    for (old, new, expected) in cases {
        assert_eq!(kind(&one_cell(old), &one_cell(new)), expected, "from {old:?} to {new:?}");
    }
}

#[test]
fn a_defect_that_spreads_and_a_new_workaround_or_constraint_are_regressions() {
    let mut spread = one_cell("wrong/long");
    spread["cells"][0]["findings"][0]["samples"] = json!(["small", "large"]);
    assert_eq!(kind(&one_cell("wrong/long"), &spread), "broken");
    for (key, why) in
        [("workaround", "now needs a workaround"), ("constraints", "now works only when")]
    {
        let mut restricted = one_cell("");
        restricted["cells"][0][key] = toy()["cells"][9][key].clone();
        assert_eq!(
            [kind(&one_cell(""), &restricted), kind(&restricted, &one_cell(""))],
            ["lost", "gained"]
        );
        diff(&one_cell(""), &restricted).1.shows(&[why]);
    }
}

#[test]
fn diff_prints_text_and_markdown_and_fails_only_when_asked() {
    let old = run("lib", "1", &["add f16", "mul f16", "exp f16 refused", "sum f16 wrong/layout"]);
    let new =
        run("lib", "2", &["add f16 refused", "mul f16 refused", "exp f16", "sum f16 wrong/basic"]);
    let sandbox = sandbox(&old, &new);
    sandbox.prints("diff old.json new.json").shows(&[
        "lib 1 on cpu → lib 2 on cpu: 1 broken, 2 lost, 0 fixed, 1 gained, of 4 cells.",
        "broken ✓! → WRONG: sum in f16 wrong in basic: sum is wrong by design",
        "lost ✓ → refused: add, mul in f16 no such kernel",
    ]);
    sandbox.prints("diff old.json new.json --format markdown").shows(&[
        "### Cells gained",
        "| exp | f16 | refused → ✓ |",
        "`WRONG` wrong: gives a wrong answer without an error",
    ]);
    let gain = self::sandbox(&one_cell("refused"), &one_cell(""));
    assert_eq!(gain.run("diff old.json new.json --fail-on changes").0, 1);
}

#[test]
fn what_a_run_left_out_is_neither_lost_nor_fixed() {
    let whole = run("lib", "1", &["add f32", "sum f32 wrong/long"]);
    let mut filtered = run("lib", "2", &["sum f32 wrong/long"]);
    assert_eq!(kind(&whole, &filtered), "lost");
    filtered["missing"] = json!(["cpu::add"]);
    assert_eq!(kind(&whole, &filtered), "same");
    diff(&whole, &filtered).1.shows(&["(part of a run)", "Not compared: 1 cell"]);

    let mut quick = run("lib", "2", &["add f32", "sum f32"]);
    quick["narrowed"] = json!(["OPINFO_QUICK=1"]);
    assert_eq!([kind(&whole, &quick), kind(&quick, &whole)], ["same", "same"]);
    quick["cells"] = one_cell("wrong/special")["cells"].clone();
    assert_eq!(kind(&whole, &quick), "broken");
    quick["cells"] = run("lib", "2", &["exp f32"])["cells"].clone();
    filtered["narrowed"] = json!(["OPINFO_DTYPES=f32"]);
    sandbox(&filtered, &quick).fails_with("diff old.json new.json", "no cell that can be compared");
}

#[test]
fn two_backends_are_compared_though_their_devices_have_other_names() {
    let on_devices = |backend, devices: &[&str], state| {
        let cell = format!("sum f32 {state}");
        let mut run = run(backend, "1", &vec![&*cell; devices.len()]);
        for (index, device) in devices.iter().enumerate() {
            run["cells"][index]["device"] = json!(device);
        }
        run
    };
    let new = on_devices("b", &["flex", "wgpu"], "");
    diff(&on_devices("a", &["cpu"], "refused"), &new)
        .1
        .shows(&["a 1 on cpu → b 1 on flex", "→ b 1 on wgpu"]);
    let sandbox = sandbox(&on_devices("a", &["cpu", "cuda"], "refused"), &new);
    sandbox.fails_with("diff old.json new.json", "choose with --old-device (cpu, cuda)");
    sandbox.fails_with("diff old.json new.json --new-device wgpo", "new.json: unknown device");
    sandbox.prints("diff old.json new.json --old-device cuda --new-device wgpu").shows(&[
        "a 1 on cuda → b 1 on wgpu: 0 broken, 0 lost, 0 fixed, 1 gained",
        "flex is not compared",
    ]);
}

#[test]
fn a_defect_that_spreads_or_grows_is_broken_even_beside_a_fix() {
    let with_finding_key = |state, key: &str, value: Value| {
        let mut run = one_cell(state);
        run["cells"][0]["findings"][0][key] = value;
        run
    };
    let two = with_finding_key("wrong/long wrong/special", "samples", json!(["a", "b"]));
    let nine =
        with_finding_key("wrong/long", "samples", json!("abcdefghi".chars().collect::<Vec<_>>()));
    assert_eq!(kind(&two, &nine), "broken");
    diff(&two, &nine).1.shows(&["in long, failing samples went from 2 to 9"]);

    let sized = |error, elements| {
        with_finding_key(
            "wrong/long",
            "sizes",
            json!({"small": {"error": error, "elements": elements}}),
        )
    };
    let changes = [sized(0.02, 2), sized(0.5, 1), sized(0.01, 50), sized(1e-4, 1)];
    assert_eq!(
        changes.map(|new| kind(&sized(0.01, 1), &new)),
        ["same", "broken", "broken", "fixed"]
    );

    // A kernel that misreads a view may read stale memory, whose size means nothing.
    let strided = |error, elements| {
        with_finding_key(
            "wrong/layout",
            "sizes",
            json!({"small": {"error": error, "elements": elements}}),
        )
    };
    let changes = [strided(900.0, 1), strided(0.5, 50)];
    assert_eq!(changes.map(|new| kind(&strided(0.5, 1), &new)), ["same", "broken"]);

    // An early result file has only the worst error of the cell.
    let off_by = |ulps: f64| {
        let mut run = with_finding_key("wrong/long", "symptom", json!("value"));
        run["cells"][0]["accuracy"] =
            json!({"ulps": ulps, "over_bound": ulps, "rounded_once": false});
        run
    };
    assert_eq!([9.0, 900.0].map(|ulps| kind(&off_by(8.0), &off_by(ulps))), ["same", "broken"]);
}

#[test]
fn a_cell_that_is_no_longer_judged_is_broken() {
    let mut unchecked = one_cell("");
    unchecked["cells"][0]["status"] = json!("unchecked");
    assert_eq!(
        [kind(&one_cell(""), &unchecked), kind(&unchecked, &one_cell(""))],
        ["broken", "gained"]
    );

    let mut strided = one_cell("partial/layout");
    strided["cells"][0]["nothing_judged"] = json!(true);
    assert_eq!(kind(&one_cell("partial/layout"), &strided), "broken");
    let answer = sandbox(&strided, &strided).run("query sum f32 new.json").1;
    answer.shows(&[
        "unknown: unchecked (runs, but could not be judged), and refuses some strided operands",
    ]);
}

#[test]
fn a_change_says_what_its_marks_leave_out() {
    let why = |old, new| diff(&one_cell(old), &one_cell(new)).1;
    why("refused", "hung/basic").shows(&["refused → FAILS: sum in f32 hangs on ordinary input"]);
    why("refused", "wrong/layout").shows(&["refused → ✓!: sum in f32 wrong on strided operands"]);
}
