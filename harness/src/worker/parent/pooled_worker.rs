//! Runs calls on a worker from a pool, and replaces the worker whenever it crashes or hangs.

use std::mem;
use std::time::{Duration, Instant};

use opinfo_core::probe::{CallRunner, Outcome, Reply, RunnerError};
use opinfo_core::{Call, Status};
use opinfo_wire::response::Health;

use super::batch::{self, Batch, BatchEnd};
use super::call::{CallEnd, wait_for_call};
use super::error::CallError;
use super::history::{OpCell, RecordedCall};
use super::pool::Pool;
use super::process::WorkerProcess;
use crate::worker::os;

/// A call that is likely to hang gets the device's time limit divided by this.
pub const SHORT_LIMIT_DIVISOR: u32 = 40;
/// A call that may have to compile its kernel gets the time limit this many times.
const COMPILING_LIMITS: u32 = 10;
/// After a hang, a small call still gets this many times as long as the slowest response took.
const SLOWEST_RESPONSE_FACTOR: u32 = 10;
/// A call is small if its inputs have at most this many elements together.
const MAX_SMALL_CALL_ELEMENTS: usize = 1 << 11;
/// How many workers in a row may fail on a call, through no fault of the call, before the run ends.
const MAX_WORKERS_PER_CALL: usize = 2;

/// The exclusive use of one of a [`Pool`]'s workers, usually for the calls of one cell.
///
/// Dropping it returns the worker to the pool.
pub struct PooledWorker<'a> {
    pool: &'a Pool,
    /// `None` if the next call has to start a worker.
    worker: Option<WorkerProcess>,
    /// How long one call may take.
    pub(crate) limit: Duration,
    has_hung: bool,
    /// Whether the present worker has returned a result to this borrower.
    has_returned: bool,
    slowest_response: Duration,
    /// Whether a call has printed. Calls are then sent one at a time, so that each gets its own
    /// text.
    has_printed: bool,
    /// The cells that had run on the first worker, kept here once that worker is gone.
    first_worker_cells: Option<Vec<OpCell>>,
    /// A call of the present cell, which goes into the worker's history if the cell turns out
    /// right.
    recorded_call: Option<RecordedCall>,
}

impl<'a> PooledWorker<'a> {
    /// Takes a worker from the pool, waiting until one is free.
    ///
    /// A rayon task must not wait for other rayon work while it holds a worker. Its thread could
    /// meanwhile take up a task that waits for the same worker, and deadlock.
    pub fn acquire(pool: &'a Pool) -> Self {
        let worker = pool.check_out();
        os::use_batch_scheduling();
        Self {
            pool,
            worker,
            limit: pool.device().sample_limit,
            has_hung: false,
            has_returned: false,
            slowest_response: Duration::ZERO,
            has_printed: false,
            first_worker_cells: None,
            recorded_call: None,
        }
    }

    /// Ends the worker, so that the next call gets a fresh one.
    pub(crate) fn restart(&mut self) {
        self.worker = None;
        self.first_worker_cells = None;
        self.recorded_call = None;
        self.has_hung = false;
    }

    /// The cells that had run on the worker that took the first call, oldest first.
    pub(crate) fn earlier_cells(&self) -> &[OpCell] {
        let of_present_worker = self.worker.as_ref().map(|worker| &worker.history.cells);
        self.first_worker_cells.as_ref().or(of_present_worker).map_or(&[], Vec::as_slice)
    }

    /// Adds a cell to the worker's history, after the cell's calls have run and been judged.
    pub(crate) fn record_cell(&mut self, cell: OpCell, status: Status) {
        if let Some(worker) = &mut self.worker {
            worker.history.add(cell, self.recorded_call.take().filter(|_| status == Status::Ok));
        }
    }

    /// Repeats up to `max_calls` calls that the worker once answered rightly, oldest first. Returns
    /// whether an outcome differs, which shows that something has damaged the worker since.
    pub(crate) fn answers_differently(&mut self, max_calls: usize) -> Result<bool, CallError> {
        let recorded = self.worker.iter().flat_map(|worker| &worker.history.recorded_calls);
        for RecordedCall { call, outcome } in Vec::from_iter(recorded.take(max_calls).cloned()) {
            if self.run_alone(&call)?.outcome != outcome {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn run_alone(&mut self, call: &Call) -> Result<Reply, CallError> {
        self.run_calls(&[call]).map(|mut replies| replies.remove(0))
    }

    /// Runs the first call, and as many of the others as one worker gets through.
    fn run_calls(&mut self, calls: &[&Call]) -> Result<Vec<Reply>, CallError> {
        let mut error = None;
        for _ in 0..MAX_WORKERS_PER_CALL {
            let batch = self.run_batch(if self.has_printed { &calls[..1] } else { calls })?;
            match batch.end {
                BatchEnd::Fault(error) => return Err(error),
                BatchEnd::WorkerFailed(failure) if batch.outcomes.is_empty() => {
                    error = Some(CallError::Failed(failure));
                }
                _ if batch.outcomes.is_empty() => {}
                _ if batch.has_ambiguous_output => {
                    return batch.attribute_output(calls, |call| self.run_alone(call));
                }
                _ => return Ok(batch.into_replies()),
            }
        }
        let device = self.pool.device().name.clone();
        Err(error.unwrap_or(CallError::WorkersDieWhileIdle { device }))
    }

    /// Sends the calls to one worker, and keeps that worker only if it is fit for more.
    fn run_batch(&mut self, calls: &[&Call]) -> Result<Batch, CallError> {
        self.has_returned &= self.worker.is_some();
        let mut worker = self.worker.take().map_or_else(|| self.pool.start_worker(), Ok)?;
        let calls = match batch::enqueue(&mut worker, calls) {
            Ok(enqueued) => enqueued,
            Err(error) => {
                self.worker = Some(worker);
                return Err(error);
            }
        };
        let mut batch = Batch { outcomes: Vec::with_capacity(calls.len()), ..Batch::default() };
        for call in calls {
            batch.end = self.receive_outcome(&mut worker, call, &mut batch);
            if !matches!(batch.end, BatchEnd::Complete) {
                break;
            }
        }
        batch.collect_output(&mut worker, calls.len());
        self.has_printed |= !batch.printed.is_empty() || worker.has_closed_stderr();
        if matches!(batch.end, BatchEnd::Complete | BatchEnd::Fault(_)) && worker.is_reusable() {
            self.worker = Some(worker);
        } else {
            self.first_worker_cells.get_or_insert(mem::take(&mut worker.history.cells));
            drop(worker);
        }
        if batch.ends_in_crash_or_hang() {
            self.pool.check_that_workers_answer()?;
        }
        Ok(batch)
    }

    /// Waits for one call of a batch, and adds its outcome to the batch if the outcome can be
    /// trusted. Returns [`BatchEnd::Complete`] if the batch can go on.
    fn receive_outcome(
        &mut self,
        worker: &mut WorkerProcess,
        call: &Call,
        batch: &mut Batch,
    ) -> BatchEnd {
        let (start, limit) = (Instant::now(), self.limit_for(call));
        let (mut outcome, health, end) = match wait_for_call(worker, call, limit) {
            CallEnd::Answered(outcome, health) => {
                self.slowest_response = self.slowest_response.max(start.elapsed());
                self.pool.note_that_workers_answer();
                match health {
                    Health::MustRestart => (outcome, health, BatchEnd::NeedsFreshWorker),
                    _ => (outcome, health, BatchEnd::Complete),
                }
            }
            CallEnd::Fatal { outcome, printed } => {
                batch.printed = printed;
                (outcome, Health::MustRestart, BatchEnd::Fatal)
            }
            CallEnd::Garbled { outcome, failure } => {
                batch.printed.clone_from(&failure.printed);
                // A foreign worker may have a bug in its framing. In our own worker, only a kernel
                // that writes to the protocol's pipe can garble a response.
                if self.pool.is_foreign() {
                    return BatchEnd::WorkerFailed(failure);
                }
                (outcome, Health::MustRestart, BatchEnd::Garbled)
            }
            CallEnd::Fault(message) => {
                return BatchEnd::Fault(CallError::Fault { op: call.op.clone(), message });
            }
            CallEnd::WorkerUnusable { printed } => {
                batch.printed = printed;
                return BatchEnd::NeedsFreshWorker;
            }
            CallEnd::MachineIsShort(failure) => return BatchEnd::WorkerFailed(failure),
        };
        self.has_returned |= matches!(outcome, Outcome::Returned(_));
        self.has_hung |= matches!(outcome, Outcome::Hung(_));
        if matches!(outcome, Outcome::Hung(_)) && limit > self.limit {
            self.pool.note_hang_of(&call.op);
            // Which cell was given the longer time depends on their order, and results must not.
            outcome = Outcome::Hung(self.limit);
        }
        if self.pool.may_stem_from_earlier_panic(&outcome, worker.has_panicked) {
            return BatchEnd::NeedsFreshWorker;
        }
        worker.has_panicked |= health == Health::Panicked;
        if self.recorded_call.is_none() && worker.history.wants_recorded_call() {
            self.recorded_call = RecordedCall::if_small(call, &outcome);
        }
        batch.outcomes.push(outcome);
        end
    }

    /// A cell goes on after a hang, and is then likely to hang again. Its small calls get a shorter
    /// limit, so that the cell does not cost the whole limit many times over.
    ///
    /// A cell's first result may need a compilation, and a cell that has been that slow once may
    /// compile again for another shape. Those calls get longer, until one of the op hangs all the same.
    fn limit_for(&self, call: &Call) -> Duration {
        let may_compile =
            !self.has_returned || self.slowest_response * COMPILING_LIMITS > self.limit;
        if may_compile && !self.has_hung && !self.pool.has_seen_hang_of(&call.op) {
            return self.limit.saturating_mul(COMPILING_LIMITS);
        }
        let elements: usize = call.inputs.iter().map(|input| input.storage.len()).sum();
        if !self.has_hung || elements > MAX_SMALL_CALL_ELEMENTS {
            return self.limit;
        }
        let short_limit = self.pool.device().sample_limit / SHORT_LIMIT_DIVISOR;
        self.limit.min(short_limit.max(SLOWEST_RESPONSE_FACTOR * self.slowest_response))
    }
}

impl CallRunner for PooledWorker<'_> {
    fn run(&mut self, call: &Call) -> Result<Reply, RunnerError> {
        Ok(self.run_alone(call)?)
    }

    fn run_some(&mut self, calls: &[&Call]) -> Result<Vec<Reply>, RunnerError> {
        Ok(self.run_calls(calls)?)
    }
}

impl Drop for PooledWorker<'_> {
    fn drop(&mut self) {
        self.pool.check_in(self.worker.take());
    }
}
