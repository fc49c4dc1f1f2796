//! The mistakes that keep a suite from being described, or a description from becoming a suite.

use opinfo_core::samples::CaseError;
use opinfo_core::{DeclarationError, EvalError, UnknownName};

use crate::suite::RuleError;

/// Why a Rust worker cannot describe one of its ops. `location` is the op's `file:line`.
#[derive(Debug, thiserror::Error)]
pub enum InvalidOp {
    #[error("{location}: {op}: {error}")]
    Declaration { location: String, op: String, error: DeclarationError },
    #[error("{location}: {op}: its sample generator panicked: {error}")]
    SampleGenerator { location: String, op: String, error: EvalError },
    #[error("{location}: {op}: {error}")]
    Cases { location: String, op: String, error: Box<CaseError> },
}

/// Why a description, though it is valid JSON of the right form, does not make a suite.
#[derive(Debug, thiserror::Error)]
pub enum DescriptionError {
    #[error("it lists no op")]
    NoOps,
    #[error("{}{error}", .location.as_ref().map_or(String::new(), |at| format!("{at}: ")))]
    Convention { location: Option<String>, error: RuleError },
    #[error("{location}: {name}: {error}")]
    Unreadable { location: String, name: String, error: serde_json::Error },
    #[error("device {device}: {seconds} is not a number of seconds")]
    TimeLimit { device: String, seconds: f64 },
    #[error("{location}: {error} An op of your own needs a `kind`")]
    UnknownOp { location: String, error: UnknownName },
    #[error("{location}: the constraint on {operand:?} lacks the key `axis`")]
    ConstraintWithoutAxis { location: String, operand: String },
    #[error(transparent)]
    UnknownProfile(UnknownName),
}
