//! Support matrices in Markdown: what a run measured, and what a backend claims.

mod detours;
mod mark;
mod matrix;
mod measured;
mod promotion;
mod support;

use std::collections::BTreeMap;

pub use mark::{Caveats, Mark};
pub use matrix::Square;
pub use measured::measured;
pub use support::{Note, Support};

use crate::NotCovered;
use crate::text::{list, neutral};

/// Makes any text stand for itself in a paragraph or a table's cell.
fn escape(text: &str) -> String {
    let chars: Vec<char> = neutral(text).chars().collect();
    let is_word = |place: usize| chars.get(place).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::with_capacity(text.len());
    for (place, &c) in chars.iter().enumerate() {
        let inside_word = place > 0 && is_word(place - 1) && is_word(place + 1);
        if "\\`*[]<>|&~$#".contains(c) || (c == '_' && !inside_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A Markdown document, as blocks with a blank line between them.
#[derive(Default)]
struct Page {
    blocks: Vec<String>,
}

impl Page {
    fn block(&mut self, markdown: impl Into<String>) {
        self.blocks.push(markdown.into());
    }

    /// Adds a table under a title. Without rows it adds neither.
    fn table(&mut self, title: &str, header: &[&str], rows: Vec<Vec<String>>) {
        if rows.is_empty() {
            return;
        }
        let mut lines = vec![format!("| {} |", header.join(" | "))];
        lines.push(format!("|{}", "---|".repeat(header.len())));
        lines.extend(rows.iter().map(|row| format!("| {} |", row.join(" | "))));
        self.block(title);
        self.block(lines.join("\n"));
    }

    fn not_covered(&mut self, not_covered: &NotCovered) {
        let kinds = [
            ("Standard ops that this backend does not bind", &not_covered.ops),
            ("Dtypes of the library that opinfo does not have", &not_covered.dtypes),
        ];
        if kinds.iter().any(|(_, names)| !names.is_empty()) {
            self.block("## Not covered");
        }
        for (kind, names) in kinds.iter().filter(|(_, names)| !names.is_empty()) {
            self.block(format!("{kind}: {}.", escape(&list(*names))));
        }
    }

    fn finish(self) -> String {
        self.blocks.join("\n\n") + "\n"
    }
}

fn group<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("batch_norm"), "batch_norm");
        assert_eq!(escape("_a_ | <b>\n[c](d) `e`"), r"\_a\_ \| \<b\> \[c\](d) \`e\`");
    }
}
