//! Where something is declared, in the code or in a claims file.

use std::fmt;

/// A file and a line in it, shown as `file:line`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: String,
    /// Counted from 1. A worker may name a source without a line.
    pub line: Option<usize>,
}

impl Location {
    /// Splits the `source` of a declaration, which is `file:line` or only a file.
    pub fn of_source(source: &str) -> Self {
        let split = source.rsplit_once(':');
        let split = split.and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
        let (file, line) = split.unwrap_or((source, None));
        Self { file: file.to_owned(), line }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}
