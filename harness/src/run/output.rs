//! The result files of an output directory.

use std::path::{Path, PathBuf};

use opinfo_reports::{Heading, Results};

use opinfo_reports::files::DirLock;

/// One backend's place in an output directory, which no other run writes to meanwhile.
pub struct Output {
    latest: PathBuf,
    /// Where the last whole run is kept while the latest is a part.
    whole: PathBuf,
    lock: DirLock,
}

impl Output {
    pub fn lock(dir: &Path, backend: &str) -> Result<Self, String> {
        let [latest, whole] =
            ["json", "whole.json"].map(|end| dir.join(format!("{backend}.{end}")));
        let lock = DirLock::take(dir)?;
        opinfo_reports::check_directory(dir, backend)?;
        Ok(Self { latest, whole, lock })
    }

    /// Notes in the result files, and in their reports, that a later run ended in an error.
    pub fn mark_stale(&self, error: &str) -> Result<(), String> {
        let marked = |path: &PathBuf| {
            let Ok(results) = Results::read(path) else { return Ok(None) };
            let results = Results { stale: Some(error.to_owned()), ..results };
            self.lock.replace(path, &results.to_json()).map(|()| Some(results))
        };
        marked(&self.whole)?;
        marked(&self.latest)?.map_or(Ok(()), |latest| self.render(&latest).map(drop))
    }

    /// What the result file holds now, if that is of this nextest run.
    pub fn earlier_in(&self, run: &str) -> Option<Results> {
        let is_of_run = Heading::read(&self.latest)?.run? == run;
        is_of_run.then(|| Results::read(&self.latest).ok())?
    }

    /// Writes the result file. A part never replaces a whole run, which is kept until the next one.
    pub fn write(&self, results: &Results) -> Result<PathBuf, String> {
        let holds_whole = || Heading::read(&self.latest).is_some_and(|heading| heading.whole);
        let keep_whole = || match !results.is_whole() && holds_whole() {
            true => self.lock.rename(&self.latest, &self.whole),
            false => Ok(()),
        };
        self.lock.replace_after(&self.latest, &results.to_json(), keep_whole)?;
        if results.is_whole() {
            self.lock.remove(&self.whole)?;
        }
        Ok(self.latest.clone())
    }

    /// Writes the reports of the results that were just written. Returns those worth opening.
    pub fn render(&self, results: &Results) -> Result<Vec<PathBuf>, String> {
        opinfo_reports::publish(&self.lock, results)
    }
}
