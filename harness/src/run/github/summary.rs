//! The summary of a job: Markdown in the file that `GITHUB_STEP_SUMMARY` names.

use std::env;
use std::fs;
use std::path::Path;

use opinfo_reports::text::{clip, count, neutral_lines};
use opinfo_reports::{Failure, Results, gate, markdown};

use crate::config::flags;
use crate::messages;
use opinfo_reports::files;

/// GitHub drops the whole summary of a step if it is above 1 MiB.
const BUDGET: usize = 1_000_000;
/// The matrix is left out before it would leave other backends less than this.
const RESERVE: usize = 200_000;
const MOST_FAILURES: usize = 50;
const LONGEST_FAILURE: usize = 3000;

/// Adds a backend's section, or replaces the one that an earlier process of the step wrote.
///
/// A container may have the variable and not the file, which is no reason to fail the gate.
pub fn summarize(results: &Results) {
    if let Err(error) = write(results) {
        flags::say_on_stderr(&format!(
            "warning: the job gets no summary: {}",
            messages::safe(&error)
        ));
    }
}

fn write(results: &Results) -> Result<(), String> {
    let path =
        env::var_os("GITHUB_STEP_SUMMARY").filter(|path| super::is_actions() && !path.is_empty());
    let Some(path) = path.as_deref().map(Path::new) else { return Ok(()) };
    let [start, end] =
        ["start", "end"].map(|edge| format!("\n<!-- opinfo: {edge} of {} -->\n", results.backend));
    let present = files::read(path)?.unwrap_or_default();
    let own = present
        .split_once(&start)
        .and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) = own.unwrap_or((&present, ""));
    let section = section(results, BUDGET.saturating_sub(before.len() + after.len()));
    // In place, since a job in a container may have this one file mounted.
    fs::write(path, format!("{before}{start}\n{section}{end}{after}"))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn section(results: &Results, room: usize) -> String {
    let failures = gate::failures(results);
    let part = if results.is_whole() { "" } else { " in this part of a run" };
    let mut text = match failures.len() {
        0 => format!("## `{}`: the gate passes{part}\n\n", results.backend),
        number => format!("## `{}`: {}{part}\n\n", results.backend, count(number, "failure")),
    };
    let mut left = failures.len();
    for block in failures.iter().take(MOST_FAILURES).map(block) {
        if text.len() + block.len() > room {
            break;
        }
        text += &block;
        left -= 1;
    }
    if left > 0 {
        text += &format!("The reports of the run have {}.\n\n", count(left, "more failure"));
    }
    let matrix = markdown::measured(results);
    if text.len() + matrix.len() + RESERVE > room {
        return text
            + "The support matrix does not fit here. It is among the reports of the run.\n";
    }
    text + &format!(
        "<details><summary>The whole report, with the support matrix</summary>\n\n{matrix}\n</details>\n"
    )
}

/// An indented code block, which nothing inside it can end. The comment keeps it from the next.
fn block(failure: &Failure) -> String {
    let text = format!("{}\n{}", gate::heading(failure), clip(&failure.message, LONGEST_FAILURE));
    format!("    {}\n\n<!-- -->\n\n", neutral_lines(&text).replace('\n', "\n    "))
}
