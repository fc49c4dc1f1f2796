//! The lines that `opinfo merge` prints for each backend.

use std::path::PathBuf;

use opinfo_reports::formats::terminal;
use opinfo_reports::matrix::gate;
use opinfo_reports::results::Results;
use opinfo_reports::text::count;

use super::summary::why_partial;
use super::text::{path_list, sanitize};

pub fn merge_summary(results: &Results, written: &[PathBuf]) -> String {
    let failures = gate::failures(results);
    let mut lines = Vec::new();
    for failure in failures.iter() {
        lines.push(format!("---- {} ----\n{}\n", gate::heading(failure), failure.message));
    }
    lines.push(terminal::summary(results));
    lines.extend(why_partial(results));
    lines.push(format!("wrote {}", path_list(written)));
    lines.push(match failures.len() {
        0 => format!("{}: the gate passes", results.backend),
        number => format!("{}: the gate fails, with {}", results.backend, count(number, "failure")),
    });
    sanitize(&lines.join("\n"))
}
