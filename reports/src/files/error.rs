//! What can go wrong with a file or a directory.

use std::io;
use std::path::PathBuf;

/// A file or a directory could not be read or changed. The message names it and gives the cause.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum FileError {
    #[error("cannot read {}: {error}", path.display())]
    Read { path: PathBuf, error: io::Error },
    #[error("{}:{line}: this is not UTF-8; save the file in that encoding", path.display())]
    NotUtf8 { path: PathBuf, line: usize },
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error("cannot move {} to {}: {error}", from.display(), to.display())]
    Move { from: PathBuf, to: PathBuf, error: io::Error },
    #[error("cannot remove {}: {error}", path.display())]
    Remove { path: PathBuf, error: io::Error },
    #[error("cannot create the directory {}: {error}", dir.display())]
    CreateDir { dir: PathBuf, error: io::Error },
    #[error("cannot lock {}: {error}", dir.display())]
    Lock { dir: PathBuf, error: io::Error },
}

/// The cause to give when a path leads to a directory, a pipe or a device.
pub(super) fn not_a_regular_file() -> io::Error {
    io::Error::other("it is not a regular file")
}
