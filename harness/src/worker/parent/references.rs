//! Computes the references of the ops that a foreign worker defines itself.
//!
//! These workers open no device and run no kernel, so a faulty kernel cannot corrupt a reference.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use opinfo_core::probe::Outcome;
use opinfo_core::{EvalError, Tensor};
use opinfo_wire::error::MessageError;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;

use super::clock::Clock;
use super::error::{Purpose, StartError};
use super::failure::WorkerFailure;
use super::process::WorkerProcess;
use super::program::Program;
use crate::sync::locked;

/// Why a reference has no outputs.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ReferenceError {
    #[error(transparent)]
    Start(Arc<StartError>),
    #[error("{} {}", Purpose::References, .0)]
    WorkerFailed(Arc<WorkerFailure>),
    /// The reference itself failed, with this message.
    #[error("{0}")]
    Reported(String),
    /// The reference is not defined for the call, for this reason.
    #[error("{0}")]
    Refused(String),
    #[error("an output is null")]
    NullOutput,
}

impl From<ReferenceError> for EvalError {
    fn from(error: ReferenceError) -> Self {
        match error {
            ReferenceError::Refused(reason) => Self::Invalid(reason),
            other => Self::Panicked(other.to_string()),
        }
    }
}

/// The workers that compute references. One is started whenever a thread finds none idle.
pub struct ReferenceWorkers {
    program: Program,
    /// How long a worker may take to start, and to compute one reference.
    limit: Duration,
    idle: Mutex<Vec<WorkerProcess>>,
    /// Set once a worker has failed. That ends the run, so other threads get the same error at once
    /// and do not each wait out a time limit.
    fatal_error: Mutex<Option<ReferenceError>>,
}

impl ReferenceWorkers {
    pub fn new(program: Program, limit: Duration) -> Self {
        Self { program, limit, idle: Mutex::default(), fatal_error: Mutex::default() }
    }

    /// Returns the tensors that answer a request for a reference or a formula.
    pub fn compute(&self, request: &Request<'_>) -> Result<Vec<Tensor>, ReferenceError> {
        if let Some(error) = &*locked(&self.fatal_error) {
            return Err(error.clone());
        }
        self.ask(request).inspect_err(|error| {
            if matches!(error, ReferenceError::Start(_) | ReferenceError::WorkerFailed(_)) {
                *locked(&self.fatal_error) = Some(error.clone());
            }
        })
    }

    fn ask(&self, request: &Request<'_>) -> Result<Vec<Tensor>, ReferenceError> {
        let mut worker = self.idle_or_new_worker()?;
        let outputs = worker
            .ask(request, &mut Clock::start(self.limit))
            .and_then(|response| match response {
                Response::Outcome(Outcome::Returned(outputs), _) => {
                    Ok(outputs.into_iter().collect::<Option<_>>().ok_or(ReferenceError::NullOutput))
                }
                Response::Outcome(Outcome::Refused { message, .. }, _) => {
                    Ok(Err(ReferenceError::Refused(message)))
                }
                Response::Fault(message)
                | Response::Outcome(Outcome::Panicked { message, .. }, _) => {
                    Ok(Err(ReferenceError::Reported(message)))
                }
                _ => Err(MessageError::UnexpectedResponse.into()),
            })
            .map_err(|cause| ReferenceError::WorkerFailed(worker.end_for_error(cause).into()))?;
        // What a reference prints is not shown.
        worker.take_printed();
        locked(&self.idle).push(worker);
        outputs
    }

    fn idle_or_new_worker(&self) -> Result<WorkerProcess, ReferenceError> {
        if let Some(worker) = locked(&self.idle).pop() {
            return Ok(worker);
        }
        let mut clock = Clock::start(self.limit);
        WorkerProcess::start(&self.program, None, &Purpose::References, &mut clock)
            .map_err(|error| ReferenceError::Start(Arc::new(error)))
    }
}
