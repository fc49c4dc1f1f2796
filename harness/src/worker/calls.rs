//! What a worker's answer to a call, or its silence, comes to.

use std::borrow::Cow;
use std::time::Duration;

use opinfo_core::probe::{Outcome, Reply};
use opinfo_core::{Call, Tensor};

use super::answer::{Answer, Health};
use super::clock::Clock;
use super::gradient;
use super::message::senseless;
use super::process::{Failure, Worker, with_output};
use super::request::Request;

/// How one try at a call ended.
pub enum Attempt {
    Answered(Reply, Health),
    /// The worker was gone before it could be asked.
    Undelivered,
    /// The worker crashed or hung.
    Lost(Reply),
    /// What came was no answer. The text says so as an error of the run would.
    Garbled(Reply, String),
}

/// After any attempt but an answered one, the worker has ended.
pub fn attempt(worker: &mut Worker, call: &Call, limit: Duration) -> Result<Attempt, String> {
    let answered = match worker.ask(&Request::Call(Cow::Borrowed(call)), &mut Clock::start(limit)) {
        Ok(Answer::Outcome(Outcome::Returned(tensors), health)) => {
            check(call, &tensors).map(|()| (Outcome::Returned(tensors), health))
        }
        Ok(Answer::OfViews(gradients)) => {
            check(call, &gradients).map(|()| (of_storages(call, gradients), Health::Sound))
        }
        Ok(Answer::Outcome(outcome, health)) => Ok((outcome, health)),
        Ok(Answer::Fault(message)) => {
            worker.take_printed();
            return Err(format!("op {:?}: {message}", call.op));
        }
        Ok(_) => Err(Failure::out_of_turn()),
        Err(Failure::Unsendable(error)) => {
            return Err(format!("op {:?} was given {error}", call.op));
        }
        Err(failure) => Err(failure),
    };
    let failure = match answered {
        Ok((outcome, health)) => {
            return Ok(Attempt::Answered(
                Reply { outcome, printed: worker.take_printed() },
                health,
            ));
        }
        Err(failure) => failure,
    };
    let (ending, printed) = worker.end(&failure);
    let error = with_output(format!("the worker {}", failure.describe(&ending)), &printed);
    let crashed =
        |how: &str| Reply { outcome: Outcome::Crashed(how.into()), printed: printed.clone() };
    Ok(match failure {
        Failure::Undelivered => Attempt::Undelivered,
        Failure::Died => Attempt::Lost(crashed(&ending)),
        Failure::TimedOut(_) => Attempt::Lost(Reply { outcome: Outcome::Hung(limit), printed }),
        Failure::DiedInFrame => Attempt::Garbled(crashed(&ending), error),
        // Without details, since garbage differs from run to run.
        _ => Attempt::Garbled(crashed("garbled its answer"), error),
    })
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
