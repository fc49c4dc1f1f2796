//! The result files that the commands take, and where they look for them.

use crate::desk::{Desk, Shows};
use crate::runs::toy;

/// A file with every key of format 1, which every later release must still read. Only add to it.
const FORMAT_1: &str = include_str!("../fixtures/results-format-1.json");

/// Only the keys that every result file has.
const BARE: &str = r#"{ "format": 1, "backend": "bare", "version": "0.1", "cells": [
    { "device": "cpu", "op": "linear", "pass": "forward", "dtype": "f32", "with": {"weight": "bf16"},
      "claimed": false, "status": "wrong", "samples": 14, "passed": 0, "later": true,
      "findings": [ {"status": "wrong", "family": "basic", "message": "garbage"} ] } ] }"#;

fn report(contents: &[&str]) -> String {
    let desk = Desk::new();
    let mut line = "report --format markdown".to_owned();
    for (number, content) in contents.iter().enumerate() {
        desk.write(&format!("{number}.json"), content);
        line += &format!(" {number}.json");
    }
    desk.prints(&line)
}

#[test]
fn prints_a_matrix_for_each_file() {
    let parts = [
        "# puppet 1.2.3: measured dtype support",
        "Device gpu is absent: no driver is installed",
        "| copy | **WRONG** | skip |  | ✓ | ✓e! |",
        "| rows |  |  |  | ✓c | ✓cwl |",
        "| cpu | wide | f32 | input axis 1 is at most 22 | inferred, and not declared |",
        "| cpu | rows | f64 | narrow | f32 | lossy | refused | f64 through f32 is off by up to ",
        "| cpu | embedding | f32,index=u8 | casting index to i64 | yes |",
        "# bare 0.1: measured dtype support",
        "| linear | f32 | weight: bf16 | **WRONG** |",
        "| wrong **(new)** | garbage | cpu | linear | f32,weight=bf16 | basic |",
    ];
    report(&[FORMAT_1, BARE]).shows(&parts);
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
    let desk = Desk::with(&[&toy()]);
    for (content, problem) in cases {
        desk.write("bad.json", content);
        for line in ["report toy.json", "report --out out toy.json", "diff toy.json", "query f32"] {
            desk.refuses(&format!("{line} bad.json"), &format!("error: bad.json: {problem}"));
        }
    }
    assert!(!desk.path("out").exists());
    desk.refuses("report none.json", "none.json: cannot be read");
}

#[test]
fn without_a_path_it_reads_what_the_tests_wrote() {
    let desk = Desk::new();
    desk.write("target/opinfo/index.html", "");
    desk.refuses("report", "holds no result file");
    desk.write("target/opinfo/bare.json", BARE);
    desk.write("target/opinfo/bare.whole.json", &BARE.replace("0.1", "0.0"));
    desk.prints("report").shows(&["bare 0.1"]).omits(&["bare 0.0"]);
}
