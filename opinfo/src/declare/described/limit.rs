//! Limits as a worker describes them.

use serde::{Deserialize, Serialize};

use super::BareAttr;
use crate::declare::{Limit, LimitKind};

/// A [`Limit`]: each kind is named after its constructor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the constructors say what each means")]
pub enum LimitForm {
    OneOf { attr: String, values: Vec<BareAttr> },
    SinglePrecision { attr: String },
    Uniform { attr: String },
    LastAxis { attr: String },
    SingleAxis { attr: String },
    Rank { operand: String, min: usize, max: usize },
    Without { operand: String },
    Always { operand: String },
    Together { operands: [String; 2] },
    SameShapes,
    LongestAxis { length: usize },
    Defines { sample: String },
    NonEmpty { operand: String },
    Outputs { count: usize },
}

impl From<LimitForm> for Limit {
    fn from(form: LimitForm) -> Self {
        match form {
            LimitForm::OneOf { attr, values } => {
                Self::one_of(&attr, values.into_iter().map(|v| v.0))
            }
            LimitForm::SinglePrecision { attr } => Self::single_precision(&attr),
            LimitForm::Uniform { attr } => Self::uniform(&attr),
            LimitForm::LastAxis { attr } => Self::last_axis(&attr),
            LimitForm::SingleAxis { attr } => Self::single_axis(&attr),
            LimitForm::Rank { operand, min, max } => Self::rank(&operand, min..=max),
            LimitForm::Without { operand } => Self::without(&operand),
            LimitForm::Always { operand } => Self::always(&operand),
            LimitForm::Together { operands: [first, second] } => Self::together(&first, &second),
            LimitForm::SameShapes => Self::same_shapes(),
            LimitForm::LongestAxis { length } => Self::longest_axis(length),
            LimitForm::Defines { sample } => Self::defines(&sample),
            LimitForm::NonEmpty { operand } => Self::non_empty(&operand),
            LimitForm::Outputs { count } => Self::outputs(count),
        }
    }
}

impl From<Limit> for LimitForm {
    fn from(limit: Limit) -> Self {
        match limit.0 {
            LimitKind::OneOf(attr, values) => {
                Self::OneOf { attr, values: values.into_iter().map(BareAttr).collect() }
            }
            LimitKind::SinglePrecision(attr) => Self::SinglePrecision { attr },
            LimitKind::Uniform(attr) => Self::Uniform { attr },
            LimitKind::LastAxis(attr) => Self::LastAxis { attr },
            LimitKind::SingleAxis(attr) => Self::SingleAxis { attr },
            LimitKind::Rank(operand, ranks) => {
                Self::Rank { operand, min: *ranks.start(), max: *ranks.end() }
            }
            LimitKind::Without(operand) => Self::Without { operand },
            LimitKind::Always(operand) => Self::Always { operand },
            LimitKind::Together(operands) => Self::Together { operands },
            LimitKind::SameShapes => Self::SameShapes,
            LimitKind::LongestAxis(length) => Self::LongestAxis { length },
            LimitKind::Defines(sample) => Self::Defines { sample },
            LimitKind::NonEmpty(operand) => Self::NonEmpty { operand },
            LimitKind::Outputs(count) => Self::Outputs { count },
        }
    }
}
