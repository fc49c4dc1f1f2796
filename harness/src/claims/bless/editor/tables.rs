//! Finds, adds and removes the members of a table, however their keys are spelled.

use toml_edit::{DocumentMut, Item, RawString, Table, TableLike, Value};

/// A key as the table spells it, or as it is given if the table lacks it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    let keys = || table.iter().map(|(key, _)| key);
    let similar = || keys().find(|written| written.trim().eq_ignore_ascii_case(key));
    keys().find(|&written| written == key).or_else(similar).unwrap_or(key).to_owned()
}

pub fn has_key(table: &dyn TableLike, key: &str) -> bool {
    table.contains_key(&spelling(table, key))
}

pub fn remove_key(table: &mut dyn TableLike, key: &str) {
    table.remove(&spelling(table, key));
}

pub fn get_or_insert<'a>(
    table: &'a mut dyn TableLike,
    key: &str,
    default: impl Into<Item>,
) -> &'a mut Item {
    let key = spelling(table, key);
    if !table.contains_key(&key) {
        // In `{ a = 1 }` the space before the brace belongs to the last value. It must go, or it
        // would end up before the comma.
        let last = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut());
        if let Some(last) = last
            && last.decor().suffix().and_then(RawString::as_str) == Some(" ")
        {
            last.decor_mut().set_suffix("");
        }
        table.insert(&key, default.into());
    }
    table.get_mut(&key).expect("the member was just added")
}

/// Replaces a value, and keeps the spaces and the comment around it.
pub fn replace_value(value: &mut Value, mut new: Value) {
    *new.decor_mut() = value.decor().clone();
    *value = new;
}

pub fn as_table(item: &mut Item) -> &mut dyn TableLike {
    item.as_table_like_mut().expect("reading the claims showed that this is a table")
}

/// The item that a path of keys leads to. Missing tables on the way are added.
pub fn descend<'a>(document: &'a mut DocumentMut, keys: &[impl AsRef<str>]) -> &'a mut Item {
    keys.iter().fold(document.as_item_mut(), |item, key| {
        let mut table = Table::new();
        table.set_implicit(true);
        get_or_insert(as_table(item), key.as_ref(), table)
    })
}
