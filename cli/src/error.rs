//! The one error type of the command. `main` prints it and exits with 2.
//!
//! `init` has an error type of its own, which is wrapped here, so `init` must not import this file.

use std::io;
use std::path::PathBuf;

use opinfo_check_model::{CheckError, DeviceError};
use opinfo_core::UnknownName;
use opinfo_reports::files::FileError;
use opinfo_reports::results::ReadError;
use opinfo_reports::store::StoreError;

use crate::init::InitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Init(#[from] InitError),
    #[error(transparent)]
    CheckModel(#[from] CheckError),
    #[error(transparent)]
    File(#[from] FileError),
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
    #[error(transparent)]
    WriteReports(#[from] StoreError),
    #[error("{backend} binds {op}, but it did not run")]
    OpDidNotRun { backend: String, op: String },
    #[error("{op} is a standard op, but no backend in these results binds it")]
    OpNotBound { op: String },
    #[error("in these results, {0}")]
    OpNotInResults(UnknownName),
    #[error("{}: {error}", .path.display())]
    UnknownDevice { path: PathBuf, error: UnknownName },
    #[error("none of these backends has such a device")]
    NoSuchDevice,
    #[error(
        "no device is in both files; choose with --old-device ({}) and --new-device ({})",
        .old.join(", "),
        .new.join(", ")
    )]
    NoCommonDevice { old: Vec<String>, new: Vec<String> },
    #[error("{} and {} have no cell that can be compared", .old.display(), .new.display())]
    NoCommonCell { old: PathBuf, new: PathBuf },
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error("{}: is no report of an audit, so it is not replaced", .path.display())]
    NotAnAudit { path: PathBuf },
    #[error("{}: {error}", .path.display())]
    AuditFile { path: PathBuf, error: io::Error },
    #[error("cannot start {program}: {error}")]
    Start { program: String, error: io::Error },
    #[error("cannot talk to the Python package, which must be of this release: {0}")]
    Caller(io::Error),
    #[error("cannot print: {0}")]
    Print(io::Error),
}
