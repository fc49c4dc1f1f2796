//! Finds the `[op.OP.DEVICE]` tables of a document, and adds new ones in alphabetical order.

use std::collections::BTreeMap;

use toml_edit::{DocumentMut, Item, TableLike};

use super::editor::{self, HEADER_SPACING};
use crate::claims::model::Claims;

pub struct OpTables<'a> {
    claims: &'a Claims,
    /// For each op and device, the positions of its table's headers in the document.
    positions: BTreeMap<(String, String), Vec<isize>>,
}

impl<'a> OpTables<'a> {
    /// `claims` must have been read from the text of the document.
    pub fn new(document: &mut DocumentMut, claims: &'a Claims) -> Self {
        let positions = claims.tables.iter().filter_map(|((device, op), table)| {
            let item = editor::descend(document, table.keys.as_ref()?);
            Some(((op.clone(), device.clone()), editor::header_positions(item)))
        });
        Self { claims, positions: positions.collect() }
    }

    pub fn get_or_insert<'d>(
        &mut self,
        document: &'d mut DocumentMut,
        device: &str,
        op: &str,
    ) -> &'d mut dyn TableLike {
        let keys = self.claims.table(device, op).and_then(|table| table.keys.as_ref());
        editor::as_table(match keys {
            Some(keys) => editor::descend(document, keys),
            None => self.insert(document, device, op),
        })
    }

    /// Adds a table after the one that precedes it in the alphabet, or else before all others.
    fn insert<'d>(
        &mut self,
        document: &'d mut DocumentMut,
        device: &str,
        op: &str,
    ) -> &'d mut Item {
        let key = (op.to_owned(), device.to_owned());
        let mut earlier = self.positions.range(..&key).rev();
        let previous = earlier.find_map(|(_, positions)| positions.iter().max().copied());
        let first = self.positions.values().flatten().min().copied().unwrap_or(HEADER_SPACING);
        let position = previous.map_or(first - HEADER_SPACING / 2, |previous| previous + 1);
        self.positions.insert(key, vec![position]);
        let item = editor::descend(document, &["op", op, device]);
        if let Some(table) = item.as_table_mut() {
            table.set_position(Some(position));
        }
        item
    }
}
