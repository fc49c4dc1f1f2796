//! Makes text safe to print, and shortens lists.

use std::fmt::Display;
use std::path::PathBuf;

use opinfo_reports::text::{escape_controls, list, short_list};

/// How many items of a list are spelled out. The rest are only counted.
pub const MAX_LISTED: usize = 12;

/// Escapes whatever could control a terminal or a CI runner, but keeps the line breaks.
///
/// GitHub's runner takes a command from any line that starts with `::`, even after an indent, and
/// from `##[` anywhere in a line.
pub fn sanitize(text: &str) -> String {
    let sanitize_line = |line: &str| {
        let line = escape_controls(line).replace("##[", "## [");
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        if rest.starts_with("::") { format!("{indent}| {rest}") } else { line }
    };
    text.lines().map(sanitize_line).collect::<Vec<_>>().join("\n")
}

/// Lists up to [`MAX_LISTED`] items.
pub fn brief_list(items: impl IntoIterator<Item = impl Display>) -> String {
    short_list(items, MAX_LISTED)
}

pub fn path_list<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    list(paths.into_iter().map(|path| path.display()))
}
