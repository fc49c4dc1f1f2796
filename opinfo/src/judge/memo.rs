//! What a reference has said already, so that it is not asked twice.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::oracle::Answer;
use crate::samples::Case;
use crate::{Call, DType};

pub(crate) type Shared = Arc<Vec<Answer>>;

/// The answers to the latest calls. Making a sample often takes them, and judging it comes soon.
#[derive(Default)]
pub(crate) struct Latest(Mutex<VecDeque<(Call, DType, Shared)>>);

impl Latest {
    const MOST_CALLS: usize = 256;

    pub(super) fn keep(&self, call: Call, dtype: DType, answers: &Shared) {
        let mut kept = locked(&self.0);
        if kept.len() == Self::MOST_CALLS {
            kept.pop_front();
        }
        kept.push_back((call, dtype, Arc::clone(answers)));
    }

    pub(super) fn take(&self, call: &Call, dtype: DType) -> Option<Shared> {
        let mut kept = locked(&self.0);
        let place = kept.iter().position(|kept| kept.1 == dtype && kept.0 == *call)?;
        kept.drain(..=place).next_back().map(|kept| kept.2)
    }
}

/// The shapes of an op's results, which are the same in every dtype.
#[derive(Default)]
pub(crate) struct Shapes(Mutex<HashMap<String, Vec<usize>>>);

impl Shapes {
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
