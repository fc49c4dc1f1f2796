//! Changes to a TOML document that work alike on tables with headers, dotted keys and inline ones.

use std::collections::BTreeSet;
use std::fmt::Display;

use opinfo_core::{DType, Pass, parse_dtypes};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::list::{List, raw};
use crate::suite::scope::{Scope, With};

/// The distance between the positions of neighbouring tables, which leaves room for new ones.
pub const SPACING: isize = 1 << 14;

pub fn parse(text: &str) -> Result<DocumentMut, String> {
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    prepare(document.as_table_mut());
    Ok(document)
}

fn prepare(table: &mut Table) {
    join_lists(table);
    if let Some(position) = table.position() {
        table.set_position(position.saturating_mul(SPACING));
    }
    for (_, item) in table.iter_mut() {
        match item {
            Item::Table(table) => prepare(table),
            Item::ArrayOfTables(tables) => tables.iter_mut().for_each(prepare),
            Item::Value(_) | Item::None => {}
        }
    }
}

/// Makes one list of those whose keys differ only in spelling, as reading does.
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

/// The positions of a table's header and of the headers below it.
pub fn positions(item: &Item) -> Vec<isize> {
    let tables: Vec<&Table> = match item {
        Item::Table(table) => vec![table],
        Item::ArrayOfTables(tables) => tables.iter().collect(),
        Item::Value(_) | Item::None => Vec::new(),
    };
    let own = tables.iter().filter_map(|table| table.position());
    own.chain(tables.iter().flat_map(|table| table.iter().flat_map(|m| positions(m.1)))).collect()
}

/// A key as the file spells it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    let keys = || table.iter().map(|(key, _)| key);
    let alike = || keys().find(|given| given.trim().eq_ignore_ascii_case(key));
    keys().find(|&given| given == key).or_else(alike).unwrap_or(key).to_owned()
}

pub fn remove(table: &mut dyn TableLike, key: &str) {
    table.remove(&spelling(table, key));
}

/// A member of a table, which is added if it is missing.
pub fn member<'a>(table: &'a mut dyn TableLike, key: &str, new: impl Into<Item>) -> &'a mut Item {
    let key = spelling(table, key);
    if !table.contains_key(&key) {
        // The last value of an inline table holds the space before the brace.
        let last = table.iter_mut().last().and_then(|(_, item)| item.as_value_mut());
        if let Some(last) = last.filter(|last| raw(last.decor().suffix()) == Some(" ")) {
            last.decor_mut().set_suffix("");
        }
        table.insert(&key, new.into());
    }
    table.get_mut(&key).expect("the member was just added")
}

pub fn as_table(item: &mut Item) -> &mut dyn TableLike {
    item.as_table_like_mut().expect("reading the claims showed that this is a table")
}

/// Makes a list of names mean `wanted`. A name stays as it is spelled, a group's too, as long as
/// all that it `means` is wanted.
pub fn set_names<T: Ord + Display>(
    table: &mut dyn TableLike,
    key: &str,
    wanted: &BTreeSet<T>,
    means: impl Fn(&str) -> Vec<T>,
) {
    let meaning = |value: &Value| means(value.as_str().unwrap_or_default());
    let value = member(table, key, Array::new()).as_value_mut().expect("a list of names");
    let given = value.as_array().map_or(vec![&*value], |array| array.iter().collect());
    let is_wanted = |value: &Value| {
        let meant = meaning(value);
        !meant.is_empty() && meant.iter().all(|item| wanted.contains(item))
    };
    let meant: BTreeSet<T> = given.iter().flat_map(|value| meaning(value)).collect();
    if meant == *wanted && given.iter().all(|value| is_wanted(value)) {
        return;
    }
    if !value.is_array() {
        let decor = value.decor().clone();
        *value = Value::from_iter([value.clone().decorated("", "")]);
        *value.decor_mut() = decor;
    }
    List::edit(value.as_array_mut().expect("it was just made an array"), |list| {
        let kept = list.values().iter().filter(|value| is_wanted(value));
        let kept: BTreeSet<T> = kept.flat_map(meaning).collect();
        for item in wanted.difference(&kept) {
            let precedes = |value: &Value| is_wanted(value) && meaning(value)[0] < *item;
            let place = list.values().iter().rposition(precedes).map_or(0, |place| place + 1);
            list.insert(place, item.to_string().into());
        }
        while let Some(place) = list.values().iter().position(|value| !is_wanted(value)) {
            list.remove(place);
        }
        list.fill();
    });
}

/// Sets a list whose names each mean one thing, in any case.
pub fn set_list<T: Ord + Display + Clone>(
    table: &mut dyn TableLike,
    key: &str,
    wanted: &BTreeSet<T>,
) {
    set_names(table, key, wanted, |name| {
        let is_meant = |item: &&T| item.to_string().eq_ignore_ascii_case(name.trim());
        wanted.iter().filter(is_meant).cloned().collect()
    });
}

pub fn set_dtypes(table: &mut dyn TableLike, key: &str, wanted: &BTreeSet<DType>) {
    set_names(table, key, wanted, |name| parse_dtypes(name).unwrap_or_default());
}

/// Writes the lists of a scope into an entry that has the same ones, or none yet.
pub fn set_scope(entry: &mut dyn TableLike, scope: &Scope) {
    for (key, names) in [("ops", &scope.ops), ("devices", &scope.devices)] {
        names.iter().for_each(|names| set_list(entry, key, names));
    }
    if scope.passes.contains(&Pass::Backward) || entry.contains_key(&spelling(entry, "pass")) {
        member(entry, "pass", Pass::Backward.name());
        set_list(entry, "pass", &scope.passes);
    }
    scope.dtypes.iter().for_each(|dtypes| set_dtypes(entry, "dtypes", dtypes));
    if let With::Roles(roles) = &scope.with {
        let with = as_table(member(entry, "with", InlineTable::new()));
        roles.iter().for_each(|(role, dtypes)| set_dtypes(with, role, dtypes));
    }
}

/// A list of tables, written with `[[...]]` or inline.
pub struct Entries<'a>(pub &'a mut Item);

/// Replaces an entry of a list at the top of the file by a copy for each of these scopes.
pub fn replace_entry(
    document: &mut DocumentMut,
    key: &str,
    place: usize,
    scopes: &[Scope],
    write: fn(&mut dyn TableLike, &Scope),
) {
    let mut list = Entries::at(document, key);
    let Some((first, others)) = scopes.split_first() else {
        let comments = list.remove(place);
        return keep_comments(document, comments);
    };
    for scope in others.iter().rev() {
        let mut copy = list.copy(place);
        write(&mut copy, scope);
        list.insert(place + 1, copy);
    }
    write(list.get(place), first);
}

/// Puts comments that have lost their place at the end of the file.
pub fn keep_comments(document: &mut DocumentMut, comments: String) {
    document.set_trailing(comments + document.trailing().as_str().unwrap_or_default());
}

impl<'a> Entries<'a> {
    /// A list at the top of the file.
    pub fn at(document: &'a mut DocumentMut, key: &str) -> Self {
        Self(member(document.as_table_mut(), key, ArrayOfTables::new()))
    }

    pub fn len(&self) -> usize {
        let with_headers = self.0.as_array_of_tables().map(ArrayOfTables::len);
        with_headers.or(self.0.as_array().map(Array::len)).unwrap_or_default()
    }

    pub fn get(&mut self, place: usize) -> &mut dyn TableLike {
        let entry = match &mut *self.0 {
            Item::ArrayOfTables(tables) => tables.get_mut(place).map(|t| t as &mut dyn TableLike),
            item => {
                let value = item.as_array_mut().and_then(|array| array.get_mut(place));
                value.and_then(Value::as_inline_table_mut).map(|t| t as &mut dyn TableLike)
            }
        };
        entry.expect("reading the claims showed this entry")
    }

    /// A new table with the same members as an entry.
    fn copy(&mut self, place: usize) -> Table {
        let members = self.get(place).iter().map(|(key, item)| (key, item.clone().into_value()));
        let mut copy: Table = members.filter_map(|(key, value)| Some((key, value.ok()?))).collect();
        Table::fmt(&mut copy);
        copy
    }

    pub fn insert(&mut self, place: usize, mut entry: Table) {
        if let Some(array) = self.0.as_array_mut() {
            return List::edit(array, |list| {
                list.insert(place, entry.into_inline_table().into());
                list.spread();
            });
        }
        // A table without a position follows the one before it, and the first has none before it.
        if place == 0 {
            entry.set_position(positions(self.0).into_iter().min().unwrap_or(isize::MAX) - 1);
        }
        if let Some(tables) = self.0.as_array_of_tables_mut() {
            let mut all: Vec<Table> = std::mem::take(tables).into_iter().collect();
            all.insert(place, entry);
            tables.extend(all);
        }
    }

    /// Removes an entry with the comment that stands right above it. Comments that a blank line
    /// sets apart are about more than the entry: they go to the next one or, failing that, are
    /// returned.
    #[must_use]
    pub fn remove(&mut self, place: usize) -> String {
        if let Some(array) = self.0.as_array_mut() {
            List::edit(array, |list| list.remove(place));
        }
        let Some(tables) = self.0.as_array_of_tables_mut() else { return String::new() };
        let removed = tables.remove(place);
        let above = raw(removed.decor().prefix()).unwrap_or_default();
        let apart = above.rfind("\n\n").map(|end| &above[..=end]).filter(|text| text.contains('#'));
        match (apart, tables.get_mut(place)) {
            (Some(apart), Some(next)) => {
                let own = raw(next.decor().prefix()).unwrap_or_default();
                let prefix = format!("{apart}\n{}", own.trim_start_matches('\n'));
                next.decor_mut().set_prefix(prefix);
                String::new()
            }
            _ => apart.unwrap_or_default().to_owned(),
        }
    }
}
