//! Adds to a `Cargo.toml`, and keeps its comments, layout and line ends.

use std::path::{Path, PathBuf};

use opinfo_reports::files;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::changes::FileChange;
use super::error::InitError;

pub struct Manifest {
    pub path: PathBuf,
    original: String,
    document: DocumentMut,
    is_changed: bool,
}

impl Manifest {
    pub fn read(path: PathBuf) -> Result<Self, InitError> {
        let original = files::read(&path)?;
        let original = original.ok_or_else(|| InitError::NoManifest { path: path.clone() })?;
        let text = files::with_plain_lines(&original);
        Ok(Self { document: parse(&text, &path)?, path, original, is_changed: false })
    }

    /// The item at a path of keys, such as `["package", "edition"]`.
    pub fn get(&self, keys: &[&str]) -> Option<&Item> {
        keys.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    pub fn edit(&mut self) -> &mut DocumentMut {
        self.is_changed = true;
        &mut self.document
    }

    /// Whether this table, or one above it, is written in braces. A `[section]` cannot add to
    /// those.
    pub fn is_inline(&self, table: &[&str]) -> bool {
        (1..=table.len()).any(|depth| self.get(&table[..depth]).is_some_and(Item::is_value))
    }

    /// Appends sections as text. `toml_edit` would insert them above a comment that ends the file,
    /// and so part that comment from what it describes.
    pub fn append(&mut self, sections: &str) -> Result<(), InitError> {
        let text = self.document.to_string();
        let final_newlines = text.chars().rev().take(2).take_while(|&c| c == '\n').count();
        let gap = "\n".repeat(2 - final_newlines);
        let sections = files::with_plain_lines(sections);
        *self.edit() = parse(&format!("{text}{gap}{sections}"), &self.path)?;
        Ok(())
    }

    /// Adds a key to a table unless it is there, and creates the table if necessary.
    pub fn insert(&mut self, table: &[&str], key: &str, value: Value) -> Result<(), InitError> {
        let is_written = |table: &Table| table.is_dotted() || !table.is_implicit();
        let name = table.join(".");
        if !self.is_inline(table)
            && !self.get(table).and_then(Item::as_table).is_some_and(is_written)
        {
            self.append(&format!("[{name}]\n"))?;
        }
        let path = self.path.clone();
        let not_a_table = || InitError::NotATable { key: name.clone(), path: path.clone() };
        let mut current: &mut dyn TableLike = self.edit().as_table_mut();
        for key in table {
            let inner = current.entry(key).or_insert(Item::Value(InlineTable::new().into()));
            current = inner.as_table_like_mut().ok_or_else(not_a_table)?;
        }
        current.entry(key).or_insert(Item::Value(value));
        Ok(())
    }

    /// What must be written to the file, if the manifest was edited.
    pub fn change(&self) -> Option<FileChange<'_>> {
        self.is_changed.then(|| FileChange {
            path: &self.path,
            before: Some(&self.original),
            after: files::saved_like(&self.original, &self.document.to_string()),
        })
    }
}

fn parse(text: &str, path: &Path) -> Result<DocumentMut, InitError> {
    text.parse()
        .map_err(|error| InitError::InvalidToml { path: path.to_owned(), source: Box::new(error) })
}
