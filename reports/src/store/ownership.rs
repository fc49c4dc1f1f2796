//! Tells the files that opinfo wrote from other people's, which it never replaces.
//!
//! A file is recognized by its content. A list of the files that were written could get out of date.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::StoreError;
use super::safetensors;
use crate::files;
use crate::formats::{ReportFile, markdown};
use crate::results::Results;

/// How much of a file is read. The longest search is in `index.html`, past its scripts.
const MAX_START_BYTES: u64 = 1 << 20;

/// The kinds of file that opinfo writes into an output directory.
#[derive(Clone, Copy)]
pub(super) enum FileKind {
    Results,
    Report(&'static ReportFile),
    OpPage,
    HtmlPage,
    SmallestInput,
}

impl FileKind {
    /// Fails if writing a file of this kind to `path` would replace someone else's file.
    pub fn check_replaceable(self, path: &Path) -> Result<(), StoreError> {
        match !path.is_file() || self.is_ours(path) {
            true => Ok(()),
            false => Err(StoreError::ForeignFile { path: path.to_owned() }),
        }
    }

    /// Whether opinfo wrote the file at `path` as this kind.
    pub fn is_ours(self, path: &Path) -> bool {
        let Some(start) = read_start(path) else { return false };
        match self {
            // A crash of the machine can leave one of our files empty.
            _ if start.is_empty() => true,
            Self::Results => starts_like_results(&start) || Results::read(path).is_ok(),
            Self::Report(report) => (report.is_ours)(&start),
            Self::OpPage => {
                let text = files::read(path).ok().flatten().unwrap_or_default();
                markdown::is_our_op_page(&files::with_plain_lines(&text))
            }
            Self::SmallestInput => start.contains(safetensors::OUR_MARK),
            Self::HtmlPage => start.contains("<script class=\"words\" type=\"application/json\">"),
        }
    }
}

fn read_start(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_START_BYTES).read_to_end(&mut bytes).ok()?;
    Some(files::with_plain_lines(&String::from_utf8_lossy(&bytes)))
}

/// Whether a text begins with the keys that opinfo writes first. This is quicker than parsing, and
/// also holds for a file that is truncated or of a newer format.
fn starts_like_results(start: &str) -> bool {
    let expected = ["format", "backend", "version", "whole"].map(|key| format!("  \"{key}\""));
    let keys = start.lines().skip(1).filter_map(|line| line.split(':').next());
    keys.take(expected.len()).eq(&expected)
}
