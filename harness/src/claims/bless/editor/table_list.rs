//! Inserts and removes the entries of a list of tables, such as `[[known]]`.

use std::mem;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, RawString, Table, TableLike, Value};

use super::array::ArrayEditor;
use super::document::header_positions;
use super::tables::get_or_insert;

/// A list of tables, written either with `[[...]]` headers or as an inline array.
pub struct TableList<'a>(&'a mut Item);

impl<'a> TableList<'a> {
    /// A list at the top level of the file. If it is missing, it is added with headers.
    pub fn top_level(document: &'a mut DocumentMut, key: &str) -> Self {
        Self(get_or_insert(document.as_table_mut(), key, ArrayOfTables::new()))
    }

    /// A list inside a table. If it is missing, it is added as an inline array.
    pub fn inside(table: &'a mut dyn TableLike, key: &str) -> Self {
        Self(get_or_insert(table, key, Array::new()))
    }

    pub fn len(&self) -> usize {
        let with_headers = self.0.as_array_of_tables().map(ArrayOfTables::len);
        with_headers.or(self.0.as_array().map(Array::len)).unwrap_or_default()
    }

    pub fn get(&mut self, index: usize) -> &mut dyn TableLike {
        let entry = match &mut *self.0 {
            Item::ArrayOfTables(tables) => tables.get_mut(index).map(|t| t as &mut dyn TableLike),
            item => {
                let value = item.as_array_mut().and_then(|array| array.get_mut(index));
                value.and_then(Value::as_inline_table_mut).map(|t| t as &mut dyn TableLike)
            }
        };
        entry.expect("reading the claims showed this entry")
    }

    /// A new table with the members of an entry, and without the comments beside them.
    pub fn copy(&mut self, index: usize) -> Table {
        let members = self.get(index).iter().map(|(key, item)| (key, item.clone().into_value()));
        let mut copy: Table = members.filter_map(|(key, value)| Some((key, value.ok()?))).collect();
        Table::fmt(&mut copy);
        copy
    }

    pub fn insert(&mut self, index: usize, mut entry: Table) {
        if let Some(array) = self.0.as_array_mut() {
            return ArrayEditor::edit(array, |array| {
                array.insert(index, entry.into_inline_table().into());
                array.one_value_per_line();
            });
        }
        // A table without a position is printed after the one before it. The first has no such
        // neighbour, so it goes before the old first entry, or else at the end of the file.
        if index == 0 {
            let old_first = header_positions(self.0).into_iter().min();
            entry.set_position(Some(old_first.unwrap_or(isize::MAX) - 1));
        }
        if let Some(tables) = self.0.as_array_of_tables_mut() {
            let mut all: Vec<Table> = mem::take(tables).into_iter().collect();
            all.insert(index, entry);
            tables.extend(all);
        }
    }

    /// Removes an entry, together with the comment directly above it.
    ///
    /// Comments that a blank line separates from the entry are about more than that entry, so they
    /// move to the next one. If there is none, they are returned for the caller to keep.
    #[must_use]
    pub fn remove(&mut self, index: usize) -> String {
        if let Some(array) = self.0.as_array_mut() {
            ArrayEditor::edit(array, |array| array.remove(index));
        }
        let Some(tables) = self.0.as_array_of_tables_mut() else { return String::new() };
        let removed = tables.remove(index);
        let above = text_above(&removed);
        let separate = above.rfind("\n\n").map(|end| &above[..=end]);
        let Some(comments) = separate.filter(|text| text.contains('#')) else {
            return String::new();
        };
        let Some(next) = tables.get_mut(index) else { return comments.to_owned() };
        let prefix = format!("{comments}\n{}", text_above(next).trim_start_matches('\n'));
        next.decor_mut().set_prefix(prefix);
        String::new()
    }
}

/// The blank lines and comments before a table's header.
fn text_above(table: &Table) -> &str {
    table.decor().prefix().and_then(RawString::as_str).unwrap_or_default()
}
