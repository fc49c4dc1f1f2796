//! What a worker has run, in case one of those cells has damaged it.

use std::collections::VecDeque;

use opinfo_core::Call;
use opinfo_core::probe::Outcome;

use crate::suite::catalog::CellKey;

/// Half are a worker's first, and half its latest.
const MOST_CANARIES: usize = 32;
const LARGEST_CANARY: usize = 1024;

/// A cell that a worker has run.
#[derive(Clone)]
pub struct Visit {
    pub op: String,
    pub key: CellKey,
}

/// A small call that was answered rightly. Another answer to it shows that the worker has changed.
#[derive(Clone)]
pub struct Canary {
    pub call: Call,
    pub outcome: Outcome,
}

#[derive(Default)]
pub struct Trail {
    pub visits: Vec<Visit>,
    pub canaries: VecDeque<Canary>,
}

impl Canary {
    pub fn of(call: &Call, outcome: &Outcome) -> Option<Self> {
        let Outcome::Returned(outputs) = outcome else { return None };
        let inputs = call.inputs.iter().map(|input| &input.storage);
        let is_small = inputs.chain(outputs.iter().flatten()).all(|t| t.len() <= LARGEST_CANARY);
        is_small.then(|| Self { call: call.clone(), outcome: outcome.clone() })
    }
}

impl Trail {
    /// Copying a call costs as much as making it, so an older worker keeps only some.
    pub fn wants_canary(&self) -> bool {
        self.canaries.len() < MOST_CANARIES / 2 || self.visits.len().is_multiple_of(8)
    }

    pub fn add(&mut self, visit: Visit, canary: Option<Canary>) {
        self.visits.push(visit);
        self.canaries.extend(canary);
        if self.canaries.len() > MOST_CANARIES {
            self.canaries.remove(MOST_CANARIES / 2);
        }
    }
}
