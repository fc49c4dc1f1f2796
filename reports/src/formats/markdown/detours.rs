//! What a run measured of constraints, workarounds and the casts that would help.

use std::collections::BTreeSet;

use opinfo_core::Cell;

use super::measured::{distinct, signatures};
use super::{Page, escape, group};
use crate::notes;
use crate::text::list;

/// A row for each device and set of facts, with the ops that have them in the same signatures.
fn rows<'a, const N: usize>(
    facts: impl Iterator<Item = (&'a Cell, [String; N])>,
) -> Vec<Vec<String>> {
    let by_op = group(
        facts.map(|(cell, facts)| ((&cell.device, facts, &cell.op), (cell.pass, &cell.signature))),
    );
    let alike = by_op.into_iter().map(|((device, facts, op), cells)| ((device, facts, cells), op));
    let row = |((device, facts, cells), ops): ((&String, [String; N], Vec<_>), Vec<_>)| {
        let place = [escape(device), distinct(ops.into_iter()), signatures(cells)];
        place.into_iter().chain(facts.iter().map(|fact| escape(fact))).collect()
    };
    group(alike).into_iter().map(row).collect()
}

pub(super) fn constraints(page: &mut Page, cells: &[&Cell]) {
    let facts = cells.iter().flat_map(|&cell| {
        notes::constraints(cell).map(move |(rule, state)| (cell, [rule.to_string(), state.into()]))
    });
    let header = ["device", "ops", "dtypes", "works only when", "state"];
    page.table("## Constraints", &header, rows(facts));
}

pub(super) fn workarounds(page: &mut Page, cells: &[&Cell]) {
    let uses = || cells.iter().copied().filter_map(|cell| Some((cell, cell.workaround.as_ref()?)));
    let facts = uses().map(|(cell, used)| {
        let through = if used.through.is_empty() { "a switch".into() } else { list(&used.through) };
        let (need, native) = (used.need.to_string(), used.native.to_string());
        (cell, [used.name.clone(), through, need, native, used.detail.clone().unwrap_or_default()])
    });
    let header =
        ["device", "ops", "dtypes", "workaround", "through", "state", "without it", "measured"];
    page.table("## Workarounds", &header, rows(facts));
    let reasons: BTreeSet<_> = uses().map(|(_, used)| (&used.name, &used.reason)).collect();
    for (name, reason) in reasons {
        page.block(format!("Reason for {}: {}", escape(name), escape(reason)));
    }
}

pub(super) fn suggested_casts(page: &mut Page, cells: &[&Cell]) {
    let facts = cells.iter().copied().filter_map(|cell| {
        let cast = cell.suggested_cast.as_ref()?;
        let holds = if cast.loss.is_some() { "no" } else { "yes" };
        Some((cell, [cast.to_string(), holds.into()]))
    });
    let header = ["device", "ops", "refused dtypes", "would work by", "keeps every value"];
    page.table("## Casts that would help", &header, rows(facts));
}
