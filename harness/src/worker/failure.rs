//! Why a worker gave no answer, and how an error says so.

use std::time::Duration;

use opinfo_wire::frame::FrameError;
use opinfo_wire::message::senseless;

use super::memory::Excess;

/// Why no answer came.
pub enum Failure {
    /// The request is too large for a frame.
    Unsendable(FrameError),
    /// The worker was gone before the request.
    Undelivered,
    Died,
    DiedInFrame,
    TimedOut(Duration),
    CutShort,
    OutOfMemory(Excess),
    Garbled(FrameError),
}

impl Failure {
    pub fn out_of_turn() -> Self {
        Self::Garbled(out_of_turn())
    }

    /// What the worker did. `ending` is how its process ended.
    pub fn describe(&self, ending: &str) -> String {
        match self {
            Self::Unsendable(error) => format!("cannot be sent {error}"),
            Self::Undelivered | Self::Died => format!("died: {ending}"),
            Self::DiedInFrame => format!("sent a truncated frame and died: {ending}"),
            Self::TimedOut(limit) => format!("did not answer within {limit:?}"),
            Self::CutShort => "sent a truncated frame".to_owned(),
            Self::OutOfMemory(Excess::Starved) => "was ended, since the machine is short of memory. Free some, or run fewer workers with OPINFO_WORKERS".to_owned(),
Self::OutOfMemory(_) => "took too much memory".to_owned(),
            Self::Garbled(error) => format!("sent {error}"),
        }
    }
}

pub fn out_of_turn() -> FrameError {
    senseless("it answers nothing that was asked")
}

/// Adds to an error what the worker printed. The margin keeps its lines from passing for ours.
pub fn with_output(error: String, printed: &str) -> String {
    match printed.trim() {
        "" => error,
        text => format!("{error}\nit printed:\n| {}", text.replace('\n', "\n| ")),
    }
}
