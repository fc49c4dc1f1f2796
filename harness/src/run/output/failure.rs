//! Makes the failures that a result file records. They name files from the root of the repository,
//! as a code review does.

use std::env;
use std::path::{Path, PathBuf};

use opinfo_reports::results::GateFailure;

use crate::messages::failure::FailureMessage;
use crate::suite::Location;

/// `trial` is empty for a failure that belongs to no single trial.
pub fn failure_at(trial: &str, message: &FailureMessage) -> GateFailure {
    let (file, line) = file_and_line(&Location::of_source(&message.source)).unzip();
    GateFailure { trial: trial.to_owned(), message: message.text.clone(), file, line }
}

pub fn failure_without_source(trial: &str, message: String) -> GateFailure {
    GateFailure { trial: trial.to_owned(), message, file: None, line: None }
}

/// Returns `None` for a location without a line.
pub(super) fn file_and_line(location: &Location) -> Option<(String, u32)> {
    let line = location.line?.try_into().ok()?;
    Some((from_repository_root(&location.file).unwrap_or_else(|| location.file.clone()), line))
}

fn from_repository_root(file: &str) -> Option<String> {
    let current_dir = env::current_dir().ok()?.canonicalize().ok()?;
    // The compiler names a file from the root of its workspace, which is this directory or a
    // parent.
    let path = current_dir.ancestors().find_map(|dir| dir.join(file).canonicalize().ok())?;
    let parts = path.strip_prefix(repository_root(&current_dir)).ok()?.iter();
    Some(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

fn repository_root(current_dir: &Path) -> PathBuf {
    let checkout = current_dir.ancestors().find(|dir| dir.join(".git").exists());
    let workspace = || Path::new(&env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok();
    checkout.map(Path::to_owned).or_else(workspace).unwrap_or_else(|| current_dir.to_owned())
}
