//! Takes cells out of `[[workaround]]` entries, and accepts losses.

use opinfo_core::{Cell, DType, Need};
use toml_edit::{DocumentMut, TableLike};

use super::edit::{self, Entries};
use crate::claims::file::Workaround;
use crate::claims::gate::{Gate, Verdict};
use crate::suite::catalog::Place;
use crate::suite::scope::{Scope, With, cover, merge};

const KEY: &str = "workaround";

pub(super) fn accept_losses(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    verdict: &Verdict<'_>,
) -> bool {
    let lossy = entries_with(gate, verdict, Need::Lossy);
    for &(place, ..) in &lossy {
        let mut list = Entries::at(document, KEY);
        let flag = edit::member(list.get(place), "accept_loss", true);
        let flag = flag.as_value_mut().expect("reading the claims showed that this is a flag");
        let decor = flag.decor().clone();
        *flag = true.into();
        *flag.decor_mut() = decor;
    }
    !lossy.is_empty()
}

/// The entries that fail in this way, each with its place in the file and its failing cells.
fn entries_with<'a, 'c>(
    gate: Gate<'a>,
    verdict: &Verdict<'c>,
    need: Need,
) -> Vec<(usize, &'a Workaround, Vec<&'c Cell>)> {
    let faults = verdict.workarounds.iter().filter(|fault| fault.need == need);
    let in_file = faults.filter_map(|fault| {
        let workaround = &gate.claims.workarounds[fault.workaround];
        Some((workaround.entry?, workaround, fault.cells.clone()))
    });
    in_file.collect()
}

/// Takes out the cells in which a workaround fails in this way.
pub(super) fn withdraw(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    verdict: &Verdict<'_>,
    need: Need,
) -> bool {
    let (catalog, failing) = (&gate.conditions.catalog, entries_with(gate, verdict, need));
    for (place, workaround, cells) in failing.iter().rev() {
        let is_gone = |place: &Place<'_>| {
            let is_it = |cell: &&Cell| {
                (&*cell.device, &*cell.op, &cell.signature)
                    == (place.device, place.op, place.signature)
            };
            cells.iter().any(is_it)
        };
        let left = cover(workaround.places(catalog).filter(|place| !is_gone(place)), catalog);
        let left = merge(left.into_iter().map(without_all_targets).collect());
        edit::replace_entry(document, KEY, *place, &left, write);
    }
    !failing.is_empty()
}

fn without_all_targets(scope: Scope) -> Scope {
    match &scope.with {
        With::Roles(roles) if roles.values().all(|targets| targets.len() == DType::ALL.len()) => {
            Scope { with: With::Plain, ..scope }
        }
        _ => scope,
    }
}

fn write(entry: &mut dyn TableLike, scope: &Scope) {
    edit::set_scope(entry, &Scope { with: With::Plain, ..scope.clone() });
    if let With::Roles(roles) = &scope.with {
        roles.values().for_each(|targets| edit::set_dtypes(entry, "targets", targets));
    }
}
