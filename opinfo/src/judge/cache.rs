//! Caches of what a reference has computed, so that it does not run twice on one call.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::call::Call;
use crate::op::Case;
use crate::reference::SharedAnswers;
use crate::tensor::DType;

/// The answers to the most recent calls. Making a sample often runs the reference, and the sample
/// is judged soon afterwards.
#[derive(Default)]
pub(crate) struct RecentAnswers(Mutex<VecDeque<Answered>>);

struct Answered {
    call: Call,
    dtype: DType,
    answers: SharedAnswers,
    elements: usize,
}

impl RecentAnswers {
    /// The most elements that the kept calls hold. It is more than the probe's queue holds, so that
    /// no waiting sample loses its answers.
    const MAX_ELEMENTS: usize = 1 << 15;
    const MAX_CALLS: usize = 128;

    pub(super) fn keep(&self, call: Call, dtype: DType, answers: &SharedAnswers) {
        let mut kept = locked(&self.0);
        let inputs = call.inputs.iter().map(|input| input.storage.len());
        let elements = inputs.chain(answers.iter().map(|answer| answer.array.values().len())).sum();
        let mut held: usize = kept.iter().map(|kept| kept.elements).sum();
        while (held > Self::MAX_ELEMENTS || kept.len() == Self::MAX_CALLS)
            && let Some(oldest) = kept.pop_front()
        {
            held -= oldest.elements;
        }
        kept.push_back(Answered { call, dtype, answers: Arc::clone(answers), elements });
    }

    pub(super) fn take(&self, call: &Call, dtype: DType) -> Option<SharedAnswers> {
        let mut kept = locked(&self.0);
        let index = kept.iter().position(|kept| kept.dtype == dtype && kept.call == *call)?;
        kept.drain(..=index).next_back().map(|kept| kept.answers)
    }
}

/// The shapes of an op's results, which are the same in every dtype.
#[derive(Default)]
pub(crate) struct ShapeCache(Mutex<HashMap<String, Vec<usize>>>);

impl ShapeCache {
    pub(super) fn of(&self, case: &Case, find: impl FnOnce() -> Vec<usize>) -> Vec<usize> {
        let shapes: Vec<_> = case.operands.iter().map(|slot| &slot.shape).collect();
        let key = format!("{shapes:?} {:?}", case.attrs);
        let known = locked(&self.0).get(&key).cloned();
        known.unwrap_or_else(|| {
            let shape = find();
            locked(&self.0).insert(key, shape.clone());
            shape
        })
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
