//! The full report of a run for a terminal.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass};

use super::grid::{by_op, grid};
use super::lines::{finish, heading, legend, wrap};
use crate::matrix::{Cause, Legend, MatrixEntry, about, gate, notes};
use crate::results::Results;
use crate::text::{cell_names, clip, count, group, list, short_list};

/// Renders the gate's failures, every grid, and the defects grouped by cause.
pub fn report(results: &Results) -> String {
    let entries = MatrixEntry::all(results);
    let mut sections = vec![[heading(results), vec![about::tally(results) + "."]].concat()];
    for failure in gate::failures(results).iter() {
        let message = failure.message.lines().map(|line| format!("  | {}", clip(line, 400)));
        let title = format!("FAILED {}", gate::heading(failure));
        sections.push([title].into_iter().chain(message).collect());
    }
    for (device, entries) in group(entries.iter().map(|&entry| (entry.device, entry))) {
        let (mixed, plain): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(MatrixEntry::has_mixed_dtypes);
        // The extra dtypes have a grid of their own, so that no grid is too wide to read.
        let key = |entry: &MatrixEntry<'_>| (entry.pass, entry.signature.dtype.is_extra());
        for ((pass, _), entries) in group(plain.into_iter().map(|entry| (key(&entry), entry))) {
            sections.push(by_op(&format!("{device} {pass}"), &entries));
        }
        sections.push(casts(device, &mixed));
        sections.extend(quantized(device, &mixed));
    }
    sections.push(legend(&Legend::of(entries.iter().map(|entry| entry.mark))));
    sections.extend(defects(results));
    sections.extend(requirements(results));
    for (device, text) in about::disagreements(results) {
        sections.push(vec![format!("On {device}, {text}.")]);
    }
    sections.retain(|lines| !lines.is_empty());
    finish(&sections.join(&String::new()))
}

/// The grid of `cast`, with a row for each source dtype and a column for each target.
fn casts(device: &str, mixed: &[MatrixEntry<'_>]) -> Vec<String> {
    let casts = mixed.iter().filter(|entry| entry.op == "cast" && entry.pass == Pass::Forward);
    let mut rows = group(casts.filter_map(|&entry| {
        Some((entry.signature.dtype, (*entry.signature.with.get("to")?, entry)))
    }));
    rows.retain(|_, row| row.iter().any(|(_, entry)| !entry.is_refused()));
    grid(&format!("{device} cast to"), rows)
}

/// A grid for each quantized op, with a row for each dtype or format of its codes.
fn quantized(device: &str, mixed: &[MatrixEntry<'_>]) -> impl Iterator<Item = Vec<String>> {
    let with_codes = mixed.iter().filter_map(|&entry| Some((entry.op, (entry.codes()?, entry))));
    group(with_codes).into_iter().map(move |(op, entries)| {
        let mut rows = group(
            entries.into_iter().map(|(codes, entry)| (codes, (entry.signature.dtype, entry))),
        );
        rows.retain(|_, row| row.iter().any(|(_, entry)| !entry.is_refused()));
        grid(&format!("{device} {op}"), rows)
    })
}

/// A section for each effect, with the causes that have it as their worst.
fn defects(results: &Results) -> impl Iterator<Item = Vec<String>> {
    let causes = Cause::among(&results.cells).into_iter().map(|cause| (cause.effect, cause));
    group(causes).into_iter().map(|(effect, causes)| {
        let mut lines = vec![format!("{effect} ({})", count(causes.len(), "cause"))];
        for cause in causes {
            let new = if cause.is_known { "" } else { "NEW: " };
            lines.extend(wrap(&format!("{new}{}", clip(cause.text, 400)), 2));
            let others = list(cause.effects().into_iter().filter(|other| *other != effect));
            let others = if others.is_empty() { others } else { format!("; also {others}") };
            lines.extend(wrap(&(locate(&Vec::from_iter(cause.cells())) + &others), 6));
        }
        lines
    })
}

/// A section for the cells that need a constraint, and one for each kind of workaround.
fn requirements(results: &Results) -> impl Iterator<Item = Vec<String>> {
    let cells = results.cells.iter();
    let needs = cells.flat_map(|cell| notes::requirements(cell).map(move |need| (need, cell)));
    group(needs).into_iter().map(|(need, cells)| {
        let by_op = group(cells.into_iter().map(|cell| (&cell.op, cell)));
        let places = by_op.values().flat_map(|cells| wrap(&locate(cells), 2));
        [need.to_owned()].into_iter().chain(places).collect()
    })
}

/// Says where some cells are: `add, mul on cpu in f16, bf16`.
fn locate(cells: &[&Cell]) -> String {
    let ops = short_list(cells.iter().map(|cell| &cell.op).collect::<BTreeSet<_>>(), 12);
    let devices = list(cells.iter().map(|cell| &cell.device).collect::<BTreeSet<_>>());
    let names = cell_names(cells.iter().map(|cell| (cell.pass, &cell.signature)));
    format!("{ops} on {devices} in {names}")
}
