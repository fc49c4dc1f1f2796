//! Writes the dtypes of results into the file, where the conventions give others.

use opinfo_core::DType;
use opinfo_reports::text::group;
use toml_edit::{Array, DocumentMut, Table, value};

use super::editor::{self, TableList};
use super::op_tables::OpTables;
use super::scopes::write_scope;
use crate::claims::gate::{Gate, GateOutcome, OtherReturns};
use crate::suite::{Scope, cell_key, cover};

const KEY: &str = "returns";

pub fn update(document: &mut DocumentMut, gate: Gate<'_>, outcome: &GateOutcome<'_>) -> bool {
    let by_trial =
        outcome.other_returns.iter().map(|other| ((&*other.cell.op, &*other.cell.device), other));
    let mut by_trial = group(by_trial);
    by_trial.retain(|(op, device), _| !gate.claims.is_in_code(device, op));
    let mut tables = OpTables::new(document, gate.claims);
    for (&(op, device), changes) in &by_trial {
        let (table, entries) = (tables.get_or_insert(document, device, op), entries(gate, changes));
        let mut list = TableList::inside(table, KEY);
        let comments: String = (0..list.len()).map(|_| list.remove(0)).collect();
        entries.iter().for_each(|entry| list.insert(list.len(), entry.clone()));
        if entries.is_empty() {
            editor::remove_key(table, KEY);
        }
        editor::append_comments(document, comments);
    }
    !by_trial.is_empty()
}

/// The elements of `returns` for one trial, once these of its cells are corrected.
pub fn entries(gate: Gate<'_>, changes: &[&OtherReturns<'_>]) -> Vec<Table> {
    let (device, op, catalog) = (&changes[0].cell.device, &changes[0].cell.op, gate.catalog());
    let mut claims = gate.claims.table(device, op).map(|t| t.returns.clone()).unwrap_or_default();
    claims.extend(changes.iter().map(|other| (cell_key(other.cell), other.wanted.clone())));
    let cells = catalog
        .cells_of(device, op)
        .flat_map(|id| claims.get(&id.key()).into_iter().flatten().map(move |result| (result, id)));
    let entry = |(result, scope): (&[DType], Scope)| {
        let mut entry = Table::new();
        write_scope(&mut entry, &Scope { ops: None, devices: None, ..scope });
        entry["result"] = match result {
            [only] => value(only.name()),
            several => value(Array::from_iter(several.iter().map(|dtype| dtype.name()))),
        };
        entry
    };
    let scopes = group(cells).into_iter().flat_map(|(result, cells)| {
        cover(cells, catalog).into_iter().map(move |scope| (&**result, scope))
    });
    scopes.map(entry).collect()
}
