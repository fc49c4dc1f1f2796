//! Tells the files that opinfo wrote from other people's, which it never replaces.
//!
//! It goes by what every release has written in them, so no list of files can go out of date.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Results, csv, files};

/// Ends each op's page.
pub(crate) const IMPRINT: &str = "\n<!-- opinfo writes this file -->\n";
/// The page's scripts come before what tells it, and they take far less than this.
const LONGEST_START: u64 = 1 << 20;

/// What opinfo writes into an output directory.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Results,
    Matrix,
    Table,
    Trials,
    OpPage,
    Page,
}

impl Output {
    /// Fails if writing this output to `path` would replace someone else's file.
    pub fn check_place(self, path: &Path) -> Result<(), String> {
        match !path.is_file() || self.is_at(path) {
            true => Ok(()),
            false => Err(format!(
                "opinfo did not write {}, so it will not replace it. Move that file, or choose \
                 another directory",
                path.display()
            )),
        }
    }

    /// An empty file counts as opinfo's, since a crash of the machine can leave one.
    pub fn is_at(self, path: &Path) -> bool {
        let mut start = Vec::new();
        let read =
            File::open(path).and_then(|file| file.take(LONGEST_START).read_to_end(&mut start));
        let start = files::with_plain_lines(&String::from_utf8_lossy(&start));
        let first_line = start.lines().next().unwrap_or_default();
        let is_marked = match self {
            Self::Results => {
                let keys = start.lines().skip(1).map(|line| line.split(':').next());
                let usual = ["format", "backend", "version", "whole"].map(|k| format!("  \"{k}\""));
                keys.take(usual.len()).eq(usual.iter().map(|key| Some(&**key)))
                    || Results::read(path).is_ok()
            }
            Self::Matrix => {
                first_line.ends_with(": measured dtype support") && start.contains("\nRun with ")
            }
            Self::Table => first_line == csv::HEADER,
            Self::Trials => start.contains("<testsuites name=\"opinfo\">"),
            Self::OpPage => {
                matches!(files::read(path), Ok(Some(page)) if files::with_plain_lines(&page).ends_with(IMPRINT))
            }
            Self::Page => start.contains("<script class=\"words\" type=\"application/json\">"),
        };
        read.is_ok() && (start.is_empty() || is_marked)
    }
}
