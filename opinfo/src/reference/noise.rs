//! What a worker is told of the roundings that it is to act out in a reference.

use serde::{Deserialize, Serialize};

use super::model::Model;
use super::remote::format_name;
use crate::tensor::FloatFormat;

/// One round of measuring a reference. docs/internals/measured.md describes the rounds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    /// Round 0 has no noise, and gives the answer.
    round: u32,
    #[serde(with = "format_name")]
    steps: &'static FloatFormat,
    #[serde(with = "format_name")]
    sums: &'static FloatFormat,
    tf32: bool,
    function_error: f64,
    /// The operands whose dtype is wider than that of the steps.
    wide: Vec<String>,
}

impl Noise {
    pub(crate) fn new(round: u32, model: &Model, wide: Vec<String>) -> Self {
        let Model { steps, sums, tf32, function_error, .. } = *model;
        Self { round, steps, sums, tf32, function_error, wide }
    }
}
