//! The errors of starting, describing and calling a worker.
//!
//! Each of them ends the run. A kernel that crashes or hangs is not an error: that is the outcome
//! of its call.

use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use opinfo_wire::error::FrameError;

use super::failure::{NoResponse, Termination, WorkerFailure, quote_printed};
use crate::worker::description::DescriptionError;

/// What a worker was started for. An error names the worker by it.
#[derive(Debug, Clone)]
pub enum Purpose {
    Describing,
    /// Running kernels on the device of this name.
    Device(String),
    /// Computing references. The error follows a mention of the reference.
    References,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Describing => f.write_str("the worker"),
            Self::Device(name) => write!(f, "the worker for device {name:?}"),
            Self::References => f.write_str("the worker that computes it"),
        }
    }
}

/// A worker's own report of a mistake in itself or in its adapter.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", quote_printed(.printed))]
pub struct ReportedFault {
    pub message: String,
    pub printed: String,
}

/// Why a worker did not start, or did not open its device.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is explained by its message")]
pub enum StartError {
    #[error("device {device:?} needs at least one worker")]
    NoWorkersAllowed { device: String },
    #[error("cannot lock device {device:?} at {path:?}: {error}")]
    Lock { device: String, path: PathBuf, error: io::Error },
    #[error("cannot start {program} as {purpose}: {error}")]
    Spawn { program: String, purpose: Purpose, error: io::Error },
    #[error("{purpose} died as it started: {termination}{}", quote_printed(.printed))]
    Died { purpose: Purpose, termination: Termination, printed: String },
    #[error("{purpose} did not start within {limit:?}{}", quote_printed(.printed))]
    TimedOut { purpose: Purpose, limit: Duration, printed: String },
    #[error("{purpose} {failure}")]
    Failed { purpose: Purpose, failure: Box<WorkerFailure> },
    #[error(transparent)]
    Fault(#[from] ReportedFault),
    #[error("device {device:?} opened once, but not again: {reason}")]
    DeviceVanished { device: String, reason: String },
}

impl StartError {
    pub(super) fn from_failure(purpose: Purpose, failure: Box<WorkerFailure>) -> Self {
        match failure.cause {
            NoResponse::DiedWhileIdle | NoResponse::Died => {
                Self::Died { purpose, termination: failure.termination, printed: failure.printed }
            }
            NoResponse::TimedOut(limit) => {
                Self::TimedOut { purpose, limit, printed: failure.printed }
            }
            _ => Self::Failed { purpose, failure },
        }
    }
}

/// Why a worker gave no usable description of its backend.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is explained by its message")]
pub enum DescribeError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("the worker {0}")]
    Failed(Box<WorkerFailure>),
    #[error(transparent)]
    Fault(#[from] ReportedFault),
    #[error("the worker is ill described: {error}{}", quote_printed(.printed))]
    Invalid { error: Box<DescriptionError>, printed: String },
}

/// Why a call has no outcome.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant is explained by its message")]
pub enum CallError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error("op {op:?} was given {error}")]
    Unsendable { op: String, error: FrameError },
    #[error("op {op:?}: {message}")]
    Fault { op: String, message: String },
    #[error("the worker {0}")]
    Failed(Box<WorkerFailure>),
    #[error("the worker answers no call. Even on one that names no op, it {0}")]
    AnswersNoCall(Box<WorkerFailure>),
    #[error("the workers of device {device:?} end before they take a call")]
    WorkersDieWhileIdle { device: String },
}
