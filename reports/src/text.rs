//! Small pieces of wording that every report shares.

use std::collections::BTreeMap;
use std::fmt::Display;

use opinfo_core::{Pass, Severity, Signature};

/// Whether a text is printable ASCII without any of some bytes, as most are, and so needs no escape.
///
/// Users build this crate unoptimized, where an iterator costs ten times as much as this loop.
pub(crate) fn is_plain(text: &str, [a, b, c]: [u8; 3]) -> bool {
    let mut rest = text.as_bytes();
    while let &[byte @ b' '..=b'~', ref after @ ..] = rest
        && byte != a
        && byte != b
        && byte != c
    {
        rest = after;
    }
    rest.is_empty()
}

/// Makes text from a kernel or a user safe for one line of a terminal: control characters, and
/// those that reorder text, are spelled out.
pub fn neutral(text: &str) -> String {
    if is_plain(text, [0; 3]) {
        return text.to_owned();
    }
    let reorders = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // XML cannot hold these.
    let is_no_character = |c| matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => safe.push(' '),
            c if c.is_control() || reorders(c) || is_no_character(c) => {
                safe.extend(c.escape_default())
            }
            c => safe.push(c),
        }
    }
    safe
}

/// As [`neutral`], but keeps the lines apart.
pub fn neutral_lines(text: &str) -> String {
    text.trim_end().lines().map(neutral).collect::<Vec<_>>().join("\n")
}

/// The first characters of a text, with a sign of it if there are more.
pub fn clip(text: &str, most: usize) -> String {
    match (text.len() > most).then(|| text.char_indices().nth(most)).flatten() {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// One word of a command for a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./:,=+@".contains(c);
    match !word.is_empty() && word.chars().all(is_bare) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// A cell's name within its trial, as `OPINFO_SAMPLE` takes it: `backward/bf16`.
pub fn cell_name(pass: Pass, signature: &Signature) -> String {
    match pass {
        Pass::Forward => signature.to_string(),
        Pass::Backward => format!("backward/{signature}"),
    }
}

/// The names of some cells. Plain signatures come first, since most readers look for those.
pub fn cell_names<'a>(cells: impl IntoIterator<Item = (Pass, &'a Signature)>) -> String {
    let sorted = group(cells.into_iter().map(|(pass, s)| ((!s.with.is_empty(), pass, s), ())));
    short_list(sorted.into_keys().map(|(_, pass, signature)| cell_name(pass, signature)), 16)
}

/// An error in ULPs, to about three digits.
pub fn ulps(error: f64) -> String {
    match error {
        0.0 => "0".into(),
        ..10.0 => format!("{error:.2}"),
        ..1e6 => format!("{error:.0}"),
        _ => format!("{error:.1e}"),
    }
}

/// The values of each key, in their order.
pub fn group<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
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

/// `wrong in 3 elements by 0.1 of its scale`
pub fn severity(Severity { status, size }: Severity) -> String {
    match size {
        Some(size) => {
            let elements = count(size.elements, "element");
            format!("{status} in {elements} by {:?} of its scale", size.error)
        }
        None => status.to_string(),
    }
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
