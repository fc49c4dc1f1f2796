//! The report of what a run measured.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass, Signature};

use super::matrix::matrices;
use super::{Page, Square, detours, escape, group, promotion};
use crate::text::{cell_names, clip, list};
use crate::{Cause, Results, Skipped, about, gate, notes};

/// The most failed trials that are spelled out.
const MOST_FAILURES: usize = 20;

/// Renders a run: its failures, its defects grouped by cause, and its support matrix.
pub fn measured(results: &Results) -> String {
    with_labels(results, &escape)
}

/// `label` gives the Markdown for an op's name in the matrix.
pub(super) fn with_labels(results: &Results, label: &dyn Fn(&str) -> String) -> String {
    let cells: Vec<&Cell> = results.cells.iter().collect();
    let mut page = Page::default();
    page.block(format!("# {}: measured dtype support", escape(&about::title(results))));
    circumstances(&mut page, results);
    page.block(about::tally(results) + ".");
    failures(&mut page, results);
    mismatches(&mut page, &cells);
    defects(&mut page, &cells);
    matrices(&mut page, &Square::all(results), label);
    promotion::tables(&mut page, results);
    detours::constraints(&mut page, &cells);
    detours::workarounds(&mut page, &cells);
    detours::suggested_casts(&mut page, &cells);
    let answers = about::disagreements(results)
        .into_iter()
        .map(|(device, text)| vec![escape(device), escape(&text)]);
    page.table("## The library's own answers", &["device", "difference"], answers.collect());
    skips(&mut page, results.skipped.iter());
    page.not_covered(&results.not_covered);
    page.finish()
}

pub(super) fn circumstances(page: &mut Page, results: &Results) {
    if let Some(staleness) = results.staleness() {
        page.block(format!("**{}**", escape(&staleness)));
    }
    if let Some(why) = about::why_part(results) {
        page.block(format!("**{}** {}", about::PART, escape(&why)));
    }
    page.block(format!("Run with {}.", escape(&about::setting(results))));
    for line in about::device_lines(results) {
        page.block(escape(&line));
    }
}

fn failures(page: &mut Page, results: &Results) {
    let failures = gate::failures(results);
    if !failures.is_empty() {
        page.block("## Failures of the gate");
    }
    for failure in failures.iter().take(MOST_FAILURES) {
        page.block(format!("### {}", escape(&gate::heading(failure))));
        page.code(&clip(&failure.message, 4000));
    }
    if let Some(rest) = failures.get(MOST_FAILURES..).filter(|rest| !rest.is_empty()) {
        page.block(format!("Also failed: {}.", distinct(rest.iter().map(gate::heading))));
    }
}

pub(super) fn mismatches(page: &mut Page, cells: &[&Cell]) {
    let mismatched = cells.iter().filter_map(|cell| {
        Some(((&cell.device, &cell.op, notes::mismatch(cell)?), (cell.pass, &cell.signature)))
    });
    let rows = group(mismatched).into_iter().map(|((device, op, change), cells)| {
        vec![escape(device), escape(op), signatures(cells), change.into()]
    });
    let header = ["device", "op", "dtypes", "difference"];
    page.table("## Differences from the claims", &header, rows.collect());
}

fn defects(page: &mut Page, cells: &[&Cell]) {
    let mut causes = Cause::among(cells.iter().copied());
    causes.sort_by_key(|cause| cause.is_known);
    let harms: BTreeSet<_> = causes.iter().map(|cause| cause.safety).collect();
    let rows = causes.into_iter().map(|Cause { safety, text, is_known, found }| {
        let cells = || found.iter().map(|(cell, _)| cell);
        let statuses = distinct(found.iter().map(|(_, finding)| finding.status));
        vec![
            safety.name().into(),
            if is_known { statuses } else { format!("{statuses} **(new)**") },
            escape(&clip(text, 400)),
            distinct(cells().map(|cell| &cell.device)),
            distinct(cells().map(|cell| &cell.op)),
            signatures(cells().map(|cell| (cell.pass, &cell.signature))),
            distinct(found.iter().map(|(_, finding)| finding.family)),
        ]
    });
    let key = harms.iter().map(|harm| format!("\n- {}: {}", harm.name(), harm.meaning()));
    let header = ["verdict", "status", "cause", "devices", "ops", "dtypes", "families"];
    page.table(&format!("## Defects\n{}", String::from_iter(key)), &header, rows.collect());
}

pub(super) fn skips<'a>(page: &mut Page, skipped: impl Iterator<Item = &'a Skipped>) {
    let reasons = group(skipped.map(|skip| ((&skip.reason, &skip.device), skip)));
    let rows = reasons.into_iter().map(|((reason, device), skips)| {
        let ops = distinct(skips.iter().map(|skip| &skip.op));
        let dtypes = signatures(skips.iter().map(|skip| (skip.pass, &skip.signature)));
        vec![escape(reason), escape(device), ops, dtypes]
    });
    page.table("## Skipped", &["reason", "device", "ops", "dtypes"], rows.collect());
}

pub(super) fn distinct<T: Ord + std::fmt::Display>(items: impl Iterator<Item = T>) -> String {
    escape(&list(items.collect::<BTreeSet<_>>()))
}

pub(super) fn signatures<'a>(cells: impl IntoIterator<Item = (Pass, &'a Signature)>) -> String {
    escape(&cell_names(cells))
}
