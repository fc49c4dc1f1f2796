//! `opinfo check-model`, on models and results that the tests write.
//!
//! `models/check/tests` holds it against real results, real models and a real runtime.

mod bad_input;
mod constraints;
mod conversion;
mod graph;
mod limits;
mod mismatches;
mod operator_sets;
mod range;
mod subgraphs;
mod verdicts;

use std::fs;
use std::path::Path;
use std::process::Command;

use graph::Graph;
use serde_json::{Value, json};

/// The results of a backend that the test describes.
#[derive(Default, Clone)]
struct Backend(Vec<Value>);

impl Backend {
    /// Adds a cell that is `ok`, but for these keys. A signature is as in `bf16,other=f32`.
    fn cell(mut self, op: &str, signature: &str, keys: Value) -> Self {
        let mut parts = signature.split(',');
        let dtype = parts.next();
        let with: Value = parts.filter_map(|part| part.split_once('=')).collect();
        let mut cell = json!({
            "device": "cpu", "op": op, "pass": "forward", "dtype": dtype, "with": with,
            "claimed": true, "status": "ok", "samples": 9, "passed": 9, "findings": [],
        });
        cell.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        self.0.push(cell);
        self
    }

    /// Ops and signatures are separated by spaces.
    fn each(self, ops: &str, signatures: &str, keys: &Value) -> Self {
        let cells = ops.split(' ').flat_map(|op| signatures.split(' ').map(move |one| (op, one)));
        cells.fold(self, |backend, (op, signature)| backend.cell(op, signature, keys.clone()))
    }

    fn runs(self, ops: &str, signatures: &str) -> Self {
        self.each(ops, signatures, &json!({}))
    }

    fn refuses(self, ops: &str, signatures: &str) -> Self {
        let finding = json!({"status": "refused", "family": "basic", "message": "no such kernel"});
        self.each(
            ops,
            signatures,
            &json!({"status": "refused", "passed": 0, "findings": [finding]}),
        )
    }

    fn file(&self) -> Value {
        json!({"format": 1, "backend": "toy", "version": "1.0", "cells": self.0})
    }

    /// The same cells, as results of ONNX Runtime.
    fn of_onnx_runtime(&self, version: &str) -> Value {
        json!({"format": 1, "backend": "onnxruntime", "version": version, "cells": self.0})
    }

    /// `flags` are separated by spaces.
    fn check(&self, model: Graph, flags: &str) -> Check {
        check(&model.bytes(), &self.file(), flags)
    }
}

struct Check {
    status: i32,
    /// Standard output, then standard error.
    text: String,
    json: Value,
}

fn check(model: &[u8], results: &Value, flags: &str) -> Check {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("model.onnx"), model).unwrap();
    check_in(dir.path(), results, flags)
}

/// Checks the `model.onnx` of a directory, in both formats.
fn check_in(dir: &Path, results: &Value, flags: &str) -> Check {
    fs::write(dir.join("results.json"), results.to_string()).unwrap();
    let [text, json] = ["text", "json"].map(|format| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_opinfo"));
        command.args([
            "check-model",
            "model.onnx",
            "--against",
            "results.json",
            "--format",
            format,
        ]);
        command.args(flags.split_whitespace()).current_dir(dir).output().unwrap()
    });
    assert_eq!(text.status, json.status);
    Check {
        status: text.status.code().expect("it was not killed"),
        text: String::from_utf8([text.stdout, text.stderr].concat()).unwrap(),
        json: serde_json::from_slice(&json.stdout).unwrap_or_default(),
    }
}

impl Check {
    #[track_caller]
    fn is(&self, verdict: &str) -> &Self {
        let status = ["runs", "blocked", "error", "unknown"].iter().position(|&one| one == verdict);
        assert_eq!(usize::try_from(self.status).ok(), status, "{}", self.text);
        assert_eq!(self.json["verdict"].as_str().unwrap_or("error"), verdict);
        self
    }

    #[track_caller]
    fn says(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "{text:?} is not in:\n{}", self.text);
        self
    }

    /// The lines that start a blocking cause.
    fn causes(&self) -> Vec<&str> {
        self.text.lines().filter_map(|line| line.strip_prefix("blocked: ")).collect()
    }
}
