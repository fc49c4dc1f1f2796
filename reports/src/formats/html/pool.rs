//! Stores each distinct JSON value of a run once. Most cells and messages repeat, so referring to
//! them by index keeps the page small.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::Value;

use crate::text::{clip, escape_controls_in_lines};

/// The most characters of one text that the page keeps. The result file has the whole text.
pub(super) const MAX_TEXT_CHARS: usize = 700;

#[derive(Default)]
pub(super) struct Pool {
    index_by_json: BTreeMap<String, usize>,
    /// Escaping a text costs more than looking it up, so texts are also found by their raw form.
    index_by_text: BTreeMap<String, usize>,
}

impl Pool {
    /// Adds a value that displays as JSON, unless the pool has it, and returns its index.
    pub fn add(&mut self, json: impl Display) -> usize {
        let next = self.index_by_json.len();
        *self.index_by_json.entry(json.to_string()).or_insert(next)
    }

    /// Adds a text as a JSON string, clipped and with its control characters escaped.
    pub fn add_text(&mut self, text: &str) -> usize {
        if let Some(&index) = self.index_by_text.get(text) {
            return index;
        }
        let shown = escape_controls_in_lines(&clip(text.trim_start_matches('\n'), MAX_TEXT_CHARS));
        let index = self.add(Value::from(shown));
        self.index_by_text.insert(text.to_owned(), index);
        index
    }

    /// The array of all values, each at its index.
    pub fn into_json(self) -> String {
        let mut values = vec![String::new(); self.index_by_json.len()];
        for (json, index) in self.index_by_json {
            values[index] = json;
        }
        format!("[{}]", values.join(","))
    }
}
