//! Builds the result file of a made-up backend.

use serde_json::{Value, json};

use crate::command::{Check, check};
use crate::graph::Graph;

/// The cells of a backend named `toy`, on the device `cpu`.
#[derive(Default, Clone)]
pub struct Backend(Vec<Value>);

impl Backend {
    /// Adds an `ok` cell, with `keys` laid over it. A signature is written like `bf16,other=f32`.
    pub fn cell(mut self, op: &str, signature: &str, keys: Value) -> Self {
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

    /// Adds a cell for each op in each signature. Both lists are separated by spaces.
    pub fn each(self, ops: &str, signatures: &str, keys: &Value) -> Self {
        let cells = ops
            .split(' ')
            .flat_map(|op| signatures.split(' ').map(move |signature| (op, signature)));
        cells.fold(self, |backend, (op, signature)| backend.cell(op, signature, keys.clone()))
    }

    pub fn runs(self, ops: &str, signatures: &str) -> Self {
        self.each(ops, signatures, &json!({}))
    }

    pub fn refuses(self, ops: &str, signatures: &str) -> Self {
        let finding = json!({"status": "refused", "family": "basic", "message": "no such kernel"});
        self.each(
            ops,
            signatures,
            &json!({"status": "refused", "passed": 0, "findings": [finding]}),
        )
    }

    pub fn file(&self) -> Value {
        json!({"format": 1, "backend": "toy", "version": "1.0", "cells": self.0})
    }

    /// The same cells, as results of ONNX Runtime.
    pub fn of_onnx_runtime(&self, version: &str) -> Value {
        json!({"format": 1, "backend": "onnxruntime", "version": version, "cells": self.0})
    }

    /// Checks a model against these cells. `flags` are separated by spaces.
    pub fn check(&self, model: Graph, flags: &str) -> Check {
        check(&model.bytes(), &self.file(), flags)
    }
}
