//! The files that one run has in the output directory.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::slice;
use std::time::SystemTime;

use super::error::StoreError;
use super::listing;
use super::ownership::FileKind;
use super::parallel::in_parallel;
use crate::files::{self, DirectoryLock};
use crate::formats::{FORMATS, Format, ReportFile, markdown};
use crate::results::Results;

/// The result file, the reports and the op pages whose names share a stem, such as `candle`.
pub(super) struct RunFiles<'a> {
    dir: &'a Path,
    stem: String,
}

impl<'a> RunFiles<'a> {
    pub fn new(dir: &'a Path, stem: &str) -> Self {
        Self { dir, stem: stem.to_owned() }
    }

    /// The files that keep a backend's last whole run while its latest run is only a part.
    pub fn of_whole_run(dir: &'a Path, backend: &str) -> Self {
        Self::new(dir, &format!("{backend}.whole"))
    }

    pub fn results(&self) -> PathBuf {
        self.path("json")
    }

    /// The Markdown report. Its modification time says which result file the reports were made from.
    pub fn main_report(&self) -> PathBuf {
        self.path(markdown::EXTENSION)
    }

    /// Fails if writing the reports would replace someone else's file.
    pub fn check_reports_replaceable(&self) -> Result<(), StoreError> {
        saved_formats().try_for_each(|(_, file)| {
            FileKind::Report(file).check_replaceable(&self.path(file.extension))
        })
    }

    /// Writes every report and op page, and removes the pages of ops that are gone.
    pub fn write_reports(&self, lock: &DirectoryLock, results: &Results) -> Result<(), StoreError> {
        let render = |(format, file): (&Format, &ReportFile)| {
            (self.path(file.extension), (format.render)(slice::from_ref(results)))
        };
        let (op_pages, reports) = in_parallel(
            || markdown::op_page_files(results),
            || saved_formats().map(render).collect::<Vec<_>>(),
        );
        let ops_dir = self.ops_dir();
        for name in op_pages.keys() {
            FileKind::OpPage.check_replaceable(&ops_dir.join(name))?;
        }
        files::create_dir(&ops_dir)?;
        for (path, text) in &reports {
            lock.refresh(path, text)?;
        }
        for page in self.our_op_pages(|path| !op_pages.keys().any(|name| path.ends_with(name))) {
            lock.remove(&page)?;
        }
        for (name, text) in &op_pages {
            lock.refresh(&ops_dir.join(name), text)?;
        }
        Ok(())
    }

    /// Records that the reports are complete and were made from the present result file.
    pub fn mark_reports_current(&self) {
        let report = File::options().write(true).open(self.main_report());
        // If this fails, a later run only renders the reports again instead of moving them.
        let _ = report.and_then(|report| report.set_modified(modified(&self.results())?));
    }

    /// Whether the reports were made from a result file, which may have been renamed since.
    pub fn reports_are_from(&self, results: &Path) -> bool {
        matches!((modified(&self.main_report()), modified(results)), (Ok(a), Ok(b)) if a == b)
    }

    pub fn move_reports_to(&self, lock: &DirectoryLock, to: &Self) -> Result<(), StoreError> {
        files::create_dir(&to.ops_dir())?;
        for page in self.our_op_pages(|_| true) {
            let moved = to.ops_dir().join(page.file_name().unwrap_or_default());
            FileKind::OpPage.check_replaceable(&moved)?;
            lock.rename(&page, &moved)?;
        }
        // The main report goes last, so that the next run finishes a move that was interrupted.
        let mut extensions: Vec<_> = saved_formats().map(|(_, file)| file.extension).collect();
        extensions.sort_by_key(|extension| *extension == markdown::EXTENSION);
        for extension in extensions {
            lock.rename(&self.path(extension), &to.path(extension))?;
        }
        Ok(())
    }

    pub fn remove_reports(&self, lock: &DirectoryLock) -> Result<(), StoreError> {
        let reports = saved_formats().map(|(_, file)| self.path(file.extension));
        for path in reports.chain(self.our_op_pages(|_| true)) {
            lock.remove(&path)?;
        }
        // This fails, as it should, if the user keeps a file there.
        let _ = fs::remove_dir(self.ops_dir());
        Ok(())
    }

    /// The op pages that pass a filter and that opinfo wrote. The filter saves reading the others.
    fn our_op_pages(&self, filter: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut pages = listing::with_extension(&self.ops_dir(), "md").unwrap_or_default();
        pages.retain(|page| filter(page) && FileKind::OpPage.is_ours(page));
        pages
    }

    fn ops_dir(&self) -> PathBuf {
        self.path("ops")
    }

    fn path(&self, extension: &str) -> PathBuf {
        self.dir.join(format!("{}.{extension}", self.stem))
    }
}

/// The formats that have a file for each run.
fn saved_formats() -> impl Iterator<Item = (&'static Format, &'static ReportFile)> {
    FORMATS.iter().filter_map(|format| Some((format, format.file.as_ref()?)))
}

fn modified(file: &Path) -> io::Result<SystemTime> {
    fs::metadata(file)?.modified()
}
