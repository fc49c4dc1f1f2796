//! Tests what each report format shows. The HTML page has tests of its own.

use std::collections::HashMap;

use opinfo_reports::formats::FORMATS;
use serde_json::json;

use crate::runs::{run, toy};
use crate::sandbox::{Sandbox, Shows};

fn report(arguments: &str) -> String {
    Sandbox::with_runs(&[&toy()]).prints(&format!("report toy.json {arguments}"))
}

#[test]
fn reports_state_the_circumstances_and_whether_the_run_is_a_part() {
    let mut part = toy();
    part["narrowed"] = json!(["OPINFO_QUICK=1"]);
    let (whole, part) = (Sandbox::with_runs(&[&toy()]), Sandbox::with_runs(&[&part]));
    let prose = ("profile release, seed 7", "This is only part of a run.");
    let formats = [
        ("report -f text", prose),
        ("report -f summary", prose),
        ("report -f markdown", prose),
        ("report -f html", prose),
        ("report --op sum", prose),
        ("query sum", prose),
        ("diff toy.json", prose),
        ("diff -f markdown toy.json", prose),
        ("report -f csv", (",release,7,", ",7,part")),
        ("report -f junit", (r#"name="seed" value="7""#, r#"name="toy (part of a run)""#)),
    ];
    for (line, (setting, notice)) in formats {
        let line = format!("{line} toy.json");
        let stated = ["1.0", "cpu", "Abacus 3, driver beads 2.1, a software device", setting];
        whole.prints(&line).shows(&stated).omits(&[notice]);
        part.prints(&line).shows(&[notice]);
    }
}

#[test]
fn no_format_passes_stale_or_partial_results_off_as_current_and_whole() {
    let report_of = |run: &serde_json::Value, format: &str| {
        Sandbox::with_runs(&[run]).prints(&format!("report -f {format} toy.json"))
    };
    for (key, value) in [("stale", json!("boom")), ("narrowed", json!(["OPINFO_QUICK=1"]))] {
        let mut marked = toy();
        marked[key] = value;
        for format in FORMATS.iter().map(|format| format.name) {
            let differs = report_of(&marked, format) != report_of(&toy(), format);
            assert!(differs, "{format} ignores `{key}`; show `about::warnings`");
        }
    }
}

#[test]
fn the_terminal_gets_failures_grids_and_causes() {
    report("").shows(&[
        "FAILED cpu::exp (claims.toml:12) | exp on cpu claims {f32}",
        "cpu forward f16 bf16 f32 f64 conv2d · WRONG ✓* exp · ✓ ✓ matmul ✓ ✓! ✓* sum FAILS ≈ ✓ skip",
        "cpu backward bf16 f32 exp WRONG ✓",
        "cpu cast to f16 f32 ✓",
        "wrong on ordinary input (2 causes)",
"crashes on ordinary input (1 cause)",
        "exp is wrong by design exp on cpu in backward/bf16",
        "says that it does not support f16, yet works in it, in 1 op: matmul",
    ]);
}

#[test]
fn the_summary_has_no_column_for_a_dtype_that_was_not_probed() {
    report("-f summary").shows(&["forward f16 bf16 f32 conv2d · WRONG ✓*"]).omits(&["skip"]);
}

#[test]
fn the_summary_of_many_ops_counts_them() {
    let cell = |number| format!("op{number} bf16{}", if number < 3 { " wrong/basic" } else { "" });
    let cells: Vec<String> = (0..30).map(cell).collect();
    let sandbox =
        Sandbox::with_runs(&[&run("many", "1", &Vec::from_iter(cells.iter().map(String::as_str)))]);
    let summary = sandbox.prints("report -f summary many.json");
    summary.shows(&["forward ops bf16 wrong 3 ok 27"]).omits(&["op1"]);
}

#[test]
fn markdown_has_failures_first_then_causes_then_the_matrix() {
    let report = report("-f markdown");
    let parts = [
        "### cpu::exp (claims.toml:12)",
        "| cpu | exp | bf16 | works, but is not claimed |",
        "| wrong on ordinary input | wrong | conv2d is wrong by design | cpu | conv2d | bf16 | basic |",
        "| wrong on strided operands | wrong | matmul is wrong by design |",
        "| matmul | ✓ | ✓! | ✓* |",
        "does not support f16, yet works in it",
    ];
    report.shows(&parts);
    assert!(parts.map(|part| report.find(part)).is_sorted());
}

#[test]
fn an_op_has_a_page() {
    report("--op exp").shows(&[
        "# exp in toy 1.0",
        "| bf16 | no | ✓ | 9 of 9 |",
        "| f32 | yes | ✓ | 9 of 9 | 12 |",
        "Refused, and not claimed: f16.",
        "### The backward pass",
        "### wrong on ordinary input: exp is wrong by design",
        "smallest input: ones([5])",
        "rerun: OPINFO_SAMPLE=backward/bf16/basic/small cargo test -- --exact toy::cpu::exp",
    ]);
    report("--op conv2d").shows(&["input axis 1 is a multiple of 4", "| widen | f64 | needed |"]);
    report("--op matmul").shows(&["| matmul | f32 | other: bf16 | ✓ |"]);
    Sandbox::with_runs(&[&toy()])
        .fails_with("report toy.json --op conv3d", "did you mean \"conv2d\"");
}

#[test]
fn csv_has_a_row_for_each_cell_of_each_run() {
    let sandbox = Sandbox::with_runs(&[&toy(), &run("other", "2", &["sum f32"])]);
    let text = sandbox.prints("report -f csv toy.json other.json");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let rows: Vec<HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    let fields = |row: usize, columns: &str| {
        columns.split(' ').map(|column| &*rows[row][column]).collect::<Vec<_>>().join("|")
    };
    assert_eq!(rows.len(), 18);
    assert_eq!(fields(0, "op dtype claimed worst_ulps"), "exp|f32|true|12.0");
    assert_eq!(fields(1, "mismatch"), "works, but is not claimed");
    assert_eq!(
        fields(6, "verdict status families causes"),
        "risky|wrong|layout|matmul is wrong by design"
    );
    assert_eq!(fields(8, "group with"), "linear|other=bf16");
    assert_eq!(fields(16, "verdict status notes"), "skipped||too slow");
    assert_eq!(fields(17, "backend version run"), "other|2|whole");
}

/// The suite's counts of tests, failures and skips, and each case's attributes and child elements.
fn junit(run: &serde_json::Value) -> ([String; 3], Vec<String>) {
    let xml = Sandbox::with_runs(&[run]).prints("report -f junit toy.json");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.root_element().first_element_child().unwrap();
    let cases = suite.children().filter(|node| node.has_tag_name("testcase")).map(|case| {
        let attributes =
            ["classname", "name", "file"].into_iter().filter_map(|a| case.attribute(a));
        let inside = case.children().filter(|node| node.is_element()).map(|n| n.tag_name().name());
        attributes.chain(inside).collect::<Vec<_>>().join(" ")
    });
    let counts = ["tests", "failures", "skipped"].map(|name| suite.attribute(name).unwrap().into());
    (counts, cases.collect())
}

#[test]
fn junit_fails_what_the_gate_failed_and_skips_what_did_not_run() {
    let mut toy = toy();
    toy["missing"] = json!(["cpu::relu"]);
    let (counts, cases) = junit(&toy);
    assert_eq!(counts, ["6", "1", "1"]);
    assert_eq!(cases[..2], ["toy::cpu cast", "toy::cpu conv2d system-out"]);
    assert_eq!(cases[2], "toy::cpu exp claims.toml failure system-out");
    assert_eq!(cases[4], "toy::cpu relu skipped");
}

#[test]
fn failures_are_inferred_for_a_file_that_does_not_record_them() {
    let mut toy = toy();
    toy["failures"] = json!(null);
    toy["cells"][13]["findings"][0]["known"] = json!(null);
    let (counts, cases) = junit(&toy);
    assert_eq!(counts, ["5", "2", "0"]);
    assert_eq!(cases[4], "toy::cpu sum failure system-out");
}

#[test]
fn every_format_is_in_the_help_and_in_the_manual() {
    let help = Sandbox::new().prints("report --help");
    for format in FORMATS {
        help.shows(&[&format!("{}: {}", format.name, format.help)]);
        let manual = include_str!("../../../docs/reference/reports.md");
        let flag = format!("`--format {}`", format.name);
        assert!(manual.contains(&flag), "add a row for {flag} to docs/reference/reports.md");
        for alias in format.aliases {
            assert_eq!(report(&format!("-f {alias}")), report(&format!("-f {}", format.name)));
        }
    }
}
