//! How a reference or a shape rule rejects a sample.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::call::{Inexpressible, Misuse};

/// Why a reference or a sample generator gave no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EvalError {
    /// The op is not defined for the sample, for this reason.
    #[error("{0}")]
    Invalid(String),
    /// The code panicked with this message, which is a bug in it.
    #[error("{0}")]
    Panicked(String),
}

/// Rejects the sample.
///
/// It unwinds, without the panic hook, so that references read as formulas and need no error
/// handling.
pub(crate) fn reject(reason: &str) -> ! {
    resume_unwind(Box::new(EvalError::Invalid(reason.to_owned())))
}

/// Rejects the sample unless `condition` holds.
#[inline]
pub(crate) fn require(condition: bool, otherwise: &str) {
    if !condition {
        reject(otherwise);
    }
}

/// Runs a reference, a shape rule or a sample generator.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, EvalError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| error_of(&*payload))
}

fn error_of(payload: &(dyn std::any::Any + Send)) -> EvalError {
    if payload.is::<Inexpressible>() {
        return EvalError::Invalid("f64 does not hold a scalar".to_owned());
    }
    let misuse = payload.downcast_ref::<Misuse>().map(|misuse| misuse.0.as_str());
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let text = misuse.or(owned).or(payload.downcast_ref::<&str>().copied());
    let bug = || EvalError::Panicked(text.unwrap_or("a panic without a message").to_owned());
    payload.downcast_ref::<EvalError>().cloned().unwrap_or_else(bug)
}
