//! How a worker failed: why a request got no response, and how the process ended.

use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, io};

use opinfo_wire::error::{FrameError, MessageError};

use super::memory::MemoryExcess;
use crate::worker::os;

/// Why a request got no response.
#[derive(Debug)]
pub enum NoResponse {
    /// The request is too large for a frame.
    Unsendable(FrameError),
    /// The worker was dead before it got any of the request.
    DiedWhileIdle,
    /// The worker died, or closed its pipes, without sending anything.
    Died,
    /// The worker died after it had sent part of a frame.
    DiedMidFrame,
    /// The worker sent nothing within this time limit.
    TimedOut(Duration),
    /// The worker sent only part of a frame within the time limit.
    TimedOutMidFrame,
    /// The worker took too much memory.
    OutOfMemory(MemoryExcess),
    /// The worker sent something that is not a valid response.
    Garbled(FrameError),
}

impl From<MessageError> for NoResponse {
    fn from(error: MessageError) -> Self {
        Self::Garbled(error.into())
    }
}

/// How a worker's process ended. The text goes into result files as the cause of a crash.
#[derive(Debug)]
pub enum Termination {
    /// It exited, or died of a signal.
    Status(ExitStatus),
    /// The Rust runtime aborted it after a stack overflow.
    StackOverflow,
    /// A kernel closed the protocol's pipes, so the worker exited or had to be killed.
    ClosedPipes,
    /// The system could not say how it ended.
    Unknown(io::Error),
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => f.write_str(&os::describe_exit(*status)),
            Self::StackOverflow => f.write_str("stack overflow"),
            Self::ClosedPipes => f.write_str("closed its pipes"),
            Self::Unknown(error) => write!(f, "lost: {error}"),
        }
    }
}

/// A worker that gave no response, and whose process has ended.
///
/// The text completes a sentence that starts with "the worker".
#[derive(Debug)]
pub struct WorkerFailure {
    pub cause: NoResponse,
    pub termination: Termination,
    /// What the worker printed before it ended.
    pub printed: String,
}

impl fmt::Display for WorkerFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cause, termination, printed } = self;
        match cause {
            NoResponse::Unsendable(error) => write!(f, "cannot be sent {error}"),
            NoResponse::DiedWhileIdle | NoResponse::Died => write!(f, "died: {termination}"),
            NoResponse::DiedMidFrame => write!(f, "sent a truncated frame and died: {termination}"),
            NoResponse::TimedOut(limit) => write!(f, "did not answer within {limit:?}"),
            NoResponse::TimedOutMidFrame => f.write_str("sent a truncated frame"),
            NoResponse::OutOfMemory(MemoryExcess::MachineIsShort) => f.write_str(
                "was ended, since the machine is short of memory. Free some, or run fewer workers \
                 with OPINFO_WORKERS",
            ),
            NoResponse::OutOfMemory(_) => f.write_str("took too much memory"),
            NoResponse::Garbled(error) => write!(f, "sent {error}"),
        }?;
        f.write_str(&quote_printed(printed))
    }
}

/// Formats what a worker printed for the end of an error. Each line gets a margin, so that it
/// cannot be mistaken for a line of opinfo's.
pub fn quote_printed(printed: &str) -> String {
    match printed.trim() {
        "" => String::new(),
        text => format!("\nit printed:\n| {}", text.replace('\n', "\n| ")),
    }
}
