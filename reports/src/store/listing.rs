//! Lists the files of an output directory.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::FileError;

/// The latest result file of each backend in a directory, sorted by name.
pub fn result_files(dir: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut files = with_extension(dir, "json")?;
    files.retain(|file| !file.to_string_lossy().ends_with(".whole.json"));
    Ok(files)
}

/// The regular files in a directory that have an extension, sorted by name.
pub(super) fn with_extension(dir: &Path, extension: &str) -> Result<Vec<PathBuf>, FileError> {
    let paths: io::Result<Vec<PathBuf>> =
        fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files = paths.map_err(|error| FileError::Read { path: dir.to_owned(), error })?;
    files.retain(|file| file.extension().is_some_and(|given| given == extension) && file.is_file());
    files.sort();
    Ok(files)
}
