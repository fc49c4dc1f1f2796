//! Writes the reports of an output directory, for a test run or for `opinfo report --out`.

use std::path::{Path, PathBuf};

use super::error::StoreError;
use super::ownership::FileKind;
use super::parallel::in_parallel;
use super::run_files::RunFiles;
use super::{inputs, page};
use crate::files::{DirectoryLock, FileNames};
use crate::formats::html;
use crate::results::Results;

/// Fails if a run of this backend would replace a file in the directory that opinfo did not write.
pub fn check_directory(dir: &Path, backend: &str) -> Result<(), StoreError> {
    for files in [RunFiles::new(dir, backend), RunFiles::of_whole_run(dir, backend)] {
        FileKind::Results.check_replaceable(&files.results())?;
        files.check_reports_replaceable()?;
    }
    FileKind::HtmlPage.check_replaceable(&page::path(dir))
}

/// Writes the reports of a run whose result file is already in the locked directory, and updates
/// `index.html`. Returns the files that a user would open first.
pub fn publish(lock: &DirectoryLock, results: &Results) -> Result<Vec<PathBuf>, StoreError> {
    let dir = lock.dir();
    let latest = RunFiles::new(dir, &results.backend);
    update_whole_run(lock, &latest, &RunFiles::of_whole_run(dir, &results.backend))?;
    let (written, html) =
        in_parallel(|| latest.write_reports(lock, results), || page::render(dir, results));
    written?;
    latest.mark_reports_current();
    lock.refresh(&page::path(dir), &html?)?;
    Ok([vec![latest.main_report(), page::path(dir)], inputs::write(lock, results)?].concat())
}

/// Gives `BACKEND.whole.json` its own reports while it exists, and removes them once it is gone.
fn update_whole_run(
    lock: &DirectoryLock,
    latest: &RunFiles<'_>,
    whole: &RunFiles<'_>,
) -> Result<(), StoreError> {
    let kept = whole.results();
    if !kept.is_file() {
        return whole.remove_reports(lock);
    }
    if whole.reports_are_from(&kept) {
        return Ok(());
    }
    // Usually the result file has just been renamed, and its reports still have their old names.
    if latest.reports_are_from(&kept) {
        return latest.move_reports_to(lock, whole);
    }
    if let Ok(results) = Results::read(&kept) {
        whole.write_reports(lock, &results)?;
        whole.mark_reports_current();
    }
    Ok(())
}

/// Writes every report of some runs into a directory, and one page of them all. Returns the files
/// that a user would open first.
pub fn write_reports(dir: &Path, runs: &[Results]) -> Result<Vec<PathBuf>, StoreError> {
    let lock = DirectoryLock::take(dir)?;
    let mut stems = FileNames::default();
    let run_files: Vec<_> =
        runs.iter().map(|results| RunFiles::new(dir, &stems.take(&results.backend))).collect();
    run_files.iter().try_for_each(RunFiles::check_reports_replaceable)?;
    FileKind::HtmlPage.check_replaceable(&page::path(dir))?;

    for (results, files) in runs.iter().zip(&run_files) {
        files.write_reports(&lock, results)?;
    }
    lock.refresh(&page::path(dir), &html::render(runs))?;
    Ok(run_files.iter().map(RunFiles::main_report).chain([page::path(dir)]).collect())
}
