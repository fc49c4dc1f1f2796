//! Makes text that comes from a kernel or a user safe to show.

/// Whether a text is printable ASCII without the `excluded` byte. Most text is, and needs no escape.
///
/// Users build this crate unoptimized, where an iterator costs ten times as much as this loop.
pub(crate) fn is_printable_ascii_without(text: &str, excluded: u8) -> bool {
    let mut rest = text.as_bytes();
    while let &[byte @ b' '..=b'~', ref after @ ..] = rest
        && byte != excluded
    {
        rest = after;
    }
    rest.is_empty()
}

/// Makes a text safe for one line of a terminal.
///
/// Line breaks and tabs become spaces. Other control characters, and characters that change the
/// direction of text, are spelled out as in `\u{1b}`.
pub fn escape_controls(text: &str) -> String {
    if is_printable_ascii_without(text, 0) {
        return text.to_owned();
    }
    let changes_direction = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_illegal_in_xml = |c| matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => escaped.push(' '),
            c if c.is_control() || changes_direction(c) || is_illegal_in_xml(c) => {
                escaped.extend(c.escape_default())
            }
            c => escaped.push(c),
        }
    }
    escaped
}

/// Applies [`escape_controls`] to each line of a text, and keeps the line breaks.
pub fn escape_controls_in_lines(text: &str) -> String {
    text.trim_end().lines().map(escape_controls).collect::<Vec<_>>().join("\n")
}

/// Cuts a text after `max_chars` characters, and ends it with `…` if anything was cut.
pub fn clip(text: &str, max_chars: usize) -> String {
    match (text.len() > max_chars).then(|| text.char_indices().nth(max_chars)).flatten() {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Quotes one word of a command for a POSIX shell, if the word needs it.
///
/// Result files store commands that were quoted here, and a later run finds its own results by
/// comparing them. `shlex` would change those commands, since it also quotes `=` and `,`.
pub fn shell_word(word: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./:,=+@".contains(c);
    match !word.is_empty() && word.chars().all(is_safe) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(escape_controls("\x1b[2Jé\r\nx\u{202e}"), r"\u{1b}[2Jé\r x\u{202e}");
    }

    #[test]
    fn a_shell_word_is_quoted_only_where_it_must_be() {
        let words = ["--features=a,b", "", "a b", "it's"];
        assert_eq!(words.map(shell_word), ["--features=a,b", "''", "'a b'", r"'it'\''s'"]);
    }
}
