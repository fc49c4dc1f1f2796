//! The one error type of the command. `main` prints it and exits with 2.
//!
//! Folders import one way, so a subcommand's folder either returns [`Error`] itself, or has an
//! error type of its own that is wrapped here. It cannot do both.

use std::io;
use std::path::PathBuf;

use opinfo_core::UnknownName;
use opinfo_reports::ReadError;

use crate::init::InitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Init(#[from] InitError),
    #[error(transparent)]
    ReadResults(#[from] ReadError),
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("{}: holds no result file", .dir.display())]
    NoResultFile { dir: PathBuf },
    #[error("there is no target/opinfo here or above; run the tests first, or name a result file")]
    NoResultDirectory,
    /// A run that ended in an error has marked the results of the run before it as stale.
    #[error("{}: {staleness}", .path.display())]
    StaleResults { path: PathBuf, staleness: String },
    #[error("put `--` before the worker's command, as in `opinfo run -- {worker}`")]
    NoWorkerCommand { worker: String },
    #[error("cannot print: {0}")]
    Print(io::Error),
    // BRIDGE: use a variant with data
    #[error("{0}")]
    Untyped(String),
}

// BRIDGE: use a variant with data
impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Untyped(message)
    }
}
