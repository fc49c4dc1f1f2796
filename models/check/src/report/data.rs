//! What a check found. These types serialize to the JSON of docs/reference/check-model.md.

use opinfo_core::{DType, Family, Signature, Status};
use serde::Serialize;

/// Whether a model runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// Every node was measured to be right on ordinary input. The model's values were not checked.
    Runs,
    /// Something keeps the model from running, or from giving right answers.
    Blocked,
    /// Nothing is known to block the model, but some nodes could not be checked.
    Unknown,
}

/// What a check found. `Display` gives the text for people.
#[derive(Debug, Serialize)]
pub struct ModelReport {
    pub(crate) format: u32,
    /// Whether the model runs.
    #[serde(rename = "verdict")]
    pub conclusion: Conclusion,
    /// Always "not checked", to remind readers that the model was never run.
    pub(crate) values: &'static str,
    pub(crate) model: String,
    pub(crate) dtype: Option<DType>,
    pub(crate) backend: String,
    pub(crate) version: String,
    pub(crate) device: String,
    /// How many nodes were checked, those of subgraphs included.
    pub(crate) nodes: usize,
    /// The inputs and weights that `--keep` matched.
    pub(crate) kept: Vec<String>,
    pub(crate) outputs: Vec<ModelOutput>,
    pub(crate) blockers: Vec<Blocker>,
    pub(crate) unknown: Vec<Unknown>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) notes: Vec<String>,
}

impl ModelReport {
    /// The report as JSON, for other programs.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only strings as keys") + "\n"
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct ModelOutput {
    pub name: String,
    pub dtype: Option<DType>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct NodeName {
    pub name: String,
    pub operator: String,
    /// The subgraphs that contain the node, the outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub within: Vec<String>,
}

/// One cause that keeps the model from running, or from giving right answers.
#[derive(Debug, Serialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub(crate) enum Blocker {
    /// The cell refuses ordinary input, or panics, crashes or hangs on it.
    Refused(FailingCell),
    /// The cell gives wrong answers on ordinary input.
    Wrong(FailingCell),
    Rejected(Rejection),
    Mismatch(Mismatch),
    Constraint(BrokenConstraint),
}

/// A cell that gives no right answer on ordinary input, with the nodes that need it.
#[derive(Debug, Serialize)]
pub(crate) struct FailingCell {
    pub op: String,
    #[serde(flatten)]
    pub signature: Signature,
    pub status: Status,
    pub message: String,
    pub nodes: Vec<NodeName>,
    pub fix: Option<Fix>,
}

/// A reason why ONNX Runtime would not load the model, with the nodes that it applies to.
#[derive(Debug, Serialize)]
pub(crate) struct Rejection {
    pub reason: String,
    pub nodes: Vec<NodeName>,
    pub fix: Option<Fix>,
}

/// Tensors that have the dtype `found` where `expected` is needed, and that got it from the same
/// kind of source.
#[derive(Debug, Serialize)]
pub(crate) struct Mismatch {
    pub found: DType,
    pub expected: DType,
    pub origin: SourceKind,
    pub strays: Vec<StrayTensor>,
    pub fix: Fix,
}

/// A tensor is *stray* if a node needs it in another dtype, such as that of the node's other
/// operands.
#[derive(Debug, Serialize)]
pub(crate) struct StrayTensor {
    pub tensor: String,
    /// The nodes that cannot take the tensor.
    pub nodes: Vec<NodeName>,
    /// Another operand of the first of those nodes, which has the expected dtype.
    pub beside: Option<String>,
    /// Where the tensor got its dtype, the nearest source first.
    pub sources: Vec<Source>,
}

/// A weight, input or node that gave a stray tensor its dtype.
#[derive(Debug, Serialize)]
pub(crate) struct Source {
    pub kind: SourceKind,
    pub name: String,
    /// Whether the conversion left this weight or input as it was.
    pub kept: bool,
    /// The nodes from the stray tensor back to this source.
    pub path: Vec<PathStep>,
    /// How many nodes are left out of the middle of a long path.
    pub omitted: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct PathStep {
    #[serde(flatten)]
    pub node: NodeName,
    /// The intended dtype, if the backend promoted an operand of that dtype at this node.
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
    /// A node whose result has a dtype that none of its operands has.
    Node,
}

/// A constraint of an op, with the places in the model that break it.
#[derive(Debug, Serialize)]
pub(crate) struct BrokenConstraint {
    pub op: String,
    pub constraint: String,
    pub places: Vec<ConstraintPlace>,
}

#[derive(Debug, Serialize)]
pub(crate) struct ConstraintPlace {
    pub node: NodeName,
    pub kind: PlaceKind,
    /// The name of the weight, tensor or attribute.
    pub name: String,
    /// The length, rank or attribute value that breaks the constraint.
    pub value: i64,
    pub fix: Fix,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PlaceKind {
    Weight,
    Tensor,
    Attribute,
}

/// A change to the model that removes a problem. `loss` says what precision the change gives up.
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

/// A reason why some nodes could not be checked.
#[derive(Debug, Serialize)]
pub(crate) struct Unknown {
    pub reason: String,
    pub nodes: Vec<NodeName>,
}

/// A cell that runs but has defects or needs a workaround, or a constant that its dtype cannot
/// hold.
#[derive(Debug, Serialize)]
pub(crate) struct Warning {
    pub op: String,
    #[serde(flatten)]
    pub signature: Signature,
    /// The constant's value, if the warning is about a constant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constant: Option<f64>,
    pub nodes: Vec<NodeName>,
    pub defects: Vec<Defect>,
    /// Further sentences, such as that the cell needs a workaround.
    pub remarks: Vec<String>,
    pub fix: Option<Fix>,
}

/// A finding of a cell that a valid model could run into.
#[derive(Debug, Serialize)]
pub(crate) struct Defect {
    pub status: Status,
    pub family: Family,
    /// The inputs that show the defect, in words.
    pub inputs: &'static str,
    /// Facts that narrow those inputs down, such as "only above length 257".
    pub evidence: Vec<String>,
    /// The reason that the backend's claims file gives, or else the likely cause.
    pub reason: String,
    /// The smallest failing input that the run found.
    pub smallest: Option<String>,
    pub message: String,
}
