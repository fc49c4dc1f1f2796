//! What the Python package has seen in one process. Most of it passes into the JSON report as it is.

use opinfo_core::{DType, Pass};
use serde::{Deserialize, Serialize};

/// The findings of one process.
#[derive(Debug, Deserialize)]
pub struct Recording {
    pub(super) torch: String,
    pub(super) counts: Counts,
    pub(super) findings: Vec<Finding>,
    pub(super) warnings: Vec<Finding>,
    pub(super) unjudged: Vec<Unjudged>,
    pub(super) modules: Vec<ModuleRange>,
    pub(super) notes: Vec<String>,
    pub(super) errors: Vec<String>,
    /// The places that recorded calls refer to by index, and whether each was differentiated.
    pub(super) sites: Vec<(Place, bool)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Counts {
    pub calls: usize,
    pub distinct: usize,
    pub judged: usize,
}

/// Where a program calls an op. A backward op has the module and the line of its forward op.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Place {
    pub op: String,
    /// The path within the model, which is empty for the model itself.
    pub module: Option<String>,
    pub class: Option<String>,
    pub file: String,
    pub line: u32,
    /// The text of that line.
    pub code: String,
    pub pass: Pass,
}

/// One cause, with every place at which it shows, the first one first.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Finding {
    #[serde(flatten)]
    pub cause: Cause,
    pub places: Vec<Place>,
    #[serde(skip_deserializing)]
    pub fix: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub(super) enum Cause {
    Stray(Stray),
    Refused(Refusal),
    Overflow(RangeLoss),
    Nan(RangeLoss),
    Underflow(RangeLoss),
    Wrong(FailedCall),
    Imprecise(FailedCall),
}

/// Tensors that have the dtype `found` where `expected` is due.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stray {
    pub found: DType,
    pub expected: DType,
    /// PyTorch's error. There is none if it only promoted the other operands.
    pub message: Option<String>,
    /// Where the module that made the tensors returns them.
    pub returned_at: Option<Place>,
    pub sources: Vec<Source>,
}

/// What gave a stray tensor its dtype.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Source {
    pub kind: SourceKind,
    /// That of a parameter, a buffer or an attribute.
    pub name: Option<String>,
    /// Where any other source was made, or first seen.
    pub place: Option<Place>,
    /// The steps from the stray tensor back to the source.
    pub path: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SourceKind {
    Parameter,
    Buffer,
    Attribute,
    Input,
    Cast,
    New,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Step {
    #[serde(flatten)]
    pub place: Place,
    /// The narrower dtype of another operand, which this step promoted.
    pub promotes: Option<DType>,
}

/// An op that the device lacks in a dtype.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Refusal {
    pub dtype: DType,
    pub device: String,
    pub message: String,
}

/// Values that a dtype cannot hold, and whose loss changes later results.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct RangeLoss {
    pub dtype: DType,
    /// The size of the largest value that the first place lost.
    pub value: f64,
    /// The largest such size at any place.
    pub largest: f64,
    /// The greatest or the least number of the dtype.
    pub limit: f64,
    /// Where the first loss changes a result.
    pub shows_at: Place,
    /// The paths of the modules to keep in the dtype `wider`.
    pub keep: Vec<String>,
    pub wider: DType,
}

/// A call whose result is outside its bound.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FailedCall {
    pub dtype: DType,
    pub device: String,
    /// The standard op that it was judged as. Without one, its bound was measured.
    pub standard: Option<String>,
    /// Its operands in words.
    pub operands: Vec<String>,
    pub message: String,
    /// The file that it was saved to.
    pub saved: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Unjudged {
    pub reason: String,
    pub places: Vec<Place>,
}

/// The largest value that a module's own ops computed in one dtype and pass.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ModuleRange {
    pub model: String,
    pub module: String,
    pub class: String,
    pub pass: Pass,
    pub dtype: DType,
    pub largest: f64,
    pub limit: f64,
}
