//! Hands a runner several samples at once, since a round trip to a worker costs more than a small
//! sample does.

use std::collections::VecDeque;

use super::cell_runner::CellRunner;
use super::route::{Attempt, PreparedCall};
use super::{CallRunner, ProbeError};
use crate::call::Reply;
use crate::samples::Sample;

const MAX_SAMPLES: usize = 64;
/// With more elements than this, a sample would leave the CPU cache before it is judged.
const MAX_ELEMENTS: usize = 1 << 13;

/// Samples that have been made, and not yet judged.
#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<(Sample, PreparedCall)>,
    /// The replies to the samples at the front of `waiting` that have already run.
    replies: VecDeque<Reply>,
    /// How many elements the waiting samples hold together.
    elements: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MAX_SAMPLES || self.elements >= MAX_ELEMENTS
    }

    pub fn push(&mut self, cell: &CellRunner<'_>, sample: Sample) {
        let prepared = cell.prepare(&sample);
        self.elements += sample.elements();
        self.waiting.push_back((sample, prepared));
    }

    /// Drops unwanted samples, and returns whether it dropped any. Samples become unwanted after a
    /// crash or a hang, which is always the last reply, so no dropped sample has run.
    pub fn drop_where(&mut self, is_unwanted: impl Fn(&Sample) -> bool) -> bool {
        let before = self.waiting.len();
        if self.replies.is_empty() {
            self.waiting.retain(|(sample, _)| !is_unwanted(sample));
            self.elements = self.waiting.iter().map(|(sample, _)| sample.elements()).sum();
        }
        self.waiting.len() < before
    }

    /// Takes out the first sample and judges it. If it has not run yet, a batch is run first.
    pub fn pop(
        &mut self,
        cell: &CellRunner<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<(Sample, Attempt)>, ProbeError> {
        if self.replies.is_empty() {
            self.run(runner)?;
        }
        let Some((sample, prepared)) = self.waiting.pop_front() else { return Ok(None) };
        self.elements -= sample.elements();
        let reply = self.replies.pop_front().unwrap_or_else(Reply::not_covered);
        let attempt = cell.judge_reply(&sample, &prepared, reply, runner)?;
        Ok(Some((sample, attempt)))
    }

    /// Runs a batch of the waiting calls. It ends before a sample for which nothing is sent.
    fn run(&mut self, runner: &mut dyn CallRunner) -> Result<(), ProbeError> {
        let calls: Vec<_> =
            self.waiting.iter().map_while(|(_, prepared)| prepared.call.as_ref()).collect();
        if !calls.is_empty() {
            self.replies = runner.run_some(&calls)?.into();
        }
        Ok(())
    }
}
