//! What comes of running a call.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::tensor::Tensor;

/// A worker's reply to one call.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    /// What came of the call.
    pub outcome: Outcome,
    /// What the worker printed meanwhile, on stdout and stderr.
    pub printed: String,
}

impl Reply {
    /// The reply that stands in for a call that is not sent.
    pub(crate) fn not_covered() -> Self {
        Self { outcome: Outcome::NotCovered, printed: String::new() }
    }
}

/// What came of a call.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The outputs, none of them missing. The written operands come last. For a backward call, one
    /// entry for each input that wants a gradient.
    Returned(Vec<Option<Tensor>>),
    /// The library returned an error.
    Refused {
        /// The part of the call in which it happened.
        stage: Stage,
        /// The error's text.
        message: String,
    },
    /// The library panicked.
    Panicked {
        /// The part of the call in which it happened.
        stage: Stage,
        /// The panic's text.
        message: String,
        /// `file:line`, without the directories of this machine.
        location: String,
    },
    /// The call returned, but the operand of this name no longer holds what was uploaded. If the
    /// kernel writes the operand, its storage has changed outside the view.
    ChangedInput(String),
    /// A result shares its memory with the operand of this name, or else with the result of the next
    /// call.
    SharedMemory(Option<String>),
    /// The call cannot be made: the library has no such view, its binding cannot pass a scalar, or a
    /// `huge` call takes too much memory.
    NotCovered,
    /// The worker died, as described: "SIGSEGV", "stack overflow", "exit status 3".
    Crashed(String),
    /// No answer came within this limit.
    Hung(Duration),
}

/// The part of a call in which it failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Copying an operand to the device.
    Upload,
    /// Taking a view of an operand.
    View,
    /// The kernel.
    Forward,
    /// Differentiation.
    Backward,
    /// Reading a result back, which is where lazy devices fail.
    Download,
}
