//! `opinfo report`, and the result files that it takes.

use std::fs;
use std::process::Command;

/// A file with every key of format 1, which every later release must still read. Only add to it.
const FORMAT_1: &str = include_str!("fixtures/results-format-1.json");

/// Only the keys that every result file has.
const BARE: &str = r#"{ "format": 1, "backend": "bare", "version": "0.1", "cells": [
    { "device": "cpu", "op": "linear", "pass": "forward", "dtype": "f32", "with": {"weight": "bf16"},
      "claimed": false, "status": "wrong", "samples": 14, "passed": 0, "later": true,
      "findings": [ {"status": "wrong", "family": "basic", "message": "garbage"} ] } ] }"#;

/// The exit status, the output and the errors of a report on files with these contents.
fn report(contents: &[&str]) -> (Option<i32>, String, String) {
    let dir = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_opinfo"));
    command.current_dir(dir.path()).arg("report");
    for (number, content) in contents.iter().enumerate() {
        fs::write(dir.path().join(format!("{number}.json")), content).unwrap();
        command.arg(format!("{number}.json"));
    }
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn prints_a_matrix_for_each_file() {
    let (status, printed, errors) = report(&[FORMAT_1, BARE]);
    assert_eq!(status, Some(0), "{errors}");
    let parts = [
        "# puppet 1.2.3: measured dtype support",
        "Device gpu is absent: no driver is installed",
        "| copy | **WRONG** | skip |  | ✓ | ✓e |",
        "| rows |  |  |  | ✓c | ✓cwl |",
        "| cpu | wide | f32 | input axis 1 is at most 22 | inferred, and not declared |",
        "| cpu | rows | f64 | narrow | f32 | lossy | refused | f64 through f32 is off by up to ",
        "| cpu | embedding | f32,index=u8 | casting index to i64 | yes |",
        "# bare 0.1: measured dtype support",
        "| linear | f32 | weight: bf16 | **WRONG** |",
        "| wrong **(new)** | garbage | cpu | linear | f32,weight=bf16 | basic |",
    ];
    for part in parts {
        assert!(printed.contains(part), "expected {part:?} in:\n{printed}");
    }
}

#[test]
fn a_defect_of_strided_operands_does_not_look_like_a_wrong_op() {
    let (_, printed, _) = report(&[&BARE.replace("basic", "layout")]);
    assert!(printed.contains("| ✓s | works, except for strided operands |"), "{printed}");
    assert!(!printed.contains("WRONG"), "{printed}");
}

#[test]
fn takes_a_byte_order_mark_and_crlf() {
    let saved = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"));
    assert_eq!(report(&[&saved]), report(&[FORMAT_1]));
}

#[test]
fn a_bad_file_is_an_error_that_names_it() {
    let cases = [
        (&FORMAT_1[..FORMAT_1.len() / 2], "is truncated"),
        ("", "is truncated"),
        ("format = 1", "is not an opinfo result file"),
        (r#"{"name": "left-pad"}"#, "is not an opinfo result file"),
        (r#"{"format": 2, "cells": {}}"#, "has format 2"),
        (&BARE.replace("\"format\": 1", "\"format\": 2"), "has format 2"),
    ];
    for (content, problem) in cases {
        let (status, printed, errors) = report(&[FORMAT_1, content]);
        assert_eq!((status, &*printed), (Some(2), ""));
        assert!(errors.starts_with(&format!("error: 1.json: {problem}")), "{errors}");
    }
}
