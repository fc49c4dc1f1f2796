//! Paths as `opinfo init` uses and prints them.

use std::env;
use std::path::Path;

pub fn directory_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The path relative to the current directory if it lies within it, and otherwise in full.
pub fn display_path(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
