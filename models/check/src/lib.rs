//! Says whether an ONNX model would run on a backend, from the results of that backend's run.
//!
//! This is `opinfo check-model`. It reads the graph without its weights, carries dtypes through it
//! by the measured cells, and names every cause that blocks it.
//!
//! This crate is a part of `opinfo`, and has no stable API.

mod assess;
mod attributes;
mod constraints;
mod conversion;
mod findings;
mod flow;
mod limits;
mod measured;
mod model;
mod onnx;
mod reading;
mod report;
mod shapes;
mod text;
mod trace;
mod value;

use std::collections::BTreeSet;
use std::path::Path;

use opinfo_core::DType;
use opinfo_reports::Results;
use opinfo_reports::text::{list, short_list};

use conversion::Conversion;
use flow::Flow;
use measured::Measured;
use model::Model;
pub use report::{Report, Verdict};

/// How the model is converted, and where it is to run.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// What float inputs and weights become; `None` leaves the model as it is.
    pub dtype: Option<DType>,
    /// It may be left out if the results have only one.
    pub device: Option<String>,
    /// Patterns of the inputs and weights that keep their dtype.
    pub keep: Vec<String>,
    /// Patterns of the operators and nodes that compute in f32, between casts.
    pub keep_ops: Vec<String>,
    /// Whether every float constant and cast becomes `dtype` too. In f16 most do without it.
    pub convert_constants: bool,
}

/// Checks the model in a file. An error names what is wrong with it, the results or the options.
pub fn check(path: &Path, results: &Results, options: &Options) -> Result<Report, String> {
    let measured = Measured::of(results, options.device.as_deref())?;
    let model = Model::read(path)?;
    let conversion = Conversion::of(&model, options)?;
    let mut flow = Flow::new(&model, &measured, &conversion);
    let outputs = flow.through();
    let notes = notes(&conversion, &measured, &outputs, &flow.findings.invalid_onnx);
    let (blockers, unknown, warnings) = flow.findings.into_lists(&flow.values, &measured);
    Ok(Report {
        format: 1,
        verdict: match (blockers.is_empty(), unknown.is_empty()) {
            (false, _) => Verdict::Blocked,
            (true, false) => Verdict::Unknown,
            (true, true) => Verdict::Runs,
        },
        values: "not checked",
        model: path.display().to_string(),
        dtype: options.dtype,
        backend: results.backend.clone(),
        version: results.version.clone(),
        device: measured.device.to_owned(),
        nodes: flow.values.node_count(),
        kept: conversion.kept.iter().map(|&name| name.to_owned()).collect(),
        notes,
        outputs,
        blockers,
        unknown,
        warnings,
    })
}

fn notes(
    conversion: &Conversion<'_>,
    measured: &Measured<'_>,
    outputs: &[report::Output],
    invalid_onnx: &BTreeSet<String>,
) -> Vec<String> {
    let mut notes = Vec::new();
    for output in outputs {
        if let (Some(dtype), Some(target)) = (output.dtype, conversion.target())
            && dtype.is_float()
            && dtype != target
        {
            notes.push(format!("the output {:?} is {dtype}, not {target}", output.name));
        }
    }
    if !invalid_onnx.is_empty() {
        let reasons = short_list(invalid_onnx.iter().map(|reason| format!("({reason})")), 3);
        notes.push(format!("as an ONNX file the model would not be valid: {reasons}"));
    }
    let limited = measured.results.limited.get(measured.device);
    let limits = list(measured.results.narrowed.iter().chain(limited));
    if !limits.is_empty() {
        notes.push(format!("the results are limited ({limits}), so defects may be missing"));
    }
    notes
}
