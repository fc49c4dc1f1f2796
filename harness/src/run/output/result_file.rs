//! Replaces a backend's result file, without ever losing its last whole run.

use std::path::{Path, PathBuf};

use opinfo_reports::files::{DirectoryLock, FileError};
use opinfo_reports::results::{Results, ResultsHeader};
use opinfo_reports::store::{self, StoreError};

/// A backend's result file in an output directory. The directory is locked while this exists.
pub struct ResultFile {
    /// `BACKEND.json`
    pub path: PathBuf,
    /// `BACKEND.whole.json`, which keeps the last whole run while the latest run is partial.
    whole_path: PathBuf,
    lock: DirectoryLock,
}

impl ResultFile {
    pub fn path_in(dir: &Path, backend: &str) -> PathBuf {
        dir.join(format!("{backend}.json"))
    }

    pub fn lock(dir: &Path, backend: &str) -> Result<Self, StoreError> {
        let lock = DirectoryLock::take(dir)?;
        store::check_directory(dir, backend)?;
        let path = Self::path_in(dir, backend);
        Ok(Self { whole_path: path.with_extension("whole.json"), path, lock })
    }

    /// The results in the file, if they are from this nextest run.
    pub fn read_if_from(&self, shared_run: &str) -> Option<Results> {
        let is_from_run = ResultsHeader::read(&self.path)?.run? == shared_run;
        is_from_run.then(|| Results::read(&self.path).ok())?
    }

    pub fn write(&self, results: &Results) -> Result<(), FileError> {
        let holds_whole_run = || ResultsHeader::read(&self.path).is_some_and(|header| header.whole);
        let keep_whole_run = || match !results.is_whole() && holds_whole_run() {
            true => self.lock.rename(&self.path, &self.whole_path),
            false => Ok(()),
        };
        self.lock.replace_after(&self.path, &results.to_json(), keep_whole_run)?;
        if results.is_whole() {
            self.lock.remove(&self.whole_path)?;
        }
        Ok(())
    }

    /// Writes the reports of the results that were just written. Returns those worth opening.
    pub fn write_reports(&self, results: &Results) -> Result<Vec<PathBuf>, StoreError> {
        store::publish(&self.lock, results)
    }

    /// Notes in both result files, and in the reports, that a later run ended in this error.
    pub(super) fn mark_stale(&self, error: &str) -> Result<(), StoreError> {
        let mark = |path: &Path| {
            let Ok(results) = Results::read(path) else { return Ok(None) };
            let results = Results { stale: Some(error.to_owned()), ..results };
            self.lock.replace(path, &results.to_json()).map(|()| Some(results))
        };
        mark(&self.whole_path)?;
        if let Some(latest) = mark(&self.path)? {
            self.write_reports(&latest)?;
        }
        Ok(())
    }
}
