//! The result files that the commands take, and where they look for them.

use crate::desk::{Desk, Shows};
use crate::format_1::FORMAT_1;
use crate::runs::toy;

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
        "| copy | **WRONG** | skip |  | ✓ | ✓! |",
        "| rows |  |  |  | ✓* | ✓* |",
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
fn a_file_past_the_limits_is_refused() {
    let desk = Desk::new();
    let large = std::fs::File::create(desk.path("large.json")).unwrap();
    large.set_len((512 << 20) + 1).unwrap();
    for line in ["report", "query f32", "diff large.json", "merge", "check-model m.onnx --against"]
    {
        desk.refuses(
            &format!("{line} large.json"),
            "large.json: cannot be read: it is above the limit of 512 MiB",
        );
    }
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    desk.write("deep.json", &BARE.replace("\"later\": true", &format!("\"later\": {deep}")));
    desk.refuses("report deep.json", "recursion limit exceeded");
    if cfg!(unix) {
        desk.refuses("report /dev/zero", "it is above the limit of 512 MiB");
    }
}

#[test]
fn an_op_without_a_page_is_an_error_that_says_why() {
    let desk = Desk::new();
    desk.write("run.json", &FORMAT_1.replace("\"groups\": {", "\"groups\": {\"late\":\"own\","));
    assert_eq!(desk.prints("report run.json --op Sum"), desk.prints("report run.json --op sum"));
    desk.refuses("report run.json --op conv3d", "conv3d is a standard op, but no backend");
    desk.refuses("report run.json --op late", "puppet binds late, but it did not run");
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
