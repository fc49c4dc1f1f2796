//! Support matrices in Markdown: what a run measured, and what a backend claims.

mod detours;
mod matrix;
mod measured;
mod op;
mod promotion;
mod support;

pub use measured::measured;
pub use op::op_page;
pub(crate) use op::op_pages;
pub use support::{Note, Support};

pub use crate::{Caveats, Mark, Square};

use crate::text::{group, list, neutral, neutral_lines};
use crate::{NotCovered, Safety};

const WORD_JOINER: char = '\u{2060}';

/// Makes any text stand for itself in a paragraph or a table's cell.
pub fn escape(text: &str) -> String {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return text.to_owned();
    }
    let chars: Vec<char> = neutral(text).chars().collect();
    let is_word = |place: usize| chars.get(place).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::with_capacity(text.len());
    for (place, &c) in chars.iter().enumerate() {
        let inside_word = place > 0 && is_word(place - 1) && is_word(place + 1);
        // GitHub would make a link of an address, and notify whoever is named after an `@`.
        if c == '@' || (c == ':' && chars[place + 1..].starts_with(&['/', '/'])) {
            escaped.extend([c, WORD_JOINER]);
            continue;
        }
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

    /// Adds text that is shown as it is, in a fence longer than any that it holds.
    fn code(&mut self, text: &str) {
        let runs = text.contains('`').then(|| text.split(|c| c != '`').map(str::len));
        let longest = runs.and_then(Iterator::max).unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.block(format!("{fence}text\n{}\n{fence}", neutral_lines(text)));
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

/// A mark's symbol, bold where it is unsafe.
fn symbol(mark: Mark, caveats: Caveats) -> String {
    match mark.safety() {
        Safety::Unsafe => format!("**{}**", caveats.on(mark)),
        _ => caveats.on(mark),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(escape("batch_norm"), "batch_norm");
        assert_eq!(escape("_a_ | <b>\n[c](d) `e`"), r"\_a\_ \| \<b\> \[c\](d) \`e\`");
        assert_eq!(escape("@team http://x"), "@\u{2060}team http:\u{2060}//x");
    }
}
