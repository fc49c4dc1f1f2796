//! Hands a runner several samples at once, since an exchange costs more than a small sample does.

use std::collections::VecDeque;

use super::bench::{Attempt, Bench};
use super::route::Passage;
use super::{CallRunner, ProbeError};
use crate::call::Reply;
use crate::samples::Sample;

const MOST_SAMPLES: usize = 64;
/// More than this would leave the cache before it is judged.
const MOST_ELEMENTS: usize = 1 << 13;

/// Samples that are made, and not yet judged.
#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<(Sample, Passage)>,
    /// Those of the first that are waiting.
    replies: VecDeque<Reply>,
    elements: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= MOST_SAMPLES || self.elements >= MOST_ELEMENTS
    }

    pub fn push(&mut self, bench: &Bench<'_>, sample: Sample) {
        let passage = bench.prepare(&sample);
        self.elements += sample.elements();
        self.waiting.push_back((sample, passage));
    }

    /// Drops the samples that are no longer wanted, and returns whether there were any. A worker
    /// takes no call after a crash or a hang, so none of them has run.
    pub fn leave_out(&mut self, is_unwanted: impl Fn(&Sample) -> bool) -> bool {
        let before = self.waiting.len();
        if self.replies.is_empty() {
            self.waiting.retain(|(sample, _)| !is_unwanted(sample));
            self.elements = self.waiting.iter().map(|(sample, _)| sample.elements()).sum();
        }
        self.waiting.len() < before
    }

    /// The first sample, and what it showed.
    pub fn pop(
        &mut self,
        bench: &Bench<'_>,
        runner: &mut dyn CallRunner,
    ) -> Result<Option<(Sample, Attempt)>, ProbeError> {
        if self.replies.is_empty() {
            self.run(runner)?;
        }
        let Some((sample, passage)) = self.waiting.pop_front() else { return Ok(None) };
        self.elements -= sample.elements();
        let reply = self.replies.pop_front().unwrap_or_else(Reply::not_covered);
        let attempt = bench.judge(&sample, passage, reply)?;
        Ok(Some((sample, attempt)))
    }

    /// Runs calls up to the first sample that has none.
    fn run(&mut self, runner: &mut dyn CallRunner) -> Result<(), ProbeError> {
        let calls: Vec<_> = self.waiting.iter().map_while(|(_, p)| p.call.as_ref()).collect();
        if !calls.is_empty() {
            self.replies = runner.run_some(&calls)?.into();
        }
        Ok(())
    }
}
