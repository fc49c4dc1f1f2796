//! What can keep the samples of an op from being made.
#![expect(missing_docs, reason = "the message of each variant says what it and its fields mean")]

use super::Sample;
use crate::call::{Family, Signature};
use crate::declare::{Constraint, LimitError};
use crate::names::UnknownName;
use crate::op::{Case, InterfaceError};
use crate::reference::EvalError;

/// A mistake in the cases or the limits of an op. Messages follow the op's name.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum CaseError {
    #[error("its sample generator failed: {0}")]
    GeneratorFailed(EvalError),
    #[error("{name:?} cannot name a sample or an operand: use letters, digits and -_.+")]
    BadName { name: String },
    #[error("it has two {family} samples named {name:?}")]
    DuplicateName { family: Family, name: String },
    #[error(
        "its sample {name:?} has {elements} elements in its operands or in its outputs, and the \
         limit is {}",
        Case::MAX_ELEMENTS
    )]
    TooLarge { name: String, elements: usize },
    #[error("its {family} sample {name:?} is not a valid call: {reason}")]
    NotValid { family: Family, name: String, reason: String },
    #[error("its invalid sample {name:?} is a valid call")]
    NotInvalid { name: String },
    #[error("its sample {name:?}: {unknown}")]
    UnknownInCase { name: String, unknown: Box<UnknownName> },
    /// A role names an operand that no case has.
    #[error(transparent)]
    UnknownInRole(UnknownName),
    #[error("it has no basic sample: add one with `.samples(...)`")]
    NoBasicSample,
    /// No `basic` case of an in-place kernel has a result of its operand's shape.
    #[error("it cannot run in place: in no basic sample has the result the shape of the operand")]
    NotInPlace,
    #[error("it has no basic sample that fits its limits")]
    NoBasicSampleWithinLimits,
    #[error(transparent)]
    Interface(#[from] InterfaceError),
    #[error(transparent)]
    Limit(#[from] LimitError),
}

/// A constraint that makes no sense for its op.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ConstraintError {
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("the constraint that {constraint} {reason}")]
    Contradiction { constraint: Box<Constraint>, reason: &'static str },
    #[error("{operand} has no axis {axis}")]
    NoSuchAxis { operand: String, axis: i64 },
    #[error("no basic sample can be made in which {}", all_of(constraints))]
    NoBasicSample { constraints: Vec<Constraint> },
}

fn all_of(constraints: &[Constraint]) -> String {
    Vec::from_iter(constraints.iter().map(Constraint::to_string)).join(" and ")
}

/// An op's reference panicked on a sample.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("its reference failed on sample {signature}/{family}/{name}: {cause}")]
pub struct ReferenceBug {
    signature: Signature,
    family: Family,
    name: String,
    cause: EvalError,
}

impl ReferenceBug {
    pub(crate) fn new(signature: &Signature, sample: &Sample, cause: EvalError) -> Self {
        let (family, name) = (sample.family(), sample.name().to_owned());
        Self { signature: signature.clone(), family, name, cause }
    }
}
