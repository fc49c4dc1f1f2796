//! Checks one model, from reading its file to building the report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use opinfo_core::{DType, Pass};
use opinfo_reports::results::Results;
use opinfo_reports::text::short_list;

use crate::cells::{DeviceCells, DeviceError};
use crate::conversion::{Conversion, ConversionError, ConversionOptions};
use crate::model::{self, ModelError};
use crate::report::{Conclusion, ModelOutput, ModelReport};
use crate::walk::Walker;

/// Why a model could not be checked.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// The results do not have the device.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The file is no usable ONNX model.
    #[error("{}: {source}", .path.display())]
    Model {
        /// The model's file.
        path: PathBuf,
        /// What is wrong with the file.
        source: ModelError,
    },
    /// The options do not fit the model.
    #[error(transparent)]
    Conversion(#[from] ConversionError),
}

/// Checks the model at `path` against the results of one device. `device` may be `None` if the
/// results have only one.
pub fn check(
    path: &Path,
    results: &Results,
    device: Option<&str>,
    options: &ConversionOptions,
) -> Result<ModelReport, CheckError> {
    let cells = DeviceCells::new(results, device, Pass::Forward)?;
    let model =
        model::read(path).map_err(|source| CheckError::Model { path: path.to_owned(), source })?;
    let conversion = Conversion::new(&model, options)?;
    let mut walker = Walker::new(&model, &cells, &conversion);
    let outputs = walker.walk_model();
    let notes = notes(options.dtype, &cells, &outputs, &walker.problems.invalid_onnx);
    let (blockers, unknown, warnings) = walker.problems.into_lists(&walker.values, &cells);
    Ok(ModelReport {
        format: 1,
        conclusion: match (blockers.is_empty(), unknown.is_empty()) {
            (false, _) => Conclusion::Blocked,
            (true, false) => Conclusion::Unknown,
            (true, true) => Conclusion::Runs,
        },
        values: "not checked",
        model: path.display().to_string(),
        dtype: options.dtype,
        backend: results.backend.clone(),
        version: results.version.clone(),
        device: cells.device.to_owned(),
        nodes: walker.values.node_count(),
        kept: conversion.kept.iter().map(|&name| name.to_owned()).collect(),
        notes,
        outputs,
        blockers,
        unknown,
        warnings,
    })
}

/// Remarks on the model as a whole, which do not change the conclusion.
fn notes(
    target: Option<DType>,
    cells: &DeviceCells<'_>,
    outputs: &[ModelOutput],
    invalid_onnx: &BTreeSet<String>,
) -> Vec<String> {
    let mut notes = Vec::new();
    for output in outputs {
        if let (Some(dtype), Some(target)) = (output.dtype, target)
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
    notes.extend(cells.narrowing_note());
    notes
}
