//! The sections that several Markdown documents share. One with nothing to say adds nothing.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Pass, Signature};

use super::document::{Document, distinct, escape};
use crate::matrix::{about, notes};
use crate::results::{NotCovered, Results, Skipped};
use crate::text::{cell_names, group, list};

/// Adds the paragraphs that say how the run was made, and on which devices.
pub(super) fn circumstances(doc: &mut Document, results: &Results) {
    if let Some(staleness) = results.staleness() {
        doc.block(format!("**{}**", escape(&staleness)));
    }
    if let Some(why) = about::why_part(results) {
        doc.block(format!("**{}** {}", about::PART, escape(&why)));
    }
    doc.block(format!("Run with {}.", escape(&about::setting(results))));
    for line in about::device_lines(results) {
        doc.block(escape(&line));
    }
}

/// Adds the cells that differ from their claims.
pub(super) fn mismatches(doc: &mut Document, cells: &[&Cell]) {
    let mismatched = cells.iter().filter_map(|cell| {
        Some(((&cell.device, &cell.op, notes::mismatch(cell)?), (cell.pass, &cell.signature)))
    });
    let rows = group(mismatched).into_iter().map(|((device, op, difference), cells)| {
        vec![escape(device), escape(op), escape(&cell_names(cells)), difference.into()]
    });
    let header = ["device", "op", "dtypes", "difference"];
    doc.table("## Differences from the claims", &header, rows.collect());
}

pub(super) fn constraints(doc: &mut Document, cells: &[&Cell]) {
    let facts = cells.iter().flat_map(|&cell| {
        notes::constraints(cell)
            .map(move |(constraint, state)| (cell, [constraint.to_string(), state.into()]))
    });
    let header = ["device", "ops", "dtypes", "works only when", "state"];
    doc.table("## Constraints", &header, merge_rows(facts));
}

pub(super) fn workarounds(doc: &mut Document, cells: &[&Cell]) {
    let uses = || cells.iter().copied().filter_map(|cell| Some((cell, cell.workaround.as_ref()?)));
    let facts = uses().map(|(cell, used)| {
        let through = if used.through.is_empty() { "a switch".into() } else { list(&used.through) };
        let (need, native) = (used.need.to_string(), used.native.to_string());
        (cell, [used.name.clone(), through, need, native, used.detail.clone().unwrap_or_default()])
    });
    let header =
        ["device", "ops", "dtypes", "workaround", "through", "state", "without it", "measured"];
    doc.table("## Workarounds", &header, merge_rows(facts));
    let reasons: BTreeSet<_> = uses().map(|(_, used)| (&used.name, &used.reason)).collect();
    for (name, reason) in reasons {
        doc.block(format!("Reason for {}: {}", escape(name), escape(reason)));
    }
}

pub(super) fn suggested_casts(doc: &mut Document, cells: &[&Cell]) {
    let facts = cells.iter().copied().filter_map(|cell| {
        let cast = cell.suggested_cast.as_ref()?;
        let is_lossless = if cast.loss.is_some() { "no" } else { "yes" };
        Some((cell, [cast.to_string(), is_lossless.into()]))
    });
    let header = ["device", "ops", "refused dtypes", "would work by", "keeps every value"];
    doc.table("## Casts that would help", &header, merge_rows(facts));
}

/// Turns facts about cells into rows of a device, ops, dtypes and the facts. Ops share a row if they
/// have the same facts in the same dtypes.
fn merge_rows<'a, const N: usize>(
    facts: impl Iterator<Item = (&'a Cell, [String; N])>,
) -> Vec<Vec<String>> {
    let cells_by_op = group(
        facts.map(|(cell, facts)| ((&cell.device, facts, &cell.op), (cell.pass, &cell.signature))),
    );
    let ops = group(cells_by_op.into_iter().map(
        |((device, facts, op), cells): (_, Vec<(Pass, &Signature)>)| ((device, facts, cells), op),
    ));
    let rows = ops.into_iter().map(|((device, facts, cells), ops)| {
        let place = [escape(device), distinct(ops), escape(&cell_names(cells))];
        place.into_iter().chain(facts.iter().map(|fact| escape(fact))).collect()
    });
    rows.collect()
}

pub(super) fn skips<'a>(doc: &mut Document, skipped: impl Iterator<Item = &'a Skipped>) {
    let by_reason = group(skipped.map(|skip| ((&skip.reason, &skip.device), skip)));
    let rows = by_reason.into_iter().map(|((reason, device), skips)| {
        let ops = distinct(skips.iter().map(|skip| &skip.op));
        let dtypes = cell_names(skips.iter().map(|skip| (skip.pass, &skip.signature)));
        vec![escape(reason), escape(device), ops, escape(&dtypes)]
    });
    doc.table("## Skipped", &["reason", "device", "ops", "dtypes"], rows.collect());
}

pub(super) fn not_covered(
    doc: &mut Document,
    NotCovered { ops, dtypes, extra_dtypes }: &NotCovered,
) {
    let unlisted = &Vec::from_iter(extra_dtypes.iter().map(ToString::to_string));
    if [ops, unlisted, dtypes].iter().any(|names| !names.is_empty()) {
        doc.block("## Not covered");
    }
    for (kind, names) in [
        ("Standard ops that this backend does not bind", ops),
        ("Dtypes and block formats that no device lists", unlisted),
        ("Dtypes of the library that opinfo does not have", dtypes),
    ] {
        if !names.is_empty() {
            doc.block(format!("{kind}: {}.", escape(&list(names))));
        }
    }
}
