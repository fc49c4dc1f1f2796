//! Removes the stale parts of `[[known]]` entries from the file, and adds entries for new defects.

use std::collections::BTreeSet;

use toml_edit::{DocumentMut, Table, TableLike, value};

use super::drafts::{draft_entries, sort_key, widen};
use super::editor::{self, TableList};
use super::scopes::{split_entry, write_scope};
use crate::claims::gate::{Gate, GateOutcome, StaleEntry};
use crate::claims::model::KnownEntry;
use crate::suite::{Catalog, Scope, merge_scopes, merge_with_holes};

const KEY: &str = "known";

pub fn remove_stale(document: &mut DocumentMut, gate: Gate<'_>, outcome: &GateOutcome<'_>) -> bool {
    // Going backwards keeps the indices of the remaining entries valid.
    for stale in outcome.stale.iter().rev() {
        let (known, catalog) = (&gate.claims.known[stale.entry], gate.catalog());
        if known.disclaimed {
            let units = catalog.cells_in(&known.scope).map(|id| known.unit_of(id));
            let kept = merge_scopes(units.filter(|unit| !stale.units.contains(unit)).collect());
            split_entry(document, KEY, stale.entry, &kept, write_devices_and_dtypes);
        } else {
            let kept = without_stale_units(&known.scope, stale, catalog);
            split_entry(document, KEY, stale.entry, &kept, write_scope);
        }
    }
    !outcome.stale.is_empty()
}

fn without_stale_units(scope: &Scope, stale: &StaleEntry, catalog: &Catalog) -> Vec<Scope> {
    let with_cells: BTreeSet<Scope> = catalog.cells_in(scope).map(|id| scope.unit_of(id)).collect();
    let kept = scope.units().into_iter().filter(|unit| stale.units.binary_search(unit).is_err());
    let (units, holes) = kept.partition(|unit| with_cells.contains(unit));
    merge_with_holes(units, holes, catalog)
}

/// Widens an existing entry for each new defect where that is possible, and otherwise adds one.
pub fn add_unknown_defects(
    document: &mut DocumentMut,
    gate: Gate<'_>,
    outcome: &GateOutcome<'_>,
) -> bool {
    let mut defects = Vec::from_iter(&outcome.defects);
    defects.retain(|defect| !outcome.needs_constraint_in_code(defect, gate.claims));
    // This list mirrors the entries of the document as they change.
    let mut entries = gate.claims.known.clone();
    for new in draft_entries(&defects, gate.catalog()) {
        let mut list = TableList::top_level(document, KEY);
        let widened = entries.iter().enumerate().find_map(|(i, old)| Some((i, widen(old, &new)?)));
        if let Some((index, widened)) = widened {
            write_entry(list.get(index), &widened);
            entries[index] = widened;
        } else {
            // Inserting in sorted order gives the same file in whatever order trials are blessed.
            let previous = entries.iter().rposition(|old| sort_key(old) <= sort_key(&new));
            let index = previous.map_or(0, |previous| previous + 1);
            let mut table = Table::new();
            table.insert("reason", value(&new.reason));
            write_entry(&mut table, &new);
            list.insert(index, table);
            entries.insert(index, new);
        }
    }
    !defects.is_empty()
}

/// Writes every key but `reason`. A `status` that the table already has is kept.
fn write_entry(table: &mut dyn TableLike, known: &KnownEntry) {
    if known.disclaimed {
        write_devices_and_dtypes(table, &known.scope);
        editor::get_or_insert(table, "disclaimed", true);
        return;
    }
    write_scope(table, &known.scope);
    if let Some(status) = known.statuses.first() {
        editor::get_or_insert(table, "status", status.name());
    }
    if let Some(families) = &known.families {
        editor::set_list(table, "families", families);
    }
    match &known.symptoms {
        Some(symptoms) => editor::set_list(table, "symptoms", symptoms),
        None => editor::remove_key(table, "symptoms"),
    }
    match &known.samples {
        // Unlike other names, those of samples must match in case.
        Some(samples) => editor::set_names(table, "samples", samples, |s| vec![s.trim().into()]),
        None => editor::remove_key(table, "samples"),
    }
}

/// Writes the only two lists that an entry with `disclaimed = true` may have.
fn write_devices_and_dtypes(table: &mut dyn TableLike, scope: &Scope) {
    if let Some(devices) = &scope.devices {
        editor::set_list(table, "devices", devices);
    }
    if let Some(dtypes) = &scope.dtypes {
        editor::set_dtypes(table, "dtypes", dtypes);
    }
}
