//! A `Cargo.toml` that is only ever added to.

use std::path::{Path, PathBuf};

use opinfo_reports::files;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::changes::Change;

pub struct Manifest {
    pub path: PathBuf,
    original: String,
    document: DocumentMut,
    is_changed: bool,
}

impl Manifest {
    pub fn read(path: PathBuf) -> Result<Self, String> {
        let original = files::read(&path)?;
        let original = original.ok_or_else(|| format!("there is no {}", path.display()))?;
        let text = files::with_plain_lines(&original);
        Ok(Self { document: parse(&text, &path)?, path, original, is_changed: false })
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn edit(&mut self) -> &mut DocumentMut {
        self.is_changed = true;
        &mut self.document
    }

    /// Whether a table is, or would lie, within braces, where no section can add to it.
    pub fn is_inline(&self, table: &[&str]) -> bool {
        (1..=table.len()).any(|depth| self.get(&table[..depth]).is_some_and(Item::is_value))
    }

    /// Adds sections as text, so that a comment which ends the file stays with what is above it.
    pub fn append(&mut self, sections: &str) -> Result<(), String> {
        let text = self.document.to_string();
        let gap = ["\n\n", "\n", ""][text.chars().rev().take(2).take_while(|&c| c == '\n').count()];
        let sections = files::with_plain_lines(sections);
        *self.edit() = parse(&format!("{text}{gap}{sections}"), &self.path)?;
        Ok(())
    }

    /// Adds a key that is missing from a table, which is made if need be.
    pub fn insert(&mut self, table: &[&str], key: &str, value: Value) -> Result<(), String> {
        let is_written = |table: &Table| table.is_dotted() || !table.is_implicit();
        let name = table.join(".");
        if !self.is_inline(table)
            && !self.get(table).and_then(Item::as_table).is_some_and(is_written)
        {
            self.append(&format!("[{name}]\n"))?;
        }
        let error = format!("`{name}` in {} is not a table", self.path.display());
        let mut place: &mut dyn TableLike = self.edit().as_table_mut();
        for key in table {
            let inner = place.entry(key).or_insert(Item::Value(InlineTable::new().into()));
            place = inner.as_table_like_mut().ok_or(&error)?;
        }
        place.entry(key).or_insert(Item::Value(value));
        Ok(())
    }

    pub fn change(&self) -> Option<Change<'_>> {
        self.is_changed.then(|| Change {
            path: &self.path,
            before: Some(&self.original),
            after: files::saved_like(&self.original, &self.document.to_string()),
        })
    }
}

fn parse(text: &str, path: &Path) -> Result<DocumentMut, String> {
    text.parse().map_err(|error| format!("cannot edit {}: {error}", path.display()))
}
