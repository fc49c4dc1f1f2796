//! Runs the samples of a cell and gives it a status.

mod bench;
mod bridge;
mod chain;
mod detour;
mod diagnose;
mod error;
mod infer;
mod measure;
mod prober;
mod queue;
mod route;
mod runner;
mod shrink;
mod stops;
mod suggest;
mod tally;

pub use error::{ProbeError, SetupError, SetupProblem, WorkaroundMistake};
pub use prober::OpProber;
pub use runner::{CallRunner, RunnerError};
pub use suggest::CastAttempt;

pub use crate::call::{Outcome, Reply, Stage};

pub use self::bridge::{Prober, Runner}; // BRIDGE: use OpProber and CallRunner
pub use crate::samples::SampleOptions as Search; // BRIDGE: use samples::SampleOptions
pub use CastAttempt as Tried; // BRIDGE: use CastAttempt
