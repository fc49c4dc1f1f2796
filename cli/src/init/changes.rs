//! Writes several files so that either all of them change, or none.

use std::fs;
use std::path::Path;

use opinfo_reports::files::{self, DirectoryLock};

use super::error::InitError;
use super::paths::directory_of;

/// The new text of one file.
pub struct FileChange<'a> {
    pub path: &'a Path,
    /// The text to restore on failure, or `None` if the file does not exist yet.
    pub before: Option<&'a str>,
    pub after: String,
}

impl<'a> FileChange<'a> {
    pub fn new_file(path: &'a Path, text: &str) -> Self {
        Self { path, before: None, after: text.to_owned() }
    }

    fn write(&self, lock: &DirectoryLock) -> Result<(), InitError> {
        files::create_dir(directory_of(self.path))?;
        Ok(lock.replace(self.path, &self.after)?)
    }

    fn undo(&self, lock: &DirectoryLock) -> Result<(), InitError> {
        match self.before {
            Some(text) => lock.replace(self.path, text)?,
            None => lock.remove(self.path)?,
        }
        Ok(())
    }
}

/// Writes the changes in order, and then calls `validate`. If any step fails, it undoes them.
pub fn apply(
    lock: &DirectoryLock,
    changes: &[FileChange],
    validate: impl FnOnce() -> Result<(), InitError>,
) -> Result<(), InitError> {
    let dirs = changes.iter().flat_map(|change| directory_of(change.path).ancestors());
    let new_dirs: Vec<&Path> = dirs.filter(|dir| !dir.exists()).collect();
    let mut written = Vec::new();
    let outcome =
        changes.iter().try_for_each(|change| change.write(lock).map(|()| written.push(change)));
    let Err(error) = outcome.and_then(|()| validate()) else { return Ok(()) };

    let undone = written.iter().rev().try_for_each(|change| change.undo(lock));
    for dir in new_dirs {
        // The failure may have come before this directory was created.
        let _ = fs::remove_dir(dir);
    }
    let error = Box::new(error);
    Err(match undone {
        Ok(()) => InitError::RolledBack(error),
        Err(undo_error) => InitError::RollbackFailed { error, undo_error: Box::new(undo_error) },
    })
}
