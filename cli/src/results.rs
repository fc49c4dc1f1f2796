//! Finds and reads the result files that a subcommand is given.

use std::env;
use std::path::{Path, PathBuf};

use opinfo_reports::results::Results;
use opinfo_reports::store::result_files;

use crate::error::Error;

/// Reads each path, which is a result file or a directory of them. Without any path, it reads the
/// results that the last test run wrote.
pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Results>, Error> {
    if paths.is_empty() {
        let dir = directory_from_env().or_else(nearest_directory);
        return read_all(&[dir.ok_or(Error::NoResultDirectory)?]);
    }
    let mut files = Vec::new();
    for path in paths {
        let found = if path.is_dir() { result_files(path)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Error::NoResultFile { dir: path.clone() });
        }
        files.extend(found);
    }
    files.iter().map(|file| Ok(Results::read(file)?)).collect()
}

/// Reads one result file, and refuses it if a later run has marked it as stale.
pub fn read_current(path: &Path) -> Result<Results, Error> {
    let results = Results::read(path)?;
    match results.staleness() {
        Some(staleness) => Err(Error::StaleResults { path: path.to_owned(), staleness }),
        None => Ok(results),
    }
}

/// The directory that a test run writes to, if `OPINFO_OUT` or `CARGO_TARGET_DIR` sets it.
pub fn directory_from_env() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("OPINFO_OUT").or_else(|| Some(variable("CARGO_TARGET_DIR")?.join("opinfo")))
}

/// The nearest `target/opinfo`, in the current directory or above it.
fn nearest_directory() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    here.ancestors().map(|dir| dir.join("target/opinfo")).find(|dir| dir.is_dir())
}
