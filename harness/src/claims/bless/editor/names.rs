//! Changes what a list of names means with as few edits as possible.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::{DType, parse_dtypes};
use toml_edit::{Array, TableLike, Value};

use super::array::ArrayEditor;
use super::tables::{get_or_insert, replace_value};

/// Makes the list under `key` mean exactly the `wanted` items. `parse` gives the items that a name
/// stands for.
///
/// A name is kept as it is spelled if all its items are wanted. Adding u8 to `["floats"]` gives
/// `["u8", "floats"]`, and only removing a float replaces the group by its members.
pub fn set_names<T: Ord + Display>(
    table: &mut dyn TableLike,
    key: &str,
    wanted: &BTreeSet<T>,
    parse: impl Fn(&str) -> Vec<T>,
) {
    let items_of = |name: &Value| parse(name.as_str().unwrap_or_default());
    let is_kept = |name: &Value| {
        let items = items_of(name);
        !items.is_empty() && items.iter().all(|item| wanted.contains(item))
    };
    let value = get_or_insert(table, key, Array::new()).as_value_mut().expect("a list of names");
    // A list of one name may be written as just that name.
    let names = value.as_array().map_or(vec![&*value], |array| array.iter().collect());
    let kept: BTreeSet<T> =
        names.iter().copied().filter(|n| is_kept(n)).flat_map(items_of).collect();
    if kept == *wanted && names.iter().all(|name| is_kept(name)) {
        return;
    }
    if !value.is_array() {
        replace_value(value, Value::from_iter([value.clone().decorated("", "")]));
    }
    ArrayEditor::edit(value.as_array_mut().expect("it was just made an array"), |array| {
        for item in wanted.difference(&kept) {
            let precedes = |name: &Value| is_kept(name) && items_of(name)[0] < *item;
            let index = array.values().iter().rposition(precedes).map_or(0, |index| index + 1);
            array.insert(index, item.to_string().into());
        }
        while let Some(index) = array.values().iter().position(|name| !is_kept(name)) {
            array.remove(index);
        }
        array.wrap_long_line();
    });
}

/// Sets a list in which each name, written in any case, stands for one item.
pub fn set_list<T: Ord + Display + Clone>(
    table: &mut dyn TableLike,
    key: &str,
    wanted: &BTreeSet<T>,
) {
    set_names(table, key, wanted, |name| {
        let is_named = |item: &&T| item.to_string().eq_ignore_ascii_case(name.trim());
        wanted.iter().filter(is_named).cloned().collect()
    });
}

/// Sets a list of dtypes, which may use groups and other libraries' spellings.
pub fn set_dtypes(table: &mut dyn TableLike, key: &str, wanted: &BTreeSet<DType>) {
    set_names(table, key, wanted, |name| parse_dtypes(name).unwrap_or_default());
}
