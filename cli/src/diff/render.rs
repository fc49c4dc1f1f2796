//! Renders the changes as text for a terminal, or as Markdown for a pull request.

use std::collections::BTreeMap;

use opinfo_reports::formats::markdown::{Document, escape};
use opinfo_reports::formats::terminal;
use opinfo_reports::matrix::{Grade, Legend, Mark, about};
use opinfo_reports::results::Results;
use opinfo_reports::text::{cell_names, clip, count, group, list, short_list};

use super::change::ChangeKind;
use super::compare::{ChangedCell, DeviceDiff};
use super::side::Side;

/// The most rows of one Markdown table, so that the whole fits in a comment on a pull request.
const MAX_MARKDOWN_ROWS: usize = 30;

/// Some ops that changed in the same way in the same cells.
struct Row {
    ops: String,
    cells: String,
    /// The old mark and the new one: `✓ → WRONG`.
    marks: String,
    why: String,
}

pub fn text(old: &Results, new: &Results, diffs: &[DeviceDiff<'_>]) -> String {
    let mut sections = vec![circumstances(old, new, diffs)];
    for diff in diffs {
        sections.push(vec![format!("{}: {}", title(diff), tally(diff))]);
        for (kind, rows) in rows_by_kind(diff) {
            let mut lines = vec![kind.name().to_owned()];
            for Row { ops, cells, marks, why } in rows {
                lines.extend(terminal::wrap(&format!("{marks}: {ops} in {cells}"), 2));
                lines.extend(terminal::wrap(&why, 6));
            }
            sections.push(lines);
        }
    }
    sections.push(terminal::legend(&legend(diffs)));
    sections.retain(|lines| !lines.is_empty());
    terminal::finish(&sections.join(&String::new()))
}

pub fn markdown(old: &Results, new: &Results, diffs: &[DeviceDiff<'_>]) -> String {
    let mut doc = Document::default();
    for diff in diffs {
        doc.block(format!("## {}", escape(&title(diff))));
        doc.block(tally(diff));
        for (kind, rows) in rows_by_kind(diff) {
            let shown =
                rows.iter().take(MAX_MARKDOWN_ROWS).map(|Row { ops, cells, marks, why }| {
                    [ops, cells, marks, why].map(|text| escape(text)).to_vec()
                });
            let header = ["ops", "dtypes", "change", "why"];
            doc.table(&format!("### Cells {}", kind.name()), &header, shown.collect());
            if rows.len() > MAX_MARKDOWN_ROWS {
                let rest = count(rows.len() - MAX_MARKDOWN_ROWS, "more row");
                doc.block(format!("And {rest}, which `--format text` shows."));
            }
        }
    }
    let legend = legend(diffs).rows().into_iter();
    let legend = legend.map(|(symbol, meaning)| format!("- `{symbol}` {meaning}"));
    let circumstances = circumstances(old, new, diffs).into_iter();
    let circumstances = circumstances.map(|line| format!("- {}", escape(&line)));
    for bullets in [Vec::from_iter(legend), Vec::from_iter(circumstances)] {
        if !bullets.is_empty() {
            doc.block("---");
            doc.block(bullets.join("\n"));
        }
    }
    doc.to_string()
}

/// Lines that describe both runs, and warn where they cannot be fully compared.
fn circumstances(old: &Results, new: &Results, diffs: &[DeviceDiff<'_>]) -> Vec<String> {
    let mut lines = Vec::new();
    let mut describe = |label: &str, results: &Results, compared: Vec<&str>| {
        lines.extend(terminal::heading(results).iter().map(|line| format!("{label}: {line}")));
        let others = results.devices().into_iter().filter(|device| !compared.contains(device));
        lines.extend(others.map(|device| format!("{label}: Device {device} is not compared.")));
    };
    describe("old", old, diffs.iter().map(|diff| diff.old.device).collect());
    describe("new", new, diffs.iter().map(|diff| diff.new.device).collect());
    if diffs.iter().any(|diff| !diff.old.sent_same_samples(&diff.new)) {
        lines.push(String::from(
            "The runs sent different samples. A defect counts as new or gone only if the other run \
             sent every sample of its family.",
        ));
    }
    if (old.seed, old.effort) != (new.seed, new.effort) {
        lines.push(String::from(
            "With another seed or effort, a change may come from the samples and not from the \
             library.",
        ));
    }
    lines
}

fn title(diff: &DeviceDiff<'_>) -> String {
    let name = |side: &Side<'_>| {
        let part = if side.results.is_whole() { "" } else { " (part of a run)" };
        format!("{} on {}{part}", about::title(side.results), side.device)
    };
    format!("{} → {}", name(&diff.old), name(&diff.new))
}

fn tally(diff: &DeviceDiff<'_>) -> String {
    let number = |kind| diff.changed.iter().filter(|cell| cell.change.kind == kind).count();
    let numbers = list(ChangeKind::ALL.map(|kind| format!("{} {}", number(kind), kind.name())));
    let mut text = format!("{numbers}, of {}.", count(diff.compared, "cell"));
    if diff.left_out > 0 {
        text += &format!(" Not compared: {} that one run left out.", count(diff.left_out, "cell"));
    }
    text
}

/// Within each kind, the row that involves the worst mark comes first.
fn rows_by_kind(diff: &DeviceDiff<'_>) -> BTreeMap<ChangeKind, Vec<Row>> {
    let cells_by_op = group(diff.changed.iter().map(|ChangedCell { key, marks, change }| {
        let (op, pass, signature) = *key;
        let worst_mark = marks.iter().flatten().min();
        (((worst_mark, marks, change), op), (pass, signature))
    }));
    let ops = group(cells_by_op.into_iter().map(|((how, op), cells)| ((how, cells), op)));
    group(ops.into_iter().map(|(((_, marks, change), cells), ops)| {
        let row = Row {
            ops: short_list(ops, 30),
            cells: cell_names(cells),
            marks: marks.map(show_mark).join(" → "),
            why: clip(&change.why, 200),
        };
        (change.kind, row)
    }))
}

/// A refusal is spelled out, since a lone dot is easily missed outside a grid.
fn show_mark(mark: Option<Mark>) -> String {
    match mark {
        None => "not covered".to_owned(),
        Some(mark) if mark.grade == Grade::Refused => mark.name(),
        Some(mark) => mark.symbol(),
    }
}

fn legend(diffs: &[DeviceDiff<'_>]) -> Legend {
    let marks = diffs.iter().flat_map(|diff| &diff.changed).flat_map(|cell| cell.marks).flatten();
    Legend::of(marks.filter(|mark| mark.grade != Grade::Refused).map(Some))
}
