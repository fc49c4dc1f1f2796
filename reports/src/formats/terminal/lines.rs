//! Pieces that all terminal output shares, including that of `opinfo diff` and `opinfo query`.

use crate::matrix::{Legend, about};
use crate::results::Results;
use crate::text::escape_controls;

const LINE_WIDTH: usize = 100;

/// The lines that say which run a report is about, and on which devices.
pub fn heading(results: &Results) -> Vec<String> {
    let mut lines = vec![title_line(results)];
    lines.extend(about::warnings(results));
    lines.extend(about::device_lines(results));
    lines
}

pub(super) fn title_line(results: &Results) -> String {
    format!("{}, run with {}", about::title(results), about::setting(results))
}

/// A line for each symbol of a legend.
pub fn legend(legend: &Legend) -> Vec<String> {
    legend.rows().into_iter().map(|(symbol, meaning)| format!("  {symbol:5}  {meaning}")).collect()
}

/// Breaks a text between words, into lines that begin with `indent` spaces.
pub fn wrap(text: &str, indent: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < LINE_WIDTH => {
                line.extend([" ", word]);
            }
            _ => lines.push(format!("{:indent$}{word}", "")),
        }
    }
    lines
}

/// Joins lines into a text that is safe to print.
///
/// Control characters are spelled out. So that a kernel's message cannot give a command to a CI
/// runner, `##[` and a leading `::` are broken up with a space.
pub fn finish(lines: &[String]) -> String {
    let make_safe = |line: &String| {
        let line = escape_controls(line).replace("##[", "## [");
        match line.trim_start().starts_with("::") {
            true => line.replacen("::", ": :", 1),
            false => line,
        }
    };
    lines.iter().map(|line| format!("{}\n", make_safe(line).trim_end())).collect()
}
