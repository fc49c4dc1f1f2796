//! Small pieces of wording that every report shares.

use std::fmt::Display;

/// Makes text from a kernel or a user safe for one line of a terminal: control characters, and
/// those that reorder text, are spelled out.
pub fn neutral(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            c if c.is_control() || reorders(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}

/// `a, b, c`
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `a, b and 7 more`
pub fn short_list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = list(items.by_ref().take(most));
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// `1 cell`, `2 cells`
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spells_out_what_would_steer_a_terminal() {
        assert_eq!(neutral("\x1b[2Jé\r\nx\u{202e}"), r"\u{1b}[2Jé\r x\u{202e}");
    }

    #[test]
    fn counts_what_a_short_list_leaves_out() {
        assert_eq!(short_list(1..=5, 2), "1, 2 and 3 more");
        assert_eq!(short_list(1..=2, 2), "1, 2");
    }
}
