//! Calls that are sent to a worker together, ahead of their responses.
//!
//! Sending many small calls at once saves a round trip for each. The price is that the worker's
//! stderr does not show which of the calls printed what.

use std::borrow::Cow;
use std::mem;

use opinfo_core::Call;
use opinfo_core::probe::{Outcome, Reply};
use opinfo_wire::request::Request;

use super::error::CallError;
use super::failure::WorkerFailure;
use super::process::WorkerProcess;

/// What came of sending some calls to one worker.
#[derive(Default)]
pub struct Batch {
    /// The outcomes of the first calls. There are fewer than calls if the batch ended early.
    pub outcomes: Vec<Outcome>,
    pub end: BatchEnd,
    /// What all the calls printed together.
    pub printed: String,
    /// Whether there was output, or there may have been, and more than one call could be its
    /// source.
    pub has_ambiguous_output: bool,
}

/// Why a batch has no further outcomes.
#[derive(Default)]
pub enum BatchEnd {
    /// Every call that was sent has an outcome.
    #[default]
    Complete,
    /// The worker reported a mistake in itself or in its adapter, which ends the run.
    Fault(CallError),
    /// The worker must be replaced, though no call crashed or hung.
    NeedsFreshWorker,
    /// The worker failed on the next call. That is an error of the run if a fresh worker fails too.
    WorkerFailed(Box<WorkerFailure>),
    /// The last outcome is a crash or a hang, and no later call has run.
    Fatal,
    /// The last outcome is a garbled response. The worker may have run later calls before it was
    /// ended.
    Garbled,
}

/// Queues the calls up to the first that is too large for a frame, and returns those that were
/// queued.
pub fn enqueue<'a>(
    worker: &mut WorkerProcess,
    calls: &'a [&Call],
) -> Result<&'a [&'a Call], CallError> {
    for (index, &call) in calls.iter().enumerate() {
        match worker.enqueue(&Request::Call(Cow::Borrowed(call))) {
            Ok(()) => {}
            Err(error) if index == 0 => {
                return Err(CallError::Unsendable { op: call.op.clone(), error });
            }
            Err(_) => return Ok(&calls[..index]),
        }
    }
    Ok(calls)
}

impl Batch {
    /// Whether the last outcome is a crash or a hang.
    pub fn ends_in_crash_or_hang(&self) -> bool {
        matches!(self.end, BatchEnd::Fatal | BatchEnd::Garbled)
    }

    /// Adds what the worker printed, once the batch of `call_count` calls has ended.
    pub fn collect_output(&mut self, worker: &mut WorkerProcess, call_count: usize) {
        let died_in_first_call = matches!(self.end, BatchEnd::Fatal) && self.outcomes.len() == 1;
        let may_have_run_several = call_count > 1 && !died_in_first_call;
        if may_have_run_several {
            worker.read_pending_output();
        }
        self.printed += &worker.take_printed();
        self.has_ambiguous_output =
            may_have_run_several && (!self.printed.is_empty() || worker.has_closed_stderr());
    }

    /// The replies of a batch whose output is not ambiguous, so that any output is the first
    /// call's.
    pub fn into_replies(mut self) -> Vec<Reply> {
        let reply = |outcome| Reply { outcome, printed: mem::take(&mut self.printed) };
        self.outcomes.into_iter().map(reply).collect()
    }

    /// The replies of a batch whose output is ambiguous. `run_alone` repeats each call to learn
    /// what it prints.
    ///
    /// The first outcomes are kept, because a defect may not show twice. The exception is a call
    /// that crashes or hangs when it runs alone: in the batch, that may have shown only in a later
    /// call.
    pub fn attribute_output(
        self,
        calls: &[&Call],
        mut run_alone: impl FnMut(&Call) -> Result<Reply, CallError>,
    ) -> Result<Vec<Reply>, CallError> {
        let fatal_index = self.ends_in_crash_or_hang().then(|| self.outcomes.len() - 1);
        let mut replies: Vec<Reply> = Vec::new();
        for (index, (call, outcome)) in calls.iter().zip(self.outcomes).enumerate() {
            let was_fatal = fatal_index == Some(index);
            // If no earlier call prints and no later call ran, the output is this call's, and the
            // crash or hang need not be repeated.
            if was_fatal
                && matches!(self.end, BatchEnd::Fatal)
                && replies.iter().all(|reply| reply.printed.is_empty())
            {
                replies.push(Reply { outcome, printed: self.printed });
                break;
            }
            let repeated = run_alone(call)?;
            if !was_fatal && matches!(repeated.outcome, Outcome::Crashed(_) | Outcome::Hung(_)) {
                replies.push(repeated);
                break;
            }
            replies.push(Reply { outcome, printed: repeated.printed });
        }
        Ok(replies)
    }
}
