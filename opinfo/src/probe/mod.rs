//! Measures a cell: runs its samples, and turns their verdicts into a status and findings.
//!
//! Start reading at `prober.rs`. For each cell, `measure.rs` sends the samples that `select.rs`
//! chooses, `tally.rs` collects the verdicts, and `diagnose.rs` explains each group of failures.

mod abort;
mod advertised;
mod cause;
mod cell_runner;
mod chain;
#[cfg(test)]
mod coverage;
mod crashes;
mod diagnose;
mod error;
mod infer;
mod loss;
mod measure;
mod prober;
mod propose;
mod queue;
mod repeat;
mod route;
mod runner;
mod seeds;
mod select;
mod shrink;
mod shrink_path;
mod suggest;
mod tally;
mod workaround;

pub use diagnose::RecordedPaths;
pub use error::{ProbeError, SetupError, SetupProblem, WorkaroundMistake};
pub use prober::OpProber;
pub use runner::{CallRunner, RunnerError};
pub use suggest::CastAttempt;

pub use crate::call::{Outcome, Reply, Stage};
