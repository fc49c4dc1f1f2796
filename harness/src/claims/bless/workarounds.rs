//! Removes cells from `[[workaround]]` entries, and accepts the losses of lossy ones.

use opinfo_core::{Cell, DType, Need};
use toml_edit::{DocumentMut, TableLike};

use super::editor::{self, TableList};
use super::scopes::{split_entry, write_scope};
use crate::claims::gate::{Gate, GateOutcome, WorkaroundFault};
use crate::suite::{CellId, Scope, Signatures, cover, merge_scopes};

const KEY: &str = "workaround";

pub fn accept_losses(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    outcome: &GateOutcome<'_>,
) -> bool {
    let faults = faults_in_file(gate, outcome, Need::Lossy);
    for &(index, _) in &faults {
        let mut list = TableList::top_level(document, KEY);
        let flag = editor::get_or_insert(list.get(index), "accept_loss", true);
        let flag = flag.as_value_mut().expect("reading the claims showed that this is a flag");
        editor::replace_value(flag, true.into());
    }
    !faults.is_empty()
}

pub fn remove_obsolete(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    outcome: &GateOutcome<'_>,
) -> bool {
    remove_cells(document, gate, &faults_in_file(gate, outcome, Need::Obsolete))
}

pub fn remove_insufficient(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    outcome: &GateOutcome<'_>,
) -> bool {
    remove_cells(document, gate, &faults_in_file(gate, outcome, Need::Insufficient))
}

/// The faults of one kind in workarounds that the file declares, each with the index of its entry.
fn faults_in_file<'o, 'c>(
    gate: Gate<'_>,
    outcome: &'o GateOutcome<'c>,
    need: Need,
) -> Vec<(usize, &'o WorkaroundFault<'c>)> {
    let faults = outcome.workarounds.iter().filter(|fault| fault.need == need);
    faults.filter_map(|f| Some((gate.claims.workarounds[f.workaround].entry?, f))).collect()
}

/// Rewrites each entry without the cells of its fault. That may split the entry or remove it.
fn remove_cells(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    faults: &[(usize, &WorkaroundFault<'_>)],
) -> bool {
    // Going backwards keeps the indices of the remaining entries valid.
    for &(index, fault) in faults.iter().rev() {
        let is_kept = |id: &CellId<'_>| {
            let is_same = |cell: &&Cell| {
                (&*cell.device, &*cell.op, &cell.signature) == (id.device, id.op, id.signature)
            };
            !fault.cells.iter().any(is_same)
        };
        let cells = gate.claims.workarounds[fault.workaround].cells(gate.catalog());
        let kept = cover(cells.filter(is_kept), gate.catalog());
        let kept = merge_scopes(kept.into_iter().map(omit_full_targets).collect());
        split_entry(document, KEY, index, &kept, write_workaround_scope);
    }
    !faults.is_empty()
}

/// An entry without `targets` covers every target, so a list of all dtypes need not be written.
fn omit_full_targets(scope: Scope) -> Scope {
    match &scope.with {
        Signatures::Roles(roles)
            if roles.values().all(|dtypes| dtypes.len() == DType::ALL.len()) =>
        {
            Scope { with: Signatures::Plain, ..scope }
        }
        _ => scope,
    }
}

/// A workaround lists the dtypes of a role under `targets`, where other entries have `with`.
fn write_workaround_scope(entry: &mut dyn TableLike, scope: &Scope) {
    write_scope(entry, &Scope { with: Signatures::Plain, ..scope.clone() });
    if let Signatures::Roles(roles) = &scope.with {
        for targets in roles.values() {
            editor::set_dtypes(entry, "targets", targets);
        }
    }
}
