//! Writes scopes into the entries of the claims file.

use opinfo_core::Pass;
use toml_edit::{DocumentMut, InlineTable, TableLike};

use super::editor::{self, TableList};
use crate::suite::{Scope, Signatures};

/// Writes the lists of a scope into an entry. The entry must be new, or have the same lists.
pub fn write_scope(entry: &mut dyn TableLike, scope: &Scope) {
    for (key, names) in [("ops", &scope.ops), ("devices", &scope.devices)] {
        if let Some(names) = names {
            editor::set_list(entry, key, names);
        }
    }
    // Forward is the default, so it is written only if the entry has the key already. A new key
    // starts as a single name, which keeps `pass = "backward"` from becoming a list.
    if scope.passes.contains(&Pass::Backward) || editor::has_key(entry, "pass") {
        editor::get_or_insert(entry, "pass", Pass::Backward.name());
        editor::set_list(entry, "pass", &scope.passes);
    }
    if let Some(dtypes) = &scope.dtypes {
        editor::set_dtypes(entry, "dtypes", dtypes);
    }
    if let Signatures::Roles(roles) = &scope.with {
        let with = editor::as_table(editor::get_or_insert(entry, "with", InlineTable::new()));
        for (role, dtypes) in roles {
            editor::set_dtypes(with, role, dtypes);
        }
    }
}

/// Replaces an entry of the top-level list `key` by one copy for each scope, or removes it if there
/// are no scopes. `write` puts a scope into a copy.
pub fn split_entry(
    document: &mut DocumentMut,
    key: &str,
    index: usize,
    scopes: &[Scope],
    write: fn(&mut dyn TableLike, &Scope),
) {
    let mut list = TableList::top_level(document, key);
    let Some((first, others)) = scopes.split_first() else {
        let comments = list.remove(index);
        return editor::append_comments(document, comments);
    };
    for scope in others.iter().rev() {
        let mut copy = list.copy(index);
        write(&mut copy, scope);
        list.insert(index + 1, copy);
    }
    write(list.get(index), first);
}
