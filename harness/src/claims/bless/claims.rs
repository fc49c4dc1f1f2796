//! Adds and removes claims in the file.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::Cell;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::edit::{self, Entries, SPACING};
use crate::claims::file::{Part, Section};
use crate::claims::gate::{Gate, Verdict};
use crate::suite::catalog::{Catalog, CellKey};
use crate::suite::scope::{Scope, cover};

/// What the claims of one trial must gain and lose.
#[derive(Default)]
struct Change<'a> {
    add: Vec<&'a Cell>,
    remove: Vec<&'a Cell>,
}

pub(super) fn mend(document: &mut DocumentMut, gate: Gate<'_>, verdict: &Verdict<'_>) -> bool {
    let mut changes = BTreeMap::<(&str, &str), Change<'_>>::new();
    for &cell in &verdict.add {
        changes.entry((&cell.op, &cell.device)).or_default().add.push(cell);
    }
    for &cell in &verdict.remove {
        changes.entry((&cell.op, &cell.device)).or_default().remove.push(cell);
    }
    changes.retain(|(op, device), _| !gate.claims.is_in_code(device, op));

    let catalog = &gate.conditions.catalog;
    let mut layout = Layout::of(document, gate);
    for (&(op, device), Change { add, remove }) in &changes {
        let existing = gate.claims.table(device, op);
        let table = layout.table(document, gate, op, device);
        let fresh = [Part::default()];
        let parts = existing.map_or(&fresh[..], |table| &table.parts);
        let always = wanted(&parts[0].cells, add, remove);
        let mut comments = set_part(table, &parts[0], &always, device, op, catalog);
        for (place, also) in parts[1..].iter().enumerate() {
            if also.when.holds(&gate.conditions.machine) {
                let mut entries = Entries(edit::member(table, "also", Array::new()));
                let cells = wanted(&also.cells, &[], remove);
                comments += &set_part(entries.get(place), also, &cells, device, op, catalog);
            }
        }
        edit::keep_comments(document, comments);
    }
    !changes.is_empty()
}

/// Claims as they are after a change.
pub fn wanted<'a>(
    claimed: impl IntoIterator<Item = &'a CellKey>,
    add: &[&Cell],
    remove: &[&Cell],
) -> BTreeSet<CellKey> {
    let key = |cell: &&Cell| (cell.pass, cell.signature.clone());
    let mut cells: BTreeSet<_> = claimed.into_iter().cloned().chain(add.iter().map(key)).collect();
    for cell in remove {
        cells.remove(&key(cell));
    }
    cells
}

/// The elements of the `mixed` list that claims the mixed ones among some cells.
pub fn mixed_rectangles(
    cells: &BTreeSet<CellKey>,
    device: &str,
    op: &str,
    catalog: &Catalog,
) -> Vec<Scope> {
    let places = catalog.places(device, op).filter(|place| !place.signature.with.is_empty());
    let scopes = cover(places.filter(|place| cells.contains(&place.key())), catalog);
    scopes.into_iter().map(|scope| Scope { ops: None, devices: None, ..scope }).collect()
}

/// Returns the comments that lost their place.
fn set_part(
    table: &mut dyn TableLike,
    part: &Part,
    cells: &BTreeSet<CellKey>,
    device: &str,
    op: &str,
    catalog: &Catalog,
) -> String {
    let mut comments = String::new();
    for section in Section::ALL {
        let belongs = |(pass, signature): &&CellKey| Section::of(*pass, signature) == section;
        if part.cells.iter().filter(belongs).eq(cells.iter().filter(belongs)) {
            continue;
        }
        if section == Section::Mixed {
            let list = Entries(edit::member(table, section.key(), Array::new()));
            comments = set_mixed(list, &part.mixed, mixed_rectangles(cells, device, op, catalog));
        } else {
            let dtypes = cells.iter().filter(belongs).map(|(_, signature)| signature.dtype);
            edit::set_dtypes(table, section.key(), &dtypes.collect());
        }
    }
    comments
}

/// Keeps the elements that stay as they are, and edits in place those that keep one of their sides.
fn set_mixed(mut list: Entries<'_>, old: &[Scope], mut new: Vec<Scope>) -> String {
    let mut take = |fits: &dyn Fn(&Scope) -> bool| new.iter().position(fits).map(|p| new.remove(p));
    let mut successors: Vec<_> = old.iter().map(|old| take(&|new| new == old)).collect();
    for (old, successor) in old.iter().zip(&mut successors).filter(|pair| pair.1.is_none()) {
        *successor = take(&|new| {
            (new.roles(), &new.passes) == (old.roles(), &old.passes)
                && (new.dtypes == old.dtypes || new.with == old.with)
        });
    }
    for (place, scope) in new.iter().enumerate() {
        let mut entry = Table::new();
        edit::set_scope(&mut entry, scope);
        list.insert(old.len() + place, entry);
    }
    let mut comments = String::new();
    for (place, successor) in successors.iter().enumerate().rev() {
        match successor {
            Some(scope) => edit::set_scope(list.get(place), scope),
            None => comments.insert_str(0, &list.remove(place)),
        }
    }
    comments
}

/// The item that some keys lead to. Tables on the way are added where they are missing.
fn descend<'a>(document: &'a mut DocumentMut, keys: &[impl AsRef<str>]) -> &'a mut Item {
    keys.iter().fold(document.as_item_mut(), |item, key| {
        let mut table = Table::new();
        table.set_implicit(true);
        edit::member(edit::as_table(item), key.as_ref(), table)
    })
}

/// Where the claims of each op and device stand, so that new ones can go among them in order.
pub(super) struct Layout(BTreeMap<(String, String), Vec<isize>>);

impl Layout {
    pub fn of(document: &mut DocumentMut, gate: Gate<'_>) -> Self {
        let tables = gate.claims.tables.iter().filter_map(|((device, op), table)| {
            let positions = edit::positions(descend(document, table.keys.as_ref()?));
            Some(((op.clone(), device.clone()), positions))
        });
        Self(tables.collect())
    }

    /// The table of an op on a device, which is added if it is missing.
    pub fn table<'a>(
        &mut self,
        document: &'a mut DocumentMut,
        gate: Gate<'_>,
        op: &str,
        device: &str,
    ) -> &'a mut dyn TableLike {
        edit::as_table(match gate.claims.table(device, op).and_then(|table| table.keys.as_ref()) {
            Some(keys) => descend(document, keys),
            None => self.add(document, op, device),
        })
    }

    fn add<'a>(&mut self, document: &'a mut DocumentMut, op: &str, device: &str) -> &'a mut Item {
        let key = (op.to_owned(), device.to_owned());
        let mut earlier = self.0.range(..&key).rev();
        let after = earlier.find_map(|(_, positions)| positions.iter().max().map(|last| last + 1));
        let first = self.0.values().flatten().min().copied().unwrap_or(SPACING);
        let position = after.unwrap_or(first - SPACING / 2);
        self.0.insert(key, vec![position]);
        let item = descend(document, &["op", op, device]);
        if let Some(table) = item.as_table_mut() {
            table.set_position(position);
        }
        item
    }
}
