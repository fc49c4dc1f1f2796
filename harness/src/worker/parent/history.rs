//! What a worker has run so far.
//!
//! A kernel can damage its process and still return, so that a later cell fails. The history lets
//! the run notice such damage, and search for the cell that did it.

use std::collections::VecDeque;

use opinfo_core::Call;
use opinfo_core::probe::Outcome;

use crate::suite::CellKey;

/// Half of these are a worker's first recorded calls, and half are its latest.
const MAX_RECORDED_CALLS: usize = 32;
/// A call is recorded only if none of its tensors has more elements than this.
const MAX_RECORDED_ELEMENTS: usize = 1024;
/// Once a worker has its first recorded calls, one cell in this many adds another.
const CELLS_PER_RECORDED_CALL: usize = 8;

/// An op and one of its cells. It identifies a cell among those of one device.
#[derive(Clone)]
pub struct OpCell {
    pub op: String,
    pub key: CellKey,
}

/// A small call with the right outcome that it had. If the same worker later gives another outcome,
/// the worker has been damaged.
#[derive(Clone)]
pub struct RecordedCall {
    pub call: Call,
    pub outcome: Outcome,
}

impl RecordedCall {
    /// Returns `None` unless the call returned and all its tensors are small.
    pub fn if_small(call: &Call, outcome: &Outcome) -> Option<Self> {
        let Outcome::Returned(outputs) = outcome else { return None };
        let inputs = call.inputs.iter().map(|input| &input.storage);
        let mut tensors = inputs.chain(outputs.iter().flatten());
        let is_small = tensors.all(|tensor| tensor.len() <= MAX_RECORDED_ELEMENTS);
        is_small.then(|| Self { call: call.clone(), outcome: outcome.clone() })
    }
}

/// The cells that one worker has run, and some of their calls. Both are in the order of running.
#[derive(Default)]
pub struct WorkerHistory {
    pub cells: Vec<OpCell>,
    pub recorded_calls: VecDeque<RecordedCall>,
}

impl WorkerHistory {
    /// Whether to record a call of the next cell. Not every cell has one recorded, because copying
    /// a small call costs as much as running it.
    pub fn wants_recorded_call(&self) -> bool {
        self.recorded_calls.len() < MAX_RECORDED_CALLS / 2
            || self.cells.len().is_multiple_of(CELLS_PER_RECORDED_CALL)
    }

    pub fn add(&mut self, cell: OpCell, recorded_call: Option<RecordedCall>) {
        self.cells.push(cell);
        self.recorded_calls.extend(recorded_call);
        if self.recorded_calls.len() > MAX_RECORDED_CALLS {
            self.recorded_calls.remove(MAX_RECORDED_CALLS / 2);
        }
    }
}
