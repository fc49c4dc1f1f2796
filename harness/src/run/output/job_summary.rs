//! Writes the summary of a GitHub Actions job: Markdown in the file that `GITHUB_STEP_SUMMARY`
//! names.

use std::path::Path;
use std::{env, fs};

use opinfo_reports::files::{self, FileError};
use opinfo_reports::formats::markdown;
use opinfo_reports::matrix::gate;
use opinfo_reports::results::{GateFailure, Results};
use opinfo_reports::text::{clip, count, escape_controls_in_lines};

use super::annotations::is_github_actions;
use crate::config::Console;
use crate::messages::notices;

/// GitHub drops the whole summary of a step if it is above 1 MiB.
const MAX_FILE_BYTES: usize = 1_000_000;
/// A support matrix is left out if it would leave less than this for the failures of other
/// backends.
const RESERVED_BYTES: usize = 200_000;
const MAX_FAILURES: usize = 50;
const MAX_FAILURE_CHARS: usize = 3000;

/// Adds a backend's section, or replaces the one that an earlier process of the same step wrote.
///
/// An error is only a warning, because a container may have the variable but not the file.
pub fn write_job_summary(results: &Results) {
    let path = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
    if let Some(path) = path.filter(|_| is_github_actions())
        && let Err(error) = replace_section(Path::new(&path), results)
    {
        Console::Stderr.print(&notices::no_job_summary(&error));
    }
}

fn replace_section(path: &Path, results: &Results) -> Result<(), FileError> {
    let [start, end] =
        ["start", "end"].map(|edge| format!("\n<!-- opinfo: {edge} of {} -->\n", results.backend));
    let old = files::read(path)?.unwrap_or_default();
    let around_section =
        old.split_once(&start).and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) = around_section.unwrap_or((&old, ""));
    let section = section(results, MAX_FILE_BYTES.saturating_sub(before.len() + after.len()));
    // The file is not replaced by a rename, since a container may have only this one file mounted.
    fs::write(path, format!("{before}{start}\n{section}{end}{after}"))
        .map_err(|error| FileError::Write { path: path.to_owned(), error })
}

/// The failures and then the support matrix, as far as they fit in `max_bytes`.
fn section(results: &Results, max_bytes: usize) -> String {
    let failures = gate::failures(results);
    let part = if results.is_whole() { "" } else { " in this part of a run" };
    let mut text = match failures.len() {
        0 => format!("## `{}`: the gate passes{part}\n\n", results.backend),
        number => format!("## `{}`: {}{part}\n\n", results.backend, count(number, "failure")),
    };
    let mut unlisted = failures.len();
    for block in failures.iter().take(MAX_FAILURES).map(code_block) {
        if text.len() + block.len() > max_bytes {
            break;
        }
        text += &block;
        unlisted -= 1;
    }
    if unlisted > 0 {
        text += &format!("The reports of the run have {}.\n\n", count(unlisted, "more failure"));
    }
    let matrix = markdown::measured(results);
    if text.len() + matrix.len() + RESERVED_BYTES > max_bytes {
        text += "The support matrix does not fit here. It is among the reports of the run.\n";
    } else {
        text += "<details><summary>The whole report, with the support matrix</summary>\n\n";
        text += &format!("{matrix}\n</details>\n");
    }
    text
}

/// The block is indented and not fenced, so no text inside it can end it. The empty HTML comment
/// keeps it from merging with the next block.
fn code_block(failure: &GateFailure) -> String {
    let text = format!("{}\n{}", gate::heading(failure), clip(&failure.message, MAX_FAILURE_CHARS));
    format!("    {}\n\n<!-- -->\n\n", escape_controls_in_lines(&text).replace('\n', "\n    "))
}
