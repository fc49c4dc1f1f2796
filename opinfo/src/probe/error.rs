//! What can keep an op from being probed.
#![expect(missing_docs, reason = "the message of each variant says what it and its fields mean")]

use super::RunnerError;
use crate::call::Signature;
use crate::judge::VacuousTolerance;
use crate::names::UnknownName;
use crate::samples::{CaseError, ConstraintError, ReferenceBug};

/// Why a cell could not be measured. None of these is a defect of the library under test.
#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error(transparent)]
    Reference(#[from] ReferenceBug),
    #[error(transparent)]
    Tolerance(#[from] VacuousTolerance),
    #[error(transparent)]
    Setup(#[from] SetupError),
}

/// A declaration does not fit its op.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{}{problem}", location.as_ref().map_or(String::new(), |location| format!("{location}: ")))]
pub struct SetupError {
    /// The `file:line` of the constraint or the workaround at fault. Cases and limits have none.
    pub location: Option<String>,
    /// What is wrong.
    pub problem: Box<SetupProblem>,
}

impl SetupError {
    pub(super) fn at(location: &str, problem: impl Into<SetupProblem>) -> Self {
        Self { location: Some(location.to_owned()), problem: Box::new(problem.into()) }
    }
}

impl From<CaseError> for SetupError {
    fn from(error: CaseError) -> Self {
        Self { location: None, problem: Box::new(error.into()) }
    }
}

/// The part of a declaration that is wrong, and how.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SetupProblem {
    #[error(transparent)]
    Cases(#[from] CaseError),
    #[error(transparent)]
    Constraint(#[from] ConstraintError),
    #[error("workaround {name:?} {mistake}")]
    Workaround { name: String, mistake: WorkaroundMistake },
    /// A workaround casts a role that the op does not have.
    #[error(transparent)]
    UnknownRole(UnknownName),
    #[error(
        "workaround {name:?} covers {signature}, as {other:?} at {other_location} does; keep one"
    )]
    OverlappingWorkarounds {
        name: String,
        signature: Signature,
        other: String,
        other_location: String,
    },
    /// Each step is the name of a workaround, and the signature that it casts to.
    #[error("workarounds go in a cycle: {from}{}", arrows(steps))]
    WorkaroundCycle { from: Signature, steps: Vec<(String, Signature)> },
}

fn arrows(steps: &[(String, Signature)]) -> String {
    steps.iter().map(|(name, next)| format!(" -> {next} (by {name:?})")).collect()
}

/// What is wrong with one workaround. Messages follow the workaround's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum WorkaroundMistake {
    #[error("needs a name of letters, digits, - and _")]
    BadName,
    #[error("has no reason")]
    NoReason,
    #[error("covers no dtype")]
    NoDType,
    #[error("is a switch, which casts no roles")]
    SwitchWithRoles,
    #[error("casts no role")]
    NoRole,
    #[error("names targets, which only `cast` has")]
    TargetsWithoutCast,
    #[error("casts the indices to a dtype that is no integer")]
    FloatIndices,
}
