//! Tests which result files the commands accept, and where they look for them.

use crate::format_1::FORMAT_1;
use crate::runs::toy;
use crate::sandbox::{Sandbox, Shows};

/// A result file with only the required keys, and one that opinfo does not know.
const MINIMAL: &str = r#"{ "format": 1, "backend": "bare", "version": "0.1", "cells": [
    { "device": "cpu", "op": "linear", "pass": "forward", "dtype": "f32", "with": {"weight": "bf16"},
      "claimed": false, "status": "wrong", "samples": 14, "passed": 0, "later": true,
      "findings": [ {"status": "wrong", "family": "basic", "message": "garbage"} ] } ] }"#;

fn report(contents: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let mut line = "report --format markdown".to_owned();
    for (number, content) in contents.iter().enumerate() {
        sandbox.write(&format!("{number}.json"), content);
        line += &format!(" {number}.json");
    }
    sandbox.prints(&line)
}

#[test]
fn each_file_gets_its_own_matrix() {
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
    report(&[FORMAT_1, MINIMAL]).shows(&parts);
}

#[test]
fn a_byte_order_mark_and_crlf_are_accepted() {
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
        (&MINIMAL.replace("\"format\": 1", "\"format\": 2"), "has format 2"),
    ];
    let sandbox = Sandbox::with_runs(&[&toy()]);
    for (content, problem) in cases {
        sandbox.write("bad.json", content);
        for line in ["report toy.json", "report --out out toy.json", "diff toy.json", "query f32"] {
            sandbox.fails_with(&format!("{line} bad.json"), &format!("error: bad.json: {problem}"));
        }
    }
    assert!(!sandbox.path("out").exists());
    sandbox.fails_with("report none.json", "none.json: cannot be read");
}

#[test]
fn a_file_past_the_limits_is_refused() {
    let sandbox = Sandbox::new();
    let large = std::fs::File::create(sandbox.path("large.json")).unwrap();
    large.set_len((512 << 20) + 1).unwrap();
    for line in ["report", "query f32", "diff large.json", "merge", "check-model m.onnx --against"]
    {
        sandbox.fails_with(
            &format!("{line} large.json"),
            "large.json: cannot be read: it is above the limit of 512 MiB",
        );
    }
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    sandbox.write("deep.json", &MINIMAL.replace("\"later\": true", &format!("\"later\": {deep}")));
    sandbox.fails_with("report deep.json", "recursion limit exceeded");
    if cfg!(unix) {
        sandbox.fails_with("report /dev/zero", "it is above the limit of 512 MiB");
    }
}

#[test]
fn an_op_without_a_page_is_an_error_that_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("run.json", &FORMAT_1.replace("\"groups\": {", "\"groups\": {\"late\":\"own\","));
    assert_eq!(
        sandbox.prints("report run.json --op Sum"),
        sandbox.prints("report run.json --op sum")
    );
    sandbox.fails_with("report run.json --op conv3d", "conv3d is a standard op, but no backend");
    sandbox.fails_with("report run.json --op late", "puppet binds late, but it did not run");
}

#[test]
fn without_a_path_the_latest_results_in_target_are_read() {
    let sandbox = Sandbox::new();
    sandbox.write("target/opinfo/index.html", "");
    sandbox.fails_with("report", "holds no result file");
    sandbox.write("target/opinfo/bare.json", MINIMAL);
    sandbox.write("target/opinfo/bare.whole.json", &MINIMAL.replace("0.1", "0.0"));
    sandbox.prints("report").shows(&["bare 0.1"]).omits(&["bare 0.0"]);
}
