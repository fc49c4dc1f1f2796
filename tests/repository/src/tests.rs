//! Checks of the repository itself, which need no part of opinfo to run.

mod imports;
mod links;

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().to_owned()
}

/// Every file of the repository, apart from build outputs and hidden folders.
fn files() -> impl Iterator<Item = PathBuf> {
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "target")
    };
    let entries = WalkDir::new(root()).sort_by_file_name().into_iter().filter_entry(is_ours);
    entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
}
