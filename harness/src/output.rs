//! The result files of an output directory.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use opinfo_reports::Results;

use crate::files::DirLock;

/// One backend's place in an output directory, which no other run writes to meanwhile.
pub struct Output<'a> {
    dir: &'a Path,
    latest: PathBuf,
    /// Where the last whole run is kept while the latest is a part.
    whole: PathBuf,
    lock: DirLock,
}

impl<'a> Output<'a> {
    pub fn lock(dir: &'a Path, backend: &str) -> Result<Self, String> {
        let [latest, whole] =
            ["json", "whole.json"].map(|end| dir.join(format!("{backend}.{end}")));
        Ok(Self { dir, latest, whole, lock: DirLock::take(dir)? })
    }

    /// What the result file holds now, if it can be read.
    pub fn earlier(&self) -> Option<Results> {
        Results::read(&self.latest).ok()
    }

    /// Writes the result file. A part never replaces a whole run, which is kept until the next one.
    pub fn write(&self, results: &Results, holds_whole: bool) -> Result<PathBuf, String> {
        if holds_whole && !results.is_whole() {
            self.if_present(fs::rename(&self.latest, &self.whole))?;
        }
        self.lock.replace(&self.latest, &results.to_json())?;
        if results.is_whole() {
            self.if_present(fs::remove_file(&self.whole))?;
        }
        Ok(self.latest.clone())
    }

    /// Writes the reports of the results that were just written. Returns those worth opening.
    pub fn render(&self, results: &Results) -> Result<Vec<PathBuf>, String> {
        opinfo_reports::publish(self.dir, results)
    }

    fn if_present(&self, outcome: io::Result<()>) -> Result<(), String> {
        match outcome {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(format!("cannot replace {}: {error}", self.whole.display()))
            }
            _ => Ok(()),
        }
    }
}
