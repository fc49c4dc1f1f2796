//! The use of one worker, which is replaced whenever it crashes or hangs.

use std::mem;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use opinfo_core::probe::{Outcome, Reply, Runner};
use opinfo_core::{Call, Status};
use opinfo_wire::answer::Health;

use super::calls::{self, Attempt};
use super::process::Worker;
use super::trail::{Canary, Visit};
use super::{Pool, os};

/// A call that is likely to hang gets this fraction of the limit.
pub const SHORT_LIMIT: u32 = 40;
/// After a hang, a small call still gets this many times as long as the slowest answer took.
const PATIENCE: u32 = 10;
const LARGEST_SMALL_CALL: usize = 1 << 11;

/// Runs calls on a worker of a [`Pool`].
pub struct Lease<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
    /// How long one call may take.
    pub(crate) limit: Duration,
    has_hung: bool,
    /// The longest wait for an answer so far.
    slowest: Duration,
    /// Whether a call has printed. Only calls that go singly can be told apart by their text.
    is_talkative: bool,
    /// What the first worker had run, once that worker is gone.
    lost_past: Option<Vec<Visit>>,
    canary: Option<Canary>,
}

/// What came of sending some calls to one worker.
#[derive(Default)]
struct Exchange {
    /// Of the first calls.
    outcomes: Vec<Outcome>,
    /// Whether the last of them ended the worker.
    is_lost: bool,
    /// Whether the worker may have gone on to later calls before that was seen.
    went_on: bool,
    /// In all of them together.
    printed: String,
    /// Whether that may be the text of any of several.
    is_mingled: bool,
    /// The error of the run, should a fresh worker do no better with the next call.
    error: Option<String>,
}

impl<'a> Lease<'a> {
    pub(super) fn new(pool: &'a Pool, worker: Option<Worker>) -> Self {
        os::wake_gently();
        let limit = pool.device.sample_limit;
        Self {
            pool,
            worker,
            limit,
            has_hung: false,
            slowest: Duration::ZERO,
            is_talkative: false,
            lost_past: None,
            canary: None,
        }
    }

    /// Ends the worker. The next call gets a fresh one.
    pub(crate) fn renew(&mut self) {
        (self.worker, self.lost_past, self.canary) = (None, None, None);
        self.has_hung = false;
    }

    /// The cells that had run on the worker that took the first call.
    pub(crate) fn past(&self) -> &[Visit] {
        let present = self.worker.as_ref().map(|worker| &worker.trail.visits);
        self.lost_past.as_ref().or(present).map_or(&[], Vec::as_slice)
    }

    /// Records that the calls were those of a cell, and what that came to.
    pub(crate) fn note(&mut self, visit: Visit, status: Status) {
        if let Some(worker) = &mut self.worker {
            worker.trail.add(visit, self.canary.take().filter(|_| status == Status::Ok));
        }
    }

    /// Whether the worker now answers a canary otherwise. The oldest are asked first.
    pub(crate) fn has_changed(&mut self, most: usize) -> Result<bool, String> {
        let canaries = self.worker.iter().flat_map(|worker| &worker.trail.canaries);
        for Canary { call, outcome } in Vec::from_iter(canaries.take(most).cloned()) {
            if self.run(&call)?.outcome != outcome {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Sends the calls ahead, and takes answers up to one that ends the worker. A worker that died
    /// while idle, or that an earlier call has spoiled, says nothing about a call: it is replaced,
    /// and that call has no outcome.
    fn exchange(&mut self, calls: &[&Call]) -> Result<Exchange, String> {
        let pool = self.pool;
        let worker = self.worker.take().map_or_else(|| pool.start_another(), Ok)?;
        let worker = self.worker.insert(worker);
        let calls = calls::enqueue(worker, calls)?;
        let mut exchange = Exchange { outcomes: Vec::with_capacity(calls.len()), ..<_>::default() };
        let (mut is_spent, mut ended) = (true, Ok(()));
        for call in calls {
            is_spent = true;
            let elements: usize = call.inputs.iter().map(|input| input.storage.len()).sum();
            // A cell goes on after a hang, and should not cost the whole limit many times over.
            let limit = match self.has_hung && elements <= LARGEST_SMALL_CALL {
                true => self
                    .limit
                    .min((pool.device.sample_limit / SHORT_LIMIT).max(PATIENCE * self.slowest)),
                false => self.limit,
            };
            let start = Instant::now();
            let (outcome, health, last_words) = match calls::attempt(worker, call, limit) {
                Attempt::Answered(outcome, health) => {
                    self.slowest = self.slowest.max(start.elapsed());
                    (outcome, health, None)
                }
                Attempt::Fault(fault) => {
                    (is_spent, ended) = (false, Err(fault));
                    break;
                }
                Attempt::Void(printed) => {
                    exchange.printed = printed;
                    break;
                }
                Attempt::Starved(error) => {
                    exchange.error = Some(error);
                    break;
                }
                // Our own worker can garble only if a kernel writes to its pipe.
                Attempt::Garbled(reply, error) if pool.launch.is_foreign() => {
                    (exchange.printed, exchange.error) = (reply.printed, Some(error));
                    break;
                }
                Attempt::Lost(reply) => (reply.outcome, Health::Spent, Some(reply.printed)),
                Attempt::Garbled(reply, _) => {
                    exchange.went_on = true;
                    (reply.outcome, Health::Spent, Some(reply.printed))
                }
            };
            let is_lost = last_words.is_some();
            self.has_hung |= matches!(outcome, Outcome::Hung(_));
            exchange.printed = last_words.unwrap_or_default();
            if !is_lost && !pool.has_answered.load(Ordering::Relaxed) {
                pool.has_answered.store(true, Ordering::Relaxed);
            }
            if pool.is_suspect(&outcome, worker.is_shaken) {
                break;
            }
            worker.is_shaken |= health == Health::Shaken;
            if self.canary.is_none() && worker.trail.wants_canary() {
                self.canary = Canary::of(call, &outcome);
            }
            exchange.outcomes.push(outcome);
            (exchange.is_lost, is_spent) = (is_lost, health == Health::Spent);
            if is_spent {
                break;
            }
        }
        let ended_in_first = exchange.is_lost && !exchange.went_on && exchange.outcomes.len() == 1;
        let ran_several = calls.len() > 1 && !ended_in_first;
        if ran_several {
            worker.listen();
        }
        exchange.printed += &worker.take_printed();
        exchange.is_mingled = ran_several && (!exchange.printed.is_empty() || worker.is_mute());
        self.is_talkative |= !exchange.printed.is_empty() || worker.is_mute();
        if let Some(mut spent) = self.worker.take_if(|worker| is_spent || !worker.is_sound()) {
            self.lost_past.get_or_insert(mem::take(&mut spent.trail.visits));
        }
        if exchange.is_lost {
            pool.check_answers_at_all()?;
        }
        ended.map(|()| exchange)
    }

    /// Finds out whose text it was by asking singly. The first outcomes stand, since a fault may not
    /// come again. Only the loss of a worker, which can show late, moves to an earlier call.
    fn unmingle(&mut self, calls: &[&Call], exchange: Exchange) -> Result<Vec<Reply>, String> {
        let lost_at = exchange.is_lost.then(|| exchange.outcomes.len() - 1);
        let mut replies: Vec<Reply> = Vec::new();
        for (call, outcome) in calls.iter().zip(exchange.outcomes) {
            let is_lost = lost_at == Some(replies.len());
            if is_lost && !exchange.went_on && replies.iter().all(|r| r.printed.is_empty()) {
                replies.push(Reply { outcome, printed: exchange.printed });
                break;
            }
            let again = self.run(call)?;
            if !is_lost && matches!(again.outcome, Outcome::Crashed(_) | Outcome::Hung(_)) {
                replies.push(again);
                break;
            }
            replies.push(Reply { outcome, printed: again.printed });
        }
        Ok(replies)
    }
}

impl Runner for Lease<'_> {
    fn run(&mut self, call: &Call) -> Result<Reply, String> {
        self.run_some(&[call]).map(|mut replies| replies.remove(0))
    }

    fn run_some(&mut self, calls: &[&Call]) -> Result<Vec<Reply>, String> {
        let mut error = None;
        for _ in 0..2 {
            let most = if self.is_talkative { 1 } else { calls.len() };
            let mut exchange = self.exchange(&calls[..most])?;
            if exchange.outcomes.is_empty() {
                error = exchange.error.or(error);
            } else if exchange.is_mingled {
                return self.unmingle(calls, exchange);
            } else {
                let reply = |outcome| Reply { outcome, printed: mem::take(&mut exchange.printed) };
                return Ok(exchange.outcomes.into_iter().map(reply).collect());
            }
        }
        let device = &self.pool.device.name;
        Err(error.unwrap_or_else(|| {
            format!("the workers of device {device:?} end before they take a call")
        }))
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.give_back(self.worker.take());
    }
}
