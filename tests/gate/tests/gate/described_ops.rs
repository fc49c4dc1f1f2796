//! Ops that a user describes by dimensions and a formula. The library is in `src/described/`.

use crate::common::project::Project;

/// The ways to run the gate: in the test binary, and by a parent that has none of the ops' code.
const RELAYS: &[&str] = if cfg!(unix) { &["", "MOCK_WORKER=itself"] } else { &[""] };

fn library(ops: &str) -> Project {
    Project::new(ops).with("MOCK_DESCRIBED", "host")
}

/// Checks that the gate passes, and that each op is judged and right in these cells.
#[track_caller]
fn is_right(project: &Project, ops: &[&str], cells: &[&str]) {
    project.run("").passes();
    for op in ops {
        for name in cells {
            let cell = project.cell(op, name);
            assert_eq!(cell["status"], "ok", "{cell:#}");
        }
    }
}

/// Checks that the only op of a library is wrong in one cell, and that the gate says so in these words.
#[track_caller]
fn is_wrong(project: &Project, cell: &str, parts: &[&str]) {
    let run = project.run("");
    let op = project.results()["cells"][0]["op"].as_str().unwrap().to_owned();
    run.fails(&[&format!("cpu::{op}")]);
    assert_eq!(project.cell(&op, cell)["status"], "wrong", "{}", run.text);
    parts.iter().for_each(|part| _ = run.says(part));
}

#[test]
fn an_honest_product_is_right_in_both_passes_without_any_case() {
    let cells = ["f16", "bf16", "f32", "i32", "backward/f16", "backward/bf16", "backward/f32"];
    is_right(&library("linear"), &["linear"], &cells);
}

#[test]
fn faults_in_a_product_are_found() {
    let scaled = library("linear +scaled");
    is_wrong(&scaled, "bf16", &["long"]);
    assert_eq!(scaled.cell("linear", "f32")["status"], "ok");
    is_wrong(&library("linear +tail"), "i32", &["shape"]);
    is_wrong(&library("linear +gradient"), "backward/bf16", &["gradient of weight: got"]);
}

#[test]
fn samples_keep_to_tied_axes_and_to_the_range_of_indices() {
    let ops = ["swiglu", "pooled", "newest", "lookup"];
    is_right(&library(&ops.join(";")), &ops, &["f16", "bf16", "f32"]);
}

#[test]
fn operands_and_outputs_have_their_own_dtypes_and_checks() {
    let ops = ["quantize", "dequantize", "route"];
    is_right(&library(&ops.join(";")), &ops, &["f16", "bf16", "f32"]);
    // The smallest input is one block, which is short enough to be written out.
    is_wrong(&library("quantize +offset"), "f32", &["output 0: got", "smallest input: [["]);
    is_wrong(&library("dequantize +block"), "bf16", &["in f8e4m3"]);
    is_wrong(&library("route +repeats"), "f16", &["got the index 0 a second time at [0, 1]\n"]);
}

#[test]
fn an_operand_that_is_updated_in_place_is_judged_by_its_name() {
    is_right(&library("add_norm"), &["add_norm"], &["f16", "bf16", "f32"]);
    is_wrong(&library("add_norm +stale"), "bf16", &["residual: got"]);
}

#[test]
fn a_destination_never_arrives_holding_the_answer() {
    is_right(&library("relu_into"), &["relu_into"], &["f32", "i32"]);
    is_wrong(&library("relu_into +skips-zeros"), "i32", &["out: got -2147483648, expected 0"]);
    is_wrong(&library("relu_into +skips-nan"), "f32", &["out: got 1 ", "expected NaN"]);
    is_wrong(&library("relu_into +accumulates"), "f32", &["out: got NaN", "out = any of shape"]);
}

#[test]
fn a_view_is_read_back_and_the_rest_of_its_storage_must_not_change() {
    let shared = |ops| Project::new(ops).with("MOCK_DESCRIBED", "shared");
    is_right(&shared("relu_into"), &["relu_into"], &["f32"]);
    is_wrong(&shared("relu_into +clears-storage"), "f32", &["wrote outside its operand out"]);
    is_wrong(&shared("relu_into +ignores-strides"), "f32", &["out: got", "transposed"]);
}

#[test]
#[cfg(unix)]
fn described_ops_measure_the_same_over_the_protocol() {
    let ops = "linear +scaled; swiglu; pooled; newest; lookup; quantize +offset; dequantize; \
        route +repeats; add_norm +stale; relu_into +skips-zeros";
    let [direct, relayed] = [RELAYS[0], RELAYS[1]].map(|relay| {
        let project = library(ops);
        let faulty =
            ["cpu::add_norm", "cpu::linear", "cpu::quantize", "cpu::relu_into", "cpu::route"];
        project.run(relay).fails(&faulty);
        project.results()["cells"].as_array().unwrap().clone()
    });
    assert_eq!(direct.len(), relayed.len());
    direct.iter().zip(&relayed).for_each(|(direct, relayed)| assert_eq!(direct, relayed));
}

#[test]
fn a_mistake_is_an_error_at_the_line_of_its_op() {
    let mut source = include_str!("../../src/described/mistakes.rs").lines();
    let line = 1 + source.position(|line| line.contains("new(\"mistaken\")")).unwrap();
    let location = format!("tests/gate/src/described/mistakes.rs:{line}: ");
    let too_large = "elements in its operands or in its outputs, and the limit is 33554432";
    for (mistake, part) in [
        ("typo", r#"did you mean "columns"?"#),
        ("typo-in-case", r#"did you mean "rows"?"#),
        ("typo-in-formula", r#"did you mean "input"?"#),
        ("unreadable", r#"the axes "rows columns", which cannot be read"#),
        ("misfit", "input has the shape [4], whose rank does not fit [rows, columns]"),
        ("shape", "has the shape [3, 1], where [3, 5] is due"),
        ("count", "it gave 2 results, and the op describes 1"),
        ("panic", "no answer today"),
        ("broadcast", "[3, 5] and [5, 3]"),
        ("rule", "has the shape [3, 5], where [3] is due"),
        ("large-operand", too_large),
        ("large-output", too_large),
        ("large-by-rule", too_large),
        ("not-written", r#"`run_mut` names "input""#),
        ("optional", "is written, so it cannot be optional"),
    ] {
        for relay in RELAYS {
            library(&format!("mistaken +{mistake}")).run(relay).is_error(&[&location, part]);
        }
    }
}
