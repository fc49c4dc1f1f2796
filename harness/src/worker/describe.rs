//! Asks a worker what it has.

use std::time::Duration;

use opinfo_wire::answer::Answer;
use opinfo_wire::message::parse;
use opinfo_wire::request::Request;

use super::Launch;
use super::clock::Clock;
use super::description::Description;
use super::failure::Failure;
use super::process::Worker;
use crate::suite::Suite;

const WHO: &str = "the worker";

/// The suite of any program that speaks the protocol. `limit` is how long it may take to tell.
pub fn describe(launch: Launch, limit: Duration) -> Result<(Suite, Launch), String> {
    let (launch, mut clock) = (launch.foreign(), Clock::start(limit));
    let mut worker = Worker::start(&launch.sharing_cores(), &mut clock, WHO)?;
    let description: Description = match worker.ask(&Request::Describe, &mut clock) {
        Ok(Answer::Description(header)) => {
            parse(&header).map_err(|error| worker.blame(WHO, &Failure::Garbled(error)))?
        }
        Ok(Answer::Fault(message)) => return Err(worker.with_printed(message)),
        Ok(_) => return Err(worker.blame(WHO, &Failure::out_of_turn())),
        Err(failure) => return Err(worker.blame(WHO, &failure)),
    };
    let suite = description.into_suite(&launch, limit);
    let suite =
        suite.map_err(|error| worker.with_printed(format!("{WHO} is ill described: {error}")))?;
    worker.take_printed();
    launch.keep(worker);
    Ok((suite, launch))
}
