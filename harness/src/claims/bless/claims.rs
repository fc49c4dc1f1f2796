//! Adds missing claims to the file, and removes false ones.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::Cell;
use toml_edit::{DocumentMut, Table, TableLike};

use super::editor::{self, TableList};
use super::op_tables::OpTables;
use super::scopes::write_scope;
use crate::claims::gate::{Gate, GateOutcome};
use crate::claims::model::{ClaimList, ClaimSet, ClaimTable};
use crate::suite::{Catalog, CellKey, Scope, cell_key, cover};

/// The cells that the claims of one trial must gain and lose.
#[derive(Default)]
struct Change<'a> {
    add: Vec<&'a Cell>,
    remove: Vec<&'a Cell>,
}

/// A new claim joins the claims that always hold. A false claim is removed from every set of claims
/// that holds on this machine.
pub fn update(document: &mut DocumentMut, gate: Gate<'_>, outcome: &GateOutcome<'_>) -> bool {
    let mut changes = BTreeMap::<(&str, &str), Change<'_>>::new();
    for &cell in &outcome.missing_claims {
        changes.entry((&cell.op, &cell.device)).or_default().add.push(cell);
    }
    for &cell in &outcome.false_claims {
        changes.entry((&cell.op, &cell.device)).or_default().remove.push(cell);
    }
    changes.retain(|(op, device), _| !gate.claims.is_in_code(device, op));

    let (catalog, no_claims) = (gate.catalog(), ClaimTable::default());
    let mut tables = OpTables::new(document, gate.claims);
    for (&(op, device), Change { add, remove }) in &changes {
        let old = gate.claims.table(device, op).unwrap_or(&no_claims);
        let table = tables.get_or_insert(document, device, op);
        let cells = claims_after(&old.always.cells, add, remove);
        let mut comments = write_claim_set(table, &old.always, &cells, device, op, catalog);
        for (index, set) in old.also.iter().enumerate() {
            if set.when.holds(gate.machine()) {
                let mut also = TableList::inside(table, "also");
                let cells = claims_after(&set.cells, &[], remove);
                comments += &write_claim_set(also.get(index), set, &cells, device, op, catalog);
            }
        }
        editor::append_comments(document, comments);
    }
    !changes.is_empty()
}

/// The cells that are claimed after some are added and some removed.
pub fn claims_after<'a>(
    claimed: impl IntoIterator<Item = &'a CellKey>,
    add: &[&Cell],
    remove: &[&Cell],
) -> BTreeSet<CellKey> {
    let mut cells: BTreeSet<CellKey> = claimed.into_iter().cloned().collect();
    cells.extend(add.iter().copied().map(cell_key));
    for cell in remove {
        cells.remove(&cell_key(cell));
    }
    cells
}

/// The elements of a `mixed` list that claims exactly the mixed signatures among `cells`.
pub fn mixed_scopes(
    cells: &BTreeSet<CellKey>,
    device: &str,
    op: &str,
    catalog: &Catalog,
) -> Vec<Scope> {
    let mixed = catalog.cells_of(device, op).filter(|id| !id.signature.with.is_empty());
    let scopes = cover(mixed.filter(|id| cells.contains(&id.key())), catalog);
    scopes.into_iter().map(|scope| Scope { ops: None, devices: None, ..scope }).collect()
}

/// Makes a table claim `cells` instead of `old`, and touches only the lists that differ. Returns
/// the comments that are left over from removed elements.
fn write_claim_set(
    table: &mut dyn TableLike,
    old: &ClaimSet,
    cells: &BTreeSet<CellKey>,
    device: &str,
    op: &str,
    catalog: &Catalog,
) -> String {
    let mut comments = String::new();
    for list in ClaimList::ALL {
        let belongs = |(pass, signature): &&CellKey| ClaimList::of(*pass, signature) == list;
        if old.cells.iter().filter(belongs).eq(cells.iter().filter(belongs)) {
            continue;
        }
        if list == ClaimList::Mixed {
            let new = mixed_scopes(cells, device, op, catalog);
            comments = write_mixed(TableList::inside(table, list.key()), &old.mixed, new);
        } else {
            let dtypes = cells.iter().filter(belongs).map(|(_, signature)| signature.dtype);
            editor::set_dtypes(table, list.key(), &dtypes.collect());
        }
    }
    comments
}

/// Changes the elements of a `mixed` list from `old` to `new`. Returns the comments that are left
/// over from removed elements.
///
/// To keep the diff small, each old element is paired with a new one that is equal to it, or else
/// with one that differs only in `dtypes` or only in `with`. A pair is edited in place.
fn write_mixed(mut list: TableList<'_>, old: &[Scope], mut new: Vec<Scope>) -> String {
    let mut take = |fits: &dyn Fn(&Scope) -> bool| new.iter().position(fits).map(|i| new.remove(i));
    let mut replacements: Vec<_> = old.iter().map(|old| take(&|new| new == old)).collect();
    for (old, replacement) in old.iter().zip(&mut replacements) {
        if replacement.is_none() {
            *replacement = take(&|new| {
                (new.roles(), &new.passes) == (old.roles(), &old.passes)
                    && (new.dtypes == old.dtypes || new.with == old.with)
            });
        }
    }
    for scope in &new {
        let mut entry = Table::new();
        write_scope(&mut entry, scope);
        list.insert(list.len(), entry);
    }
    let mut comments = String::new();
    for (index, replacement) in replacements.iter().enumerate().rev() {
        match replacement {
            Some(scope) => write_scope(list.get(index), scope),
            None => comments.insert_str(0, &list.remove(index)),
        }
    }
    comments
}
