//! What a reference is given and returns, and how it rejects a sample.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::array::Array;
use super::marks::Marks;
use super::packed::Num;
use super::real::Real;
use crate::backend::conventions::Conventions;
use crate::call::{Misuse, Operands};
use crate::tensor::DType;

/// The operands and attributes of a sample, and the backend's conventions.
pub(crate) struct Inputs {
    pub operands: Operands<Array>,
    pub conventions: Conventions,
    /// Whether the op computes in integers, so that scalars are integers too.
    pub integral: bool,
}

impl Inputs {
    /// A float attribute.
    pub fn scalar(&self, name: &str) -> Num {
        let value = self.float(name);
        if self.integral { value.into() } else { Num::of(Real::constant(value)) }
    }
}

impl Deref for Inputs {
    type Target = Operands<Array>;

    fn deref(&self) -> &Self::Target {
        &self.operands
    }
}

/// One output of a reference.
#[derive(Debug, Clone)]
pub(crate) struct Answer {
    /// The right values; for indices, one right choice among ties.
    pub array: Array,
    pub positions: Option<Positions>,
    /// The output's dtype, where the reference and not the op's kind decides it.
    pub dtype: Option<DType>,
}

/// The outputs of one run of a reference, which a cache may hold too.
pub(crate) type SharedAnswers = Arc<Vec<Answer>>;

pub(crate) fn any_marked(answers: &[Answer], marks: Marks) -> bool {
    answers
        .iter()
        .flat_map(|answer| answer.array.values())
        .any(|value| value.marks().intersects(marks))
}

/// Marks an output as indices into an operand. Where values tie, any index that points at an equal
/// value is right.
#[derive(Debug, Clone)]
pub(crate) struct Positions {
    /// What the indices point into, along `axis`.
    pub source: Array,
    pub axis: usize,
    /// Whether the indices of a row must all differ, as those of a sort do. If not, they are those
    /// of a scan such as `cummax`, and none may point past its own position.
    pub distinct: bool,
}

/// What a reference may return.
pub(crate) trait Answers {
    fn into_vec(self) -> Vec<Answer>;
}

impl Answers for Array {
    fn into_vec(self) -> Vec<Answer> {
        vec![Answer { array: self, positions: None, dtype: None }]
    }
}

impl Answers for Answer {
    fn into_vec(self) -> Vec<Answer> {
        vec![self]
    }
}

impl Answers for (Array, Answer) {
    fn into_vec(self) -> Vec<Answer> {
        self.0.into_vec().into_iter().chain([self.1]).collect()
    }
}

/// Why a reference or a sample generator gave no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EvalError {
    /// The op is not defined for the sample, for this reason.
    #[error("{0}")]
    Invalid(&'static str),
    /// The code panicked with this message, which is a bug in it.
    #[error("{0}")]
    Panicked(String),
}

/// Rejects the sample unless `condition` holds.
///
/// It unwinds, without the panic hook, so that references read as formulas and need no error
/// handling.
#[inline]
pub(crate) fn require(condition: bool, otherwise: &'static str) {
    if !condition {
        resume_unwind(Box::new(EvalError::Invalid(otherwise)));
    }
}

/// Runs a reference or a sample generator.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, EvalError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let misuse = payload.downcast_ref::<Misuse>().map(|misuse| misuse.0.as_str());
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = misuse.or(owned).or(payload.downcast_ref::<&str>().copied());
        let bug = || EvalError::Panicked(text.unwrap_or("a panic without a message").to_owned());
        payload.downcast_ref::<EvalError>().cloned().unwrap_or_else(bug)
    })
}
