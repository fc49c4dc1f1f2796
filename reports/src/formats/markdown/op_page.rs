//! `BACKEND.ops/`: a page for each op, with every finding and the command that shows it again.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Finding};

use super::document::{Document, escape};
use super::grids::{self, Basis};
use super::{measured, sections};
use crate::files::FileNames;
use crate::matrix::{Cause, Grade, Mark, MatrixEntry, about, notes};
use crate::results::Results;
use crate::text::{cell_name, clip, count, group, list, ulps};

/// The last line of each file in `BACKEND.ops/`, by which opinfo recognizes it.
const FOOTER: &str = "\n<!-- opinfo writes this file -->\n";
/// A longer text from a kernel is cut. The result file has all of it.
const MAX_TEXT_CHARS: usize = 2000;

/// Renders the page of one op. An op without a cell gets only the heading.
pub fn op_page(results: &Results, op: &str) -> String {
    let cells: Vec<_> = results.cells.iter().filter(|cell| cell.op == op).collect();
    let mut entries = MatrixEntry::all(results);
    entries.retain(|entry| entry.op == op);
    render(results, &circumstances(results), op, &cells, &entries)
}

/// The files of `BACKEND.ops/`, by name: each op's page, and a `README.md` that links to them.
pub(crate) fn op_page_files(results: &Results) -> BTreeMap<String, String> {
    let cells = group(results.cells.iter().map(|cell| (&*cell.op, cell)));
    let entries = group(MatrixEntry::all(results).into_iter().map(|entry| (entry.op, entry)));
    let mut names = FileNames::default();
    let index_name = names.take("README") + ".md";
    let file_names: BTreeMap<&str, String> =
        entries.keys().map(|&op| (op, names.take(op) + ".md")).collect();

    let circumstances = circumstances(results);
    let pages = entries.iter().map(|(op, entries)| {
        let cells = cells.get(op).map_or(&[][..], Vec::as_slice);
        (file_names[op].clone(), render(results, &circumstances, op, cells, entries))
    });
    let link = |op: &str| format!("[{}]({})", escape(op), file_names[op]);
    let index = (index_name, measured::with_op_labels(results, &link));
    pages.chain([index]).map(|(name, text)| (name, text + FOOTER)).collect()
}

/// Whether a whole file's text came from [`op_page_files`].
pub(crate) fn is_our_op_page(text: &str) -> bool {
    text.ends_with(FOOTER)
}

/// The paragraphs that all pages of a run share. They are slow to make, so they are made once.
fn circumstances(results: &Results) -> Document {
    let mut doc = Document::default();
    sections::circumstances(&mut doc, results);
    doc
}

fn render(
    results: &Results,
    circumstances: &Document,
    op: &str,
    cells: &[&Cell],
    entries: &[MatrixEntry<'_>],
) -> String {
    let mut doc = Document::default();
    doc.block(format!("# {} in {}", escape(op), escape(&about::title(results))));
    doc.append(circumstances);
    sections::mismatches(&mut doc, cells);
    for (device, mut entries) in group(entries.iter().map(|&entry| (entry.device, entry))) {
        doc.block(format!("## {}", escape(device)));
        let plain = cells.iter().filter(|c| c.device == device && c.signature.with.is_empty());
        for (pass, cells) in group(plain.map(|&cell| (cell.pass, cell))) {
            measurements(&mut doc, results, &format!("### The {pass} pass"), &cells);
        }
        entries.retain(MatrixEntry::has_mixed_dtypes);
        if !entries.is_empty() {
            grids::mixed_dtypes(&mut doc, &entries, Basis::Measured);
        }
    }
    grids::legend(&mut doc, entries, Basis::Measured);
    sections::constraints(&mut doc, cells);
    sections::workarounds(&mut doc, cells);
    sections::suggested_casts(&mut doc, cells);
    sections::skips(&mut doc, results.skipped.iter().filter(|skip| skip.op == op));
    findings(&mut doc, results, cells);
    doc.to_string()
}

/// Adds a row for each dtype, with what is claimed beside what was measured.
fn measurements(doc: &mut Document, results: &Results, heading: &str, cells: &[&Cell]) {
    let (refused, shown): (Vec<&Cell>, Vec<&Cell>) =
        cells.iter().partition(|cell| !cell.claimed && Mark::of_cell(cell).grade == Grade::Refused);
    let row = |cell: &&Cell| {
        vec![
            cell.signature.to_string(),
            if cell.claimed { "yes" } else { "no" }.into(),
            grids::symbol(&MatrixEntry::probed(results, cell)),
            format!("{} of {}", cell.passed, cell.samples),
            cell.accuracy.map(|accuracy| ulps(accuracy.ulps)).unwrap_or_default(),
            list(&cell.outputs),
        ]
    };
    let header = ["dtype", "claimed", "measured", "samples right", "worst error, ULPs", "returns"];
    match shown.is_empty() {
        true => doc.block(heading),
        false => doc.table(heading, &header, shown.iter().map(row).collect()),
    }
    if !refused.is_empty() {
        let dtypes = list(refused.iter().map(|cell| cell.signature.dtype));
        doc.block(format!("Refused, and not claimed: {dtypes}."));
    }
}

fn findings(doc: &mut Document, results: &Results, cells: &[&Cell]) {
    let causes = Cause::among(cells.iter().copied());
    if !causes.is_empty() {
        doc.block("## Findings");
    }
    for cause in causes {
        let new = if cause.is_known { "" } else { " (new)" };
        doc.block(format!("### {}{new}: {}", cause.effect, escape(&clip(cause.text, 400))));
        doc.block(format!("In {}.", escape(&cause.cell_names())));
        let details = cause.findings.iter().map(|(cell, finding)| details(results, cell, finding));
        doc.code(&details.collect::<Vec<_>>().join("\n"));
    }
}

/// Everything that is known about one finding, as plain text.
fn details(results: &Results, cell: &Cell, finding: &Finding) -> String {
    let Finding { status, family, .. } = finding;
    let (device, name) = (&cell.device, cell_name(cell.pass, &cell.signature));
    let samples = count(finding.samples.len().max(1), &format!("{family} sample"));
    let facts = [
        ("smallest input", finding.smallest.clone().unwrap_or_default()),
        ("seen", finding.message.clone()),
        ("evidence", finding.evidence.join("; ")),
        ("printed", finding.printed.clone()),
        ("rerun", notes::rerun(results, cell, finding).unwrap_or_default()),
    ];
    let stated = facts.iter().filter(|(_, text)| !text.trim().is_empty()).map(|(label, text)| {
        format!("  {label}: {}\n", clip(text.trim(), MAX_TEXT_CHARS).replace('\n', "\n    | "))
    });
    format!("{name} on {device}: {status} in {samples}\n{}", String::from_iter(stated))
}
