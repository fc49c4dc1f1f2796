//! Puts cells, findings and scopes into words.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Finding, Pass, Status};
use opinfo_reports::text::{cell_name, count, escape_controls, group, list};

use super::text::brief_list;
use crate::claims::gate::UnknownDefect;
use crate::suite::{Scope, Signatures};

/// How many lines of a kernel's text are shown, and how many characters of each line.
const MAX_EXCERPT_LINES: usize = 12;
const MAX_EXCERPT_CHARS: usize = 400;

/// The name of a cell within its trial, such as `bf16` or `backward/f32`.
pub fn name_of(cell: &Cell) -> String {
    cell_name(cell.pass, &cell.signature)
}

pub fn names_of(cells: &[&Cell]) -> String {
    brief_list(cells.iter().map(|cell| name_of(cell)))
}

/// What happened to the samples of a finding. `partial` is the one status that does not say so.
pub fn what_happened(status: Status) -> &'static str {
    if status == Status::Partial { "partly refused" } else { status.name() }
}

/// Groups defects by their status and their cause, worst first.
pub fn group_by_cause<'a, 'c>(
    defects: &'a [UnknownDefect<'c>],
) -> BTreeMap<(Status, String), Vec<&'a UnknownDefect<'c>>> {
    group(defects.iter().map(|defect| ((defect.finding.status, defect.cause()), defect)))
}

/// The cells that have some defects, each once.
pub fn cells_of<'c>(defects: &[&UnknownDefect<'c>]) -> Vec<&'c Cell> {
    let mut cells: Vec<&Cell> = defects.iter().map(|defect| defect.cell).collect();
    cells.dedup_by(|a, b| std::ptr::eq(*a, *b));
    cells
}

/// Why a cell's claim is false: what the library said when it refused, and what would work.
pub fn refusal(cell: &Cell) -> String {
    if let Some(used) = cell.workaround.as_ref().filter(|used| used.helps()) {
        return format!("it works only by the workaround {:?}, which claims it", used.name);
    }
    let library_says = cell.findings.first().and_then(|finding| finding.message.lines().next());
    let mut text = match library_says.map(escape_controls) {
        // The library's own message may start with the same word.
        Some(message) if message.starts_with("refused") => message,
        Some(message) => format!("refused: {message}"),
        None => "refused".into(),
    };
    if let Some(cast) = &cell.suggested_cast {
        text += &format!("; {cast} would work");
        text.extend(cast.loss.iter().map(|loss| format!(", but {}", escape_controls(loss))));
    }
    text
}

/// Lines that show a finding's smallest input, what came back, and what the kernel printed.
pub fn finding_details(finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(smallest) = &finding.smallest {
        lines.extend(excerpt(&format!("smallest input: {smallest}"), "", "  "));
    }
    let evidence = finding.evidence.join("; ");
    let observed = [&*finding.message, &evidence].into_iter().filter(|text| !text.is_empty());
    lines.extend(excerpt(&observed.collect::<Vec<_>>().join(": "), "", "| "));
    if !finding.printed.trim().is_empty() {
        lines.push("it printed:".into());
        lines.extend(excerpt(&finding.printed, "| ", "| "));
    }
    lines
}

/// The start of a text. Each line gets a margin, so that a kernel's lines do not look like ours.
fn excerpt(text: &str, first_margin: &str, margin: &str) -> Vec<String> {
    let all: Vec<&str> = text.trim().lines().collect();
    let shorten = |(index, line): (usize, &&str)| {
        let margin = if index == 0 { first_margin } else { margin };
        match line.char_indices().nth(MAX_EXCERPT_CHARS) {
            Some((end, _)) => format!("{margin}{}...", &line[..end]),
            None => format!("{margin}{line}"),
        }
    };
    let mut lines = Vec::from_iter(all.iter().enumerate().take(MAX_EXCERPT_LINES).map(shorten));
    if all.len() > MAX_EXCERPT_LINES {
        let rest = count(all.len() - MAX_EXCERPT_LINES, "line");
        lines.push(format!("({rest} more in the result file)"));
    }
    lines
}

/// A scope in words, such as `sum on cpu in f16, bf16`.
pub fn describe_scope(scope: &Scope) -> String {
    let mut text = scope.ops.as_ref().map_or("any op".into(), list);
    text.extend(scope.devices.iter().map(|devices| format!(" on {}", list(devices))));
    text.extend(scope.dtypes.iter().map(|dtypes| format!(" in {}", list(dtypes))));
    if let Signatures::Roles(roles) = &scope.with {
        text.extend(roles.iter().map(|(role, dtypes)| format!(" with {role} {}", list(dtypes))));
    }
    if scope.passes.contains(&Pass::Backward) {
        text += &format!(" ({})", list(&scope.passes));
    }
    text
}
