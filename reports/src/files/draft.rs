//! Replaces a file in one step, by writing a draft beside it and renaming the draft.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::{FileError, not_a_regular_file};

/// A temporary file that holds the new text of another.
pub(super) struct Draft<'a> {
    /// The file to replace, as the user named it. Errors show this path.
    given_path: &'a Path,
    /// The same file, with symbolic links followed.
    target: PathBuf,
    /// The draft itself. Its name is fixed, so the next write clears what a killed process left.
    path: PathBuf,
}

impl<'a> Draft<'a> {
    pub fn of(given_path: &'a Path) -> Self {
        let target = follow_links(given_path);
        Self { given_path, path: target.with_added_extension("opinfo-draft"), target }
    }

    /// Writes the draft, with the permissions of the file that it will replace.
    pub fn write(&self, content: &[u8]) -> Result<File, FileError> {
        let write = || {
            let permissions = match fs::metadata(&self.target) {
                Ok(existing) if !existing.is_file() => return Err(not_a_regular_file()),
                Ok(existing) if existing.permissions().readonly() => {
                    return Err(io::Error::other("the file is read-only"));
                }
                existing => existing.ok().map(|existing| existing.permissions()),
            };
            self.remove();
            let mut file = File::create_new(&self.path)?;
            if let Some(permissions) = permissions {
                file.set_permissions(permissions)?;
            }
            file.write_all(content).map(|()| file)
        };
        write().map_err(|error| self.abandon(error))
    }

    /// Writes the draft and waits until it is on the disk.
    pub fn write_durably(&self, text: &str) -> Result<(), FileError> {
        self.write(text.as_bytes())?.sync_all().map_err(|error| self.abandon(error))
    }

    /// Puts the draft in the place of the file.
    pub fn commit(&self) -> Result<(), FileError> {
        fs::rename(&self.path, &self.target).map_err(|error| self.abandon(error))
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    fn abandon(&self, error: io::Error) -> FileError {
        self.remove();
        FileError::Write { path: self.given_path.to_owned(), error }
    }
}

/// The file that a path leads to. Unlike `canonicalize`, this works if the file does not exist yet.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}
