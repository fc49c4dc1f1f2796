//! `BACKEND.md`: the report of what a run measured.

use opinfo_core::Cell;

use super::document::{Document, distinct, escape};
use super::grids::{self, Basis};
use super::{promotion, sections};
use crate::matrix::{Cause, MatrixEntry, about, gate};
use crate::results::Results;
use crate::text::clip;

const TITLE_END: &str = ": measured dtype support";
/// Failures of the gate after this many are only named.
const MAX_FULL_FAILURES: usize = 20;

/// Renders a run: its failures, its defects grouped by cause, and its support matrix.
pub fn measured(results: &Results) -> String {
    with_op_labels(results, &escape)
}

pub(super) fn is_ours(start: &str) -> bool {
    start.lines().next().is_some_and(|title| title.ends_with(TITLE_END))
        && start.contains("\nRun with ")
}

/// Like [`measured`], with `op_label` giving the Markdown for each op's name in the matrix.
pub(super) fn with_op_labels(results: &Results, op_label: &dyn Fn(&str) -> String) -> String {
    let cells: Vec<&Cell> = results.cells.iter().collect();
    let entries = MatrixEntry::all(results);
    let mut doc = Document::default();
    doc.block(format!("# {}{TITLE_END}", escape(&about::title(results))));
    sections::circumstances(&mut doc, results);
    doc.block(escape(&about::tally(results)) + ".");
    gate_failures(&mut doc, results);
    sections::mismatches(&mut doc, &cells);
    defects(&mut doc, results);
    grids::legend(&mut doc, &entries, Basis::Measured);
    grids::devices(&mut doc, &entries, Basis::Measured, op_label);
    promotion::tables(&mut doc, results);
    sections::constraints(&mut doc, &cells);
    sections::workarounds(&mut doc, &cells);
    sections::suggested_casts(&mut doc, &cells);
    disagreements(&mut doc, results);
    sections::skips(&mut doc, results.skipped.iter());
    sections::not_covered(&mut doc, &results.not_covered);
    doc.to_string()
}

fn gate_failures(doc: &mut Document, results: &Results) {
    let failures = gate::failures(results);
    let (in_full, rest) = failures.split_at(failures.len().min(MAX_FULL_FAILURES));
    if !failures.is_empty() {
        doc.block("## Failures of the gate");
    }
    for failure in in_full {
        doc.block(format!("### {}", escape(&gate::heading(failure))));
        doc.code(&clip(&failure.message, 4000));
    }
    if !rest.is_empty() {
        doc.block(format!("Also failed: {}.", distinct(rest.iter().map(gate::heading))));
    }
}

/// Adds a row for each cause. Those that no known entry excuses come first.
fn defects(doc: &mut Document, results: &Results) {
    let mut causes = Cause::among(&results.cells);
    causes.sort_by_key(|cause| cause.is_known);
    let rows = causes.iter().map(|cause| {
        let statuses = distinct(cause.findings.iter().map(|(_, finding)| finding.status));
        vec![
            cause.effect.to_string(),
            if cause.is_known { statuses } else { format!("{statuses} **(new)**") },
            escape(&clip(cause.text, 400)),
            distinct(cause.cells().map(|cell| &cell.device)),
            distinct(cause.cells().map(|cell| &cell.op)),
            escape(&cause.cell_names()),
            distinct(cause.findings.iter().map(|(_, finding)| finding.family)),
        ]
    });
    let header = ["worst effect", "status", "cause", "devices", "ops", "dtypes", "families"];
    doc.table("## Defects", &header, rows.collect());
}

fn disagreements(doc: &mut Document, results: &Results) {
    let disagreements = about::disagreements(results).into_iter();
    let rows = disagreements.map(|(device, text)| vec![escape(device), escape(&text)]);
    doc.table("## The library's own answers", &["device", "difference"], rows.collect());
}
