//! Waits for the response to one call, and says what the response, or the lack of one, means.

use std::time::Duration;

use opinfo_core::probe::Outcome;
use opinfo_core::{Call, Tensor};
use opinfo_wire::error::MessageError;
use opinfo_wire::response::{Health, Response};

use super::clock::Clock;
use super::failure::{NoResponse, WorkerFailure};
use super::gradient::storage_gradients;
use super::memory::MemoryExcess;
use super::process::WorkerProcess;

/// A call of the `huge` family may take this many times as long as another.
const HUGE_LIMITS: u32 = 60;

/// How one call on one worker ended. In all cases but the first two, the worker's process has
/// ended.
pub enum CallEnd {
    /// The worker reported an outcome.
    Answered(Outcome, Health),
    /// The worker reported a mistake in itself or in its adapter, with this message.
    Fault(String),
    /// The call crashed or hung.
    Fatal { outcome: Outcome, printed: String },
    /// The worker sent something that is not a valid response. `outcome` is the crash to report if
    /// the kernel is to blame.
    Garbled { outcome: Outcome, failure: Box<WorkerFailure> },
    /// The call is not to blame: the worker died while idle, or earlier calls used up its memory.
    WorkerUnusable { printed: String },
    /// The call is not to blame: the machine ran short of memory.
    MachineIsShort(Box<WorkerFailure>),
}

/// Waits for at most `limit` for the response to `call`, which must be the worker's earliest open
/// request.
pub fn wait_for_call(worker: &mut WorkerProcess, call: &Call, limit: Duration) -> CallEnd {
    let is_huge = call.repetition.is_some();
    worker.expect_huge_call(is_huge);
    let response =
        worker.next_response(&mut Clock::start(if is_huge { limit * HUGE_LIMITS } else { limit }));
    match response.and_then(|response| Ok(from_response(call, response)?)) {
        // A call may need more than its tensors, as for a wider copy of them.
        Err(
            cause @ NoResponse::OutOfMemory(MemoryExcess::ThisCall | MemoryExcess::EarlierCalls),
        ) if is_huge => {
            CallEnd::Fatal { outcome: Outcome::NotCovered, printed: worker.end(cause).printed }
        }
        Err(cause) => from_failure(worker.end(cause)),
        // What the allocator keeps of the call would count against the next.
        Ok(CallEnd::Answered(outcome, _)) if is_huge => {
            CallEnd::Answered(outcome, Health::MustRestart)
        }
        Ok(end) => end,
    }
}

fn from_response(call: &Call, response: Response) -> Result<CallEnd, MessageError> {
    match response {
        Response::Outcome(outcome, health) => {
            if let Outcome::Returned(tensors) = &outcome {
                check_results(call, tensors)?;
            }
            Ok(CallEnd::Answered(outcome, health))
        }
        Response::ViewGradients(gradients) => {
            check_results(call, &gradients)?;
            let outcome = match call.upstream {
                Some(_) => storage_gradients(call, gradients)
                    .map_or(Outcome::NotCovered, Outcome::Returned),
                None => Outcome::Returned(gradients),
            };
            Ok(CallEnd::Answered(outcome, Health::Healthy))
        }
        Response::Fault(message) => Ok(CallEnd::Fault(message)),
        _ => Err(MessageError::UnexpectedResponse),
    }
}

fn check_results(call: &Call, tensors: &[Option<Tensor>]) -> Result<(), MessageError> {
    let expected = call.inputs.iter().filter(|input| input.wants_gradient).count();
    match call.upstream {
        None if tensors.iter().any(Option::is_none) => Err(MessageError::NullOutput),
        Some(_) if tensors.len() != expected => {
            Err(MessageError::GradientCount { found: tensors.len(), expected })
        }
        _ => Ok(()),
    }
}

fn from_failure(failure: Box<WorkerFailure>) -> CallEnd {
    let crash = Outcome::Crashed(failure.termination.to_string());
    match failure.cause {
        NoResponse::Died => CallEnd::Fatal { outcome: crash, printed: failure.printed },
        NoResponse::TimedOut(limit) => {
            CallEnd::Fatal { outcome: Outcome::Hung(limit), printed: failure.printed }
        }
        NoResponse::OutOfMemory(MemoryExcess::ThisCall) => {
            let outcome = Outcome::Crashed("out of memory".into());
            CallEnd::Fatal { outcome, printed: failure.printed }
        }
        NoResponse::DiedWhileIdle | NoResponse::OutOfMemory(MemoryExcess::EarlierCalls) => {
            CallEnd::WorkerUnusable { printed: failure.printed }
        }
        NoResponse::OutOfMemory(MemoryExcess::MachineIsShort) => CallEnd::MachineIsShort(failure),
        NoResponse::DiedMidFrame => CallEnd::Garbled { outcome: crash, failure },
        NoResponse::Garbled(_) | NoResponse::TimedOutMidFrame | NoResponse::Unsendable(_) => {
            // The outcome has no details, because garbage differs from run to run and results must
            // not.
            CallEnd::Garbled { outcome: Outcome::Crashed("garbled its answer".into()), failure }
        }
    }
}
