//! Names files as a code review does: from the root of the repository.

use std::env;
use std::path::{Path, PathBuf};

use opinfo_reports::Failure;

use crate::suite::catalog::file_and_line;

/// A failure that points at `source`, which is `file:line`.
pub fn failure(trial: &str, message: String, source: Option<&str>) -> Failure {
    let (file, line) =
        source.map(file_and_line).and_then(|(file, line)| Some((file, line?))).unzip();
    Failure { trial: trial.to_owned(), message, file: file.map(relative), line }
}

/// The compiler names a file from the root of its workspace, which lies here or above.
fn relative(file: &str) -> String {
    let within_root = || {
        let here = env::current_dir().ok()?.canonicalize().ok()?;
        let found = here.ancestors().find_map(|dir| dir.join(file).canonicalize().ok())?;
        let parts = found.strip_prefix(root(&here)).ok()?.iter().map(|part| part.to_string_lossy());
        Some(parts.collect::<Vec<_>>().join("/"))
    };
    within_root().unwrap_or_else(|| file.to_owned())
}

fn root(here: &Path) -> PathBuf {
    let checkout = here.ancestors().find(|dir| dir.join(".git").exists()).map(Path::to_owned);
    let workspace = || Path::new(&env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok();
    checkout.or_else(workspace).unwrap_or_else(|| here.to_owned())
}
