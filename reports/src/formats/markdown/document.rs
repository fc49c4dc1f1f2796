//! Builds a Markdown document, and escapes the text that goes into it.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::text::{escape_controls, escape_controls_in_lines, list};

/// An invisible character. It keeps GitHub from linking an address or notifying an `@name`.
const WORD_JOINER: char = '\u{2060}';

/// Escapes a text so that it shows as it is in a paragraph or in a table.
pub fn escape(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return text.to_owned();
    }
    let chars: Vec<char> = escape_controls(text).chars().collect();
    let is_alphanumeric = |index: usize| chars.get(index).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::with_capacity(text.len());
    for (index, &c) in chars.iter().enumerate() {
        if c == '@' || (c == ':' && chars[index + 1..].starts_with(&['/', '/'])) {
            escaped.extend([c, WORD_JOINER]);
            continue;
        }
        // An underscore inside a word, as in `batch_norm`, does not start emphasis.
        let is_inside_word = index > 0 && is_alphanumeric(index - 1) && is_alphanumeric(index + 1);
        if "\\`*[]<>|&~$#".contains(c) || (c == '_' && !is_inside_word) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Lists the distinct items in sorted order, escaped.
pub(super) fn distinct<T: Ord + Display>(items: impl IntoIterator<Item = T>) -> String {
    escape(&list(BTreeSet::from_iter(items)))
}

/// A Markdown document. `Display` writes its blocks with a blank line between them.
#[derive(Default)]
pub struct Document {
    blocks: Vec<String>,
}

impl Document {
    /// Adds a heading or a paragraph. The caller escapes any text in it.
    pub fn block(&mut self, markdown: impl Into<String>) {
        self.blocks.push(markdown.into());
    }

    /// Adds a table under a heading, or nothing if there are no rows. The caller escapes the texts.
    pub fn table(&mut self, heading: &str, header: &[&str], rows: Vec<Vec<String>>) {
        if rows.is_empty() {
            return;
        }
        let mut lines = vec![format!("| {} |", header.join(" | "))];
        lines.push(format!("|{}", "---|".repeat(header.len())));
        lines.extend(rows.iter().map(|row| format!("| {} |", row.join(" | "))));
        self.block(heading);
        self.block(lines.join("\n"));
    }

    /// Adds a code block. Its fence is longer than any run of backticks in the text.
    pub(super) fn code(&mut self, text: &str) {
        let runs = text.contains('`').then(|| text.split(|c| c != '`').map(str::len));
        let longest = runs.and_then(Iterator::max).unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.block(format!("{fence}text\n{}\n{fence}", escape_controls_in_lines(text)));
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.blocks.extend_from_slice(&other.blocks);
    }
}

impl Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.blocks.join("\n\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_text_is_escaped() {
        assert_eq!(escape("batch_norm"), "batch_norm");
        assert_eq!(escape("_a_ | <b>\n[c](d) `e`"), r"\_a\_ \| \<b\> \[c\](d) \`e\`");
        assert_eq!(escape("@team http://x"), "@\u{2060}team http:\u{2060}//x");
    }
}
