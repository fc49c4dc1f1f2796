//! The reports of an output directory.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{panic, slice, thread};

use super::ownership::{IMPRINT, Output};
use crate::files::names::FileNames;
use crate::files::{self, DirLock};
use crate::{Results, csv, html, junit, markdown, results};

const PAGE: &str = "index.html";

/// Fails if a run of this backend would replace a file in the directory that opinfo did not write.
pub fn check_directory(dir: &Path, backend: &str) -> Result<(), String> {
    for stem in [backend.to_owned(), format!("{backend}.whole")] {
        Output::Results.check_place(&dir.join(format!("{stem}.json")))?;
        check_reports(dir, &stem)?;
    }
    Ok(())
}

fn check_reports(dir: &Path, stem: &str) -> Result<(), String> {
    for (output, ending) in
        [(Output::Matrix, "md"), (Output::Table, "csv"), (Output::Trials, "junit.xml")]
    {
        output.check_place(&dir.join(format!("{stem}.{ending}")))?;
    }
    Output::Page.check_place(&dir.join(PAGE))
}

/// Writes the reports of a run whose result file is in the directory, and the page of all the
/// result files there. Returns the files that are worth opening.
///
/// While `BACKEND.whole.json` keeps a whole run beside a part, its reports are kept too.
pub fn publish(lock: &DirLock, results: &Results) -> Result<Vec<PathBuf>, String> {
    let latest = Reports::named(lock, &results.backend);
    let whole = Reports::named(lock, &format!("{}.whole", results.backend));
    if !whole.results.is_file() {
        whole.remove()?;
    } else if !whole.are_of(&whole.results) {
        if latest.are_of(&whole.results) {
            latest.move_to(&whole)?;
        } else if let Ok(kept) = Results::read(&whole.results) {
            whole.write(&kept)?;
            whole.seal();
        }
    }
    let (written, page) = both(|| latest.write(results), || page(&latest, &whole, results));
    written?;
    latest.seal();
    let path = lock.dir().join(PAGE);
    lock.refresh(&path, &page?)?;
    Ok(vec![latest.matrix, path])
}

/// The data of every other result file is taken from the present page, if that has it.
fn page(latest: &Reports<'_>, whole: &Reports<'_>, results: &Results) -> Result<String, String> {
    let dir = latest.lock.dir();
    let present = Some(dir.join(PAGE)).filter(|page| page.is_file());
    let present = present.and_then(|page| files::read_at_most(&page, results::LARGEST).ok());
    let present = present.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
    let mut blocks = vec![html::block(results, &stamp(&latest.results))];
    // The whole run that this one is a part of comes next to it.
    let mut others = json_files(dir)?;
    others.sort_by_key(|file| *file != whole.results);
    for file in others.iter().filter(|file| **file != latest.results) {
        let stamp = stamp(file);
        blocks.push(html::block_in(&present, &stamp).unwrap_or_else(|| {
            match Results::read(file) {
                Ok(other) => html::block(&other, &stamp),
                Err(error) => html::unreadable(&error),
            }
        }));
    }
    Ok(html::page(&blocks))
}

/// Writes every report of some runs, and one page of them all. Returns the files that are worth
/// opening.
pub fn write_reports(dir: &Path, runs: &[Results]) -> Result<Vec<PathBuf>, String> {
    let (lock, mut stems, mut written) = (DirLock::take(dir)?, FileNames::default(), Vec::new());
    let stems: Vec<String> = runs.iter().map(|results| stems.take(&results.backend)).collect();
    stems.iter().try_for_each(|stem| check_reports(dir, stem))?;
    for (results, stem) in runs.iter().zip(&stems) {
        let reports = Reports::named(&lock, stem);
        reports.write(results)?;
        written.push(reports.matrix);
    }
    lock.refresh(&dir.join(PAGE), &html::render(runs))?;
    written.push(dir.join(PAGE));
    Ok(written)
}

/// The latest result file of each backend in an output directory.
pub fn result_files(dir: &Path) -> Result<Vec<PathBuf>, String> {
    let mut files = json_files(dir)?;
    files.retain(|file| !file.to_string_lossy().ends_with(".whole.json"));
    Ok(files)
}

/// The files of one run.
struct Reports<'a> {
    lock: &'a DirLock,
    results: PathBuf,
    matrix: PathBuf,
    table: PathBuf,
    trials: PathBuf,
    ops: PathBuf,
}

impl<'a> Reports<'a> {
    fn named(lock: &'a DirLock, stem: &str) -> Self {
        let [results, matrix, table, trials, ops] = ["json", "md", "csv", "junit.xml", "ops"]
            .map(|ending| lock.dir().join(format!("{stem}.{ending}")));
        Self { lock, results, matrix, table, trials, ops }
    }

    fn write(&self, results: &Results) -> Result<(), String> {
        let runs = slice::from_ref(results);
        let (pages, [matrix, table, trials]) = both(
            || markdown::op_pages(results),
            || [markdown::measured(results), csv::render(runs), junit::render(runs)],
        );
        pages.iter().try_for_each(|(name, _)| Output::OpPage.check_place(&self.ops.join(name)))?;
        files::create_dir(&self.ops)?;
        self.lock.refresh(&self.matrix, &matrix)?;
        self.lock.refresh(&self.table, &table)?;
        self.lock.refresh(&self.trials, &trials)?;
        let is_gone = |file: &Path| !pages.iter().any(|(name, _)| file.ends_with(name));
        self.pages(is_gone).try_for_each(|file| self.lock.remove(&file))?;
        let write =
            |(name, text): (_, String)| self.lock.refresh(&self.ops.join(name), &(text + IMPRINT));
        pages.into_iter().try_for_each(write)
    }

    /// Gives the matrix the time of the result file, which says that all the reports are of it.
    fn seal(&self) {
        let matrix = File::options().write(true).open(&self.matrix);
        let _ = matrix.and_then(|matrix| matrix.set_modified(modified(&self.results)?));
    }

    fn are_of(&self, results: &Path) -> bool {
        matches!((modified(&self.matrix), modified(results)), (Ok(a), Ok(b)) if a == b)
    }

    /// The matrix goes last, so that a move which was cut short is taken up again.
    fn move_to(&self, other: &Self) -> Result<(), String> {
        files::create_dir(&other.ops)?;
        for page in self.pages(|_| true) {
            let moved = other.ops.join(page.file_name().unwrap_or_default());
            Output::OpPage.check_place(&moved)?;
            self.lock.rename(&page, &moved)?;
        }
        self.lock.rename(&self.table, &other.table)?;
        self.lock.rename(&self.trials, &other.trials)?;
        self.lock.rename(&self.matrix, &other.matrix)
    }

    fn remove(&self) -> Result<(), String> {
        let files = [&self.matrix, &self.table, &self.trials].into_iter().cloned();
        files.chain(self.pages(|_| true)).try_for_each(|file| self.lock.remove(&file))?;
        // It stays if it holds a file of the user's.
        let _ = fs::remove_dir(&self.ops);
        Ok(())
    }

    /// Those of some files among the ops' pages that opinfo wrote.
    fn pages(&self, is_meant: impl Fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
        let files = files_in(&self.ops, "md").unwrap_or_default();
        files.into_iter().filter(move |file| is_meant(file) && Output::OpPage.is_at(file))
    }
}

/// Does two things at once.
fn both<A: Send, B>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B) -> (A, B) {
    thread::scope(|scope| {
        let (one, other) = (scope.spawn(one), other());
        (one.join().unwrap_or_else(|payload| panic::resume_unwind(payload)), other)
    })
}

fn json_files(dir: &Path) -> Result<Vec<PathBuf>, String> {
    files_in(dir, "json").map_err(|error| format!("cannot read {}: {error}", dir.display()))
}

fn files_in(dir: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = entries.collect::<io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|given| given == extension) && file.is_file());
    files.sort();
    Ok(files)
}

fn modified(file: &Path) -> io::Result<SystemTime> {
    fs::metadata(file)?.modified()
}

/// What tells that a file has not changed, even under a new name.
fn stamp(file: &Path) -> String {
    let stamp = fs::metadata(file).ok().and_then(|metadata| {
        let changed = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(format!("{}-{}", metadata.len(), changed.as_nanos()))
    });
    stamp.unwrap_or_default()
}
