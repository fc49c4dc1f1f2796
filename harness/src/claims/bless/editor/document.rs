//! Parses a document for editing, and keeps track of the order of its headers.

use toml_edit::{DocumentMut, Item, Table, TomlError};

/// toml_edit prints headers in the order of their positions. Parsing multiplies each position by
/// this number, which leaves room for new tables between the old ones.
pub const HEADER_SPACING: isize = 1 << 14;

pub fn parse(text: &str) -> Result<DocumentMut, TomlError> {
    let mut document: DocumentMut = text.parse()?;
    prepare(document.as_table_mut());
    Ok(document)
}

fn prepare(table: &mut Table) {
    join_lists(table);
    if let Some(position) = table.position() {
        table.set_position(Some(position.saturating_mul(HEADER_SPACING)));
    }
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(table) => prepare(table),
            Item::ArrayOfTables(tables) => tables.iter_mut().for_each(prepare),
            Item::Value(_) | Item::None => {}
        }
    }
}

/// Joins lists such as `[[known]]` and `[[Known]]`. The reader treats them as one list, and its
/// indices must be valid here.
fn join_lists(table: &mut Table) {
    let lists = table.iter().filter(|(_, item)| item.is_array_of_tables());
    let keys: Vec<String> = lists.map(|(key, _)| key.to_owned()).collect();
    for key in &keys {
        let first = keys.iter().find(|first| first.trim().eq_ignore_ascii_case(key.trim()));
        if let Some(first) = first.filter(|first| *first != key)
            && let Some(Item::ArrayOfTables(more)) = table.remove(key)
            && let Some(list) = table[first].as_array_of_tables_mut()
        {
            list.extend(more);
        }
    }
}

/// The positions of an item's own headers, and of the headers of all tables nested in it.
pub fn header_positions(item: &Item) -> Vec<isize> {
    let tables: Vec<&Table> = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter().collect(),
        Item::Value(_) | Item::None => Vec::new(),
    };
    let own = tables.iter().filter_map(|table| table.position());
    let members = tables.iter().flat_map(|table| table.iter());
    own.chain(members.flat_map(|(_, member)| header_positions(member))).collect()
}

/// Moves comments to the end of the file when the entry below them has been removed.
pub fn append_comments(document: &mut DocumentMut, comments: String) {
    document.set_trailing(comments + document.trailing().as_str().unwrap_or_default());
}
