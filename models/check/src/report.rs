//! What a check found. It is also the JSON output.

use opinfo_core::{DType, Family, Signature, Status};
use serde::Serialize;

/// Whether a model runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every node was measured to be right on ordinary input. The model's values were not checked.
    Runs,
    /// Something keeps it from running, or from giving right answers.
    Blocked,
    /// Nothing is known to block it, but some nodes could not be checked.
    Unknown,
}

/// What a check found. It displays as text.
#[derive(Debug, Serialize)]
pub struct Report {
    pub(crate) format: u32,
    /// Whether the model runs.
    pub verdict: Verdict,
    /// That the model's values are no part of the verdict: nothing is computed.
    pub(crate) values: &'static str,
    pub(crate) model: String,
    pub(crate) dtype: Option<DType>,
    pub(crate) backend: String,
    pub(crate) version: String,
    pub(crate) device: String,
    pub(crate) nodes: usize,
    pub(crate) kept: Vec<String>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) blockers: Vec<Blocker>,
    pub(crate) unknown: Vec<Unknown>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) notes: Vec<String>,
}

impl Report {
    /// The report for other programs.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only strings as keys") + "\n"
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Output {
    pub name: String,
    pub dtype: Option<DType>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct NodeName {
    pub name: String,
    pub operator: String,
    /// The subgraphs that it lies in, from the outermost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub(crate) enum Blocker {
    Refused(Refusal),
    Wrong(Refusal),
    Rejected(Rejection),
    Mismatch(Mismatch),
    Constraint(Breach),
}

/// The nodes that need one cell, which does not run or is wrong on ordinary input.
#[derive(Debug, Serialize)]
pub(crate) struct Refusal {
    pub op: String,
    #[serde(flatten)]
    pub signature: Signature,
    pub status: Status,
    pub message: String,
    pub nodes: Vec<NodeName>,
    pub fix: Option<Fix>,
}

/// The nodes that ONNX Runtime does not load, for one reason.
#[derive(Debug, Serialize)]
pub(crate) struct Rejection {
    pub reason: String,
    pub nodes: Vec<NodeName>,
    pub fix: Option<Fix>,
}

/// The tensors of one stray dtype that come from one kind of source.
#[derive(Debug, Serialize)]
pub(crate) struct Mismatch {
    pub found: DType,
    pub expected: DType,
    pub origin: SourceKind,
    pub strays: Vec<Stray>,
    pub fix: Fix,
}

#[derive(Debug, Serialize)]
pub(crate) struct Stray {
    pub tensor: String,
    /// The nodes that cannot take it.
    pub nodes: Vec<NodeName>,
    /// At the first of them, an operand with the expected dtype.
    pub beside: Option<String>,
    /// The nearest first.
    pub sources: Vec<Source>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Source {
    pub kind: SourceKind,
    pub name: String,
    pub kept: bool,
    /// The nodes from the stray tensor back to here.
    pub path: Vec<Step>,
    /// How many nodes are left out of the middle of a long path.
    pub omitted: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub node: NodeName,
    /// The dtype of another operand, which the backend promoted here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promotes: Option<DType>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SourceKind {
    Weight,
    Input,
    Cast,
    Constant,
    /// One whose result has a dtype that none of its operands has.
    Node,
}

/// The nodes that break one constraint of one op.
#[derive(Debug, Serialize)]
pub(crate) struct Breach {
    pub op: String,
    pub constraint: String,
    pub places: Vec<Breaker>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Breaker {
    pub node: NodeName,
    /// `weight`, `tensor` or `attribute`.
    pub kind: &'static str,
    pub name: String,
    pub value: i64,
    pub fix: Fix,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Fix {
    /// Compute these nodes in another dtype, and cast their results back.
    Keep { dtype: DType, loss: Option<String> },
    /// Cast the indices or the mask of these nodes.
    CastRole { role: String, to: DType },
    /// Cast by way of another dtype.
    CastThrough { dtype: DType, loss: Option<String> },
    /// Cast these tensors. `runs` says whether the backend has that cast, if it was measured.
    Cast { tensors: Vec<String>, to: DType, runs: Option<bool> },
    /// Give the length, rank or attribute one of these values.
    Change { nearest: Vec<i64> },
    /// Convert the model to another operator set.
    OperatorSet { version: i64 },
}

#[derive(Debug, Serialize)]
pub(crate) struct Unknown {
    pub reason: String,
    pub nodes: Vec<NodeName>,
}

/// The nodes that need one cell, which runs but has defects; or the places of one constant.
#[derive(Debug, Serialize)]
pub(crate) struct Warning {
    pub op: String,
    #[serde(flatten)]
    pub signature: Signature,
    /// The value of a constant that the dtype does not hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant: Option<f64>,
    pub nodes: Vec<NodeName>,
    pub defects: Vec<Defect>,
    /// What else is to be said of the cell.
    pub remarks: Vec<String>,
    pub fix: Option<Fix>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Defect {
    pub status: Status,
    pub family: Family,
    /// The inputs that show it, in words.
    pub inputs: &'static str,
    /// What narrows them down, such as a length.
    pub evidence: Vec<String>,
    /// The reason of the backend's known entry, or else the likely cause.
    pub reason: String,
    pub smallest: Option<String>,
    pub message: String,
}
