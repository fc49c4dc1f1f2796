//! What a worker's answer to a call, or its silence, comes to.

use std::borrow::Cow;
use std::time::Duration;

use opinfo_core::probe::{Outcome, Reply};
use opinfo_core::{Call, Tensor};
use opinfo_wire::answer::{Answer, Health};
use opinfo_wire::message::senseless;
use opinfo_wire::request::Request;

use super::clock::Clock;
use super::failure::{Failure, with_output};
use super::gradient;
use super::memory::Excess;
use super::process::Worker;

/// How one try at a call ended.
pub enum Attempt {
    Answered(Outcome, Health),
    /// An error of the run.
    Fault(String),
    /// The worker was gone before it could be asked, or earlier calls had used up its memory. The
    /// text is what it printed.
    Void(String),
    /// The machine ran short of memory. The text says so as an error of the run would.
    Starved(String),
    /// The worker crashed or hung. The reply has all that it printed.
    Lost(Reply),
    /// What came was no answer. The text says so as an error of the run would.
    Garbled(Reply, String),
}

/// Enqueues the calls before the first that no frame can hold, and returns them.
pub fn enqueue<'a>(worker: &mut Worker, calls: &'a [&Call]) -> Result<&'a [&'a Call], String> {
    for (place, &call) in calls.iter().enumerate() {
        match worker.enqueue(&Request::Call(Cow::Borrowed(call))) {
            Ok(()) => {}
            Err(error) if place == 0 => return Err(format!("op {:?} was given {error}", call.op)),
            Err(_) => return Ok(&calls[..place]),
        }
    }
    Ok(calls)
}

/// Waits for the answer to an enqueued call. Unless there is one, the worker has then ended.
pub fn attempt(worker: &mut Worker, call: &Call, limit: Duration) -> Attempt {
    let answered = match worker.answer(&mut Clock::start(limit)) {
        Ok(Answer::Outcome(Outcome::Returned(tensors), health)) => {
            check(call, &tensors).map(|()| Attempt::Answered(Outcome::Returned(tensors), health))
        }
        Ok(Answer::OfViews(gradients)) => check(call, &gradients)
            .map(|()| Attempt::Answered(of_storages(call, gradients), Health::Sound)),
        Ok(Answer::Outcome(outcome, health)) => Ok(Attempt::Answered(outcome, health)),
        Ok(Answer::Fault(message)) => Ok(Attempt::Fault(format!("op {:?}: {message}", call.op))),
        Ok(_) => Err(Failure::out_of_turn()),
        Err(failure) => Err(failure),
    };
    answered.unwrap_or_else(|failure| end(worker, failure))
}

fn end(worker: &mut Worker, failure: Failure) -> Attempt {
    let (ending, printed) = worker.end(&failure);
    let error = with_output(format!("the worker {}", failure.describe(&ending)), &printed);
    let crashed =
        |how: &str| Reply { outcome: Outcome::Crashed(how.into()), printed: printed.clone() };
    match failure {
        Failure::Undelivered | Failure::OutOfMemory(Excess::Leaked) => Attempt::Void(printed),
        Failure::OutOfMemory(Excess::Starved) => Attempt::Starved(error),
        Failure::Died => Attempt::Lost(crashed(&ending)),
        Failure::OutOfMemory(Excess::Eaten) => Attempt::Lost(crashed("out of memory")),
        Failure::TimedOut(limit) => Attempt::Lost(Reply { outcome: Outcome::Hung(limit), printed }),
        Failure::DiedInFrame => Attempt::Garbled(crashed(&ending), error),
        // Without details, since garbage differs from run to run.
        _ => Attempt::Garbled(crashed("garbled its answer"), error),
    }
}

fn check(call: &Call, tensors: &[Option<Tensor>]) -> Result<(), Failure> {
    let wanted = call.inputs.iter().filter(|input| input.wants_gradient).count();
    let problem = match call.upstream {
        None if tensors.iter().any(Option::is_none) => "only a gradient may be null".to_owned(),
        Some(_) if tensors.len() != wanted => {
            format!("it has {} gradients, for {wanted} inputs that want one", tensors.len())
        }
        _ => return Ok(()),
    };
    Err(Failure::Garbled(senseless(problem)))
}

fn of_storages(call: &Call, gradients: Vec<Option<Tensor>>) -> Outcome {
    if call.upstream.is_none() {
        return Outcome::Returned(gradients);
    }
    let wanted = call.inputs.iter().filter(|input| input.wants_gradient);
    let spread = wanted.zip(gradients).map(|(input, gradient)| match gradient {
        Some(gradient) => gradient::of_storage(input, gradient).map(Some),
        None => Some(None),
    });
    spread.collect::<Option<_>>().map_or(Outcome::NoSuchView, Outcome::Returned)
}
