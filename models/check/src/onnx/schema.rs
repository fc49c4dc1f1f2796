//! ONNX's definition of each version of each operator.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use opinfo_core::DType;
use serde::Deserialize;

use super::table::{DTypeList, rows_of};
use crate::model::Node;

#[derive(Deserialize)]
struct SchemaTable {
    newest: i64,
    rows: Vec<Schema>,
}

static TABLE: LazyLock<SchemaTable> = LazyLock::new(|| {
    serde_json::from_str(include_str!("schemas.json")).expect("the generator writes this form")
});

/// One version of one operator.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Schema {
    pub operator: String,
    /// The first operator set that has this version.
    since: i64,
    /// The type variable of each input, such as `T`. Inputs that share one must share a dtype.
    inputs: Vec<String>,
    /// The positions of the inputs that cannot be left out.
    required: Vec<usize>,
    repeats: Option<Repeats>,
    /// The type variable of each output.
    outputs: Vec<String>,
    /// The dtypes that each type variable allows. For a sequence, they are those of its tensors.
    types: BTreeMap<String, DTypeList>,
    /// The name of each attribute, and whether it is required.
    attributes: BTreeMap<String, bool>,
}

/// Whether the repeats of a variadic last input must all have the same dtype.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Repeats {
    Same,
    Any,
}

impl Schema {
    /// The last operator set that the table knows.
    pub fn newest_opset() -> i64 {
        TABLE.newest
    }

    /// Every version of an operator, the oldest first.
    pub fn versions(operator: &str) -> &'static [Self] {
        rows_of(&TABLE.rows, operator, |schema| &schema.operator)
    }

    /// The version of an operator that applies under an operator set.
    pub fn of(operator: &str, opset: i64) -> Option<&'static Self> {
        Self::versions(operator).iter().rfind(|schema| schema.since <= opset)
    }

    /// The type variable of the input at a position.
    pub fn type_variable(&self, position: usize) -> Option<&str> {
        let repeated = self.inputs.last().filter(|_| self.repeats.is_some());
        self.inputs.get(position).or(repeated).map(String::as_str)
    }

    /// Whether the inputs at two positions must have the same dtype.
    pub fn must_share_dtype(&self, one: usize, other: usize) -> bool {
        let is_free = self.repeats == Some(Repeats::Any) && one.max(other) + 1 >= self.inputs.len();
        !is_free
            && self.type_variable(one).is_some()
            && self.type_variable(one) == self.type_variable(other)
    }

    /// Describes the first input or output whose dtype the operator does not allow. The text is
    /// written to follow the operator's name.
    pub fn dtype_problem(
        &self,
        inputs: &[Option<DType>],
        outputs: &[Option<DType>],
    ) -> Option<String> {
        let is_forbidden = |variable: Option<&str>, dtype: &DType| {
            variable.is_some_and(|variable| !self.types[variable].0.contains(dtype))
        };
        let input = inputs.iter().enumerate().find_map(|(position, dtype)| {
            let dtype = dtype.filter(|dtype| is_forbidden(self.type_variable(position), dtype))?;
            Some(format!("does not take {dtype} as input {position}"))
        });
        input.or_else(|| {
            outputs.iter().enumerate().find_map(|(position, dtype)| {
                let variable = self.outputs.get(position).or(self.outputs.last());
                let variable = variable.map(String::as_str);
                let dtype = dtype.filter(|dtype| is_forbidden(variable, dtype))?;
                Some(format!("does not give {dtype}"))
            })
        })
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    /// Describes an input or attribute that the node lacks, or must not have. The text is written
    /// to follow the operator's name.
    pub fn form_problem(&self, node: &Node) -> Option<String> {
        let is_absent =
            |&&position: &&usize| node.inputs.get(position).is_none_or(String::is_empty);
        let is_missing = |(name, is_required): &(&String, &bool)| {
            **is_required && node.attribute(name).is_none()
        };
        let is_of_another_version = |name: &&String| {
            let versions = Self::versions(&self.operator);
            !self.has_attribute(name) && versions.iter().any(|other| other.has_attribute(name))
        };
        let mut attributes = node.attributes.iter().map(|attribute| &attribute.name);
        if let Some(name) = attributes.find(is_of_another_version) {
            Some(format!("has no attribute {name:?}"))
        } else if let Some((name, _)) = self.attributes.iter().find(is_missing) {
            Some(format!("needs the attribute {name:?}"))
        } else if let Some(position) = self.required.iter().find(is_absent) {
            Some(format!("needs input {position}"))
        } else {
            let has_too_many = self.repeats.is_none() && node.inputs.len() > self.inputs.len();
            has_too_many.then(|| format!("has no input {}", self.inputs.len()))
        }
    }
}
