//! Keeps recent answers, so that the reference does not run twice on the same operands.
//!
//! Making a sample of integers runs the reference, and the sample is judged soon afterwards. The
//! layouts of one case all have the same operands.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::call::Call;
use crate::reference::{EvalError, SharedAnswers};
use crate::tensor::DType;

/// The most elements that the kept calls hold before a new one is added. It is more than the
/// probe's queue holds, so that no waiting sample loses its answers.
const MAX_ELEMENTS: usize = 1 << 15;
const MAX_CALLS: usize = 128;

#[derive(Default)]
pub(super) struct RecentAnswers(RefCell<VecDeque<Answered>>);

struct Answered {
    call: Call,
    dtype: DType,
    answers: SharedAnswers,
    elements: usize,
}

impl RecentAnswers {
    /// The answers to a call that computes in `dtype`. `compute` is run unless they are kept.
    pub fn of(
        &self,
        call: Call,
        dtype: DType,
        compute: impl FnOnce(&Call) -> Result<SharedAnswers, EvalError>,
    ) -> Result<SharedAnswers, EvalError> {
        let mut kept = self.0.borrow_mut();
        // The operands come first, since they are what differs.
        let is_same = |kept: &&Answered| {
            let mut pairs = kept.call.inputs.iter().zip(&call.inputs);
            pairs.all(|(a, b)| a.storage == b.storage) && kept.dtype == dtype && kept.call == call
        };
        if let Some(known) = kept.iter().rfind(is_same) {
            return Ok(known.answers.clone());
        }
        let mut held: usize = kept.iter().map(|kept| kept.elements).sum();
        while (held > MAX_ELEMENTS || kept.len() == MAX_CALLS)
            && let Some(oldest) = kept.pop_front()
        {
            held -= oldest.elements;
        }
        let answers = compute(&call)?;
        let inputs = call.inputs.iter().map(|input| input.storage.len());
        let elements = inputs.chain(answers.iter().map(|answer| answer.array.len())).sum();
        kept.push_back(Answered { call, dtype, answers: answers.clone(), elements });
        Ok(answers)
    }
}
