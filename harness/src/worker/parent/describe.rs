//! Asks a worker for its backend's name, devices and ops.

use std::sync::Arc;
use std::time::Duration;

use opinfo_wire::error::MessageError;
use opinfo_wire::header;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;

use super::clock::Clock;
use super::error::{DescribeError, Purpose};
use super::launcher::Launcher;
use super::process::WorkerProcess;
use super::references::ReferenceWorkers;
use crate::suite::Suite;
use crate::worker::description::Description;

/// Builds the suite of any program that speaks the protocol, and returns it with the launcher to
/// use for that suite's workers.
///
/// `limit` is how long the program may take to start and describe itself, and later to compute one
/// reference.
pub fn describe(
    mut launcher: Launcher,
    limit: Duration,
) -> Result<(Suite, Launcher), DescribeError> {
    launcher.is_foreign = true;
    let program = launcher.program.with_thread_limits();
    let mut clock = Clock::start(limit);
    let mut worker = WorkerProcess::start(&program, None, &Purpose::Describing, &mut clock)?;
    let description = ask_for_description(&mut worker, &mut clock)?;
    let printed = worker.take_printed();

    let references = ReferenceWorkers::new(program, limit);
    let suite = description
        .into_suite(Arc::new(move |request| Ok(references.compute(request)?)))
        .map_err(|error| DescribeError::Invalid { error: Box::new(error), printed })?;
    launcher.keep_as_spare(worker);
    Ok((suite, launcher))
}

fn ask_for_description(
    worker: &mut WorkerProcess,
    clock: &mut Clock,
) -> Result<Description, DescribeError> {
    let cause = match worker.ask(&Request::Describe, clock) {
        Ok(Response::Description(json)) => match header::parse(&json) {
            Ok(description) => return Ok(description),
            Err(error) => match Description::unreadable_part(&json) {
                Some(error) => {
                    let (error, printed) = (Box::new(error), worker.take_printed());
                    return Err(DescribeError::Invalid { error, printed });
                }
                None => error.into(),
            },
        },
        Ok(Response::Fault(message)) => return Err(worker.reported_fault(message).into()),
        Ok(_) => MessageError::UnexpectedResponse.into(),
        Err(cause) => cause,
    };
    Err(DescribeError::Failed(worker.end_for_error(cause)))
}
