//! BRIDGE: delete this folder. Each item says what to use in its place.

// BRIDGE: use matrix::{Mark, Sign}
mod mark;
// BRIDGE: use matrix::Grade for a cell, and matrix::Effect for a finding
mod safety;
// BRIDGE: use matrix::MatrixEntry
mod square;

use std::path::{Path, PathBuf};

pub use mark::{Caveats, Flaws, Mark};
pub use safety::Safety;
pub use square::Square;

use crate::files::{DirectoryLock, FileError};
use crate::results::{MergeError, Results};
use crate::store::StoreError;

/// BRIDGE: use `files::DirectoryLock`, whose errors are `FileError`
pub struct DirLock(DirectoryLock);

#[allow(missing_docs)]
impl DirLock {
    pub fn take(dir: &Path) -> Result<Self, String> {
        Ok(Self(DirectoryLock::take(dir)?))
    }
    pub fn around(file: &Path) -> Result<Self, String> {
        Ok(Self(DirectoryLock::around(file)?))
    }
    pub fn set_aside(&self, path: &Path) -> Result<PathBuf, String> {
        Ok(self.0.set_aside(path)?)
    }
    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), String> {
        Ok(self.0.rename(from, to)?)
    }
    pub fn remove(&self, path: &Path) -> Result<(), String> {
        Ok(self.0.remove(path)?)
    }
    pub fn replace(&self, path: &Path, text: &str) -> Result<(), String> {
        Ok(self.0.replace(path, text)?)
    }
    pub fn replace_after(
        &self,
        path: &Path,
        text: &str,
        step: impl FnOnce() -> Result<(), String>,
    ) -> Result<(), String> {
        self.0.replace_after(path, text, step)
    }
}

/// BRIDGE: use `store::publish`
pub fn publish(lock: &DirLock, results: &Results) -> Result<Vec<PathBuf>, String> {
    Ok(crate::store::publish(&lock.0, results)?)
}

// BRIDGE: hold the typed errors
macro_rules! into_string {
    ($($error:ty),*) => {$(
        impl From<$error> for String {
            fn from(error: $error) -> Self {
                error.to_string()
            }
        }
    )*};
}
into_string!(FileError, MergeError, StoreError);

/// BRIDGE: use `formats::markdown::SupportMatrix::is_generated`
pub struct Support;

#[allow(missing_docs)]
impl Support {
    pub fn wrote(text: &str) -> bool {
        crate::formats::markdown::SupportMatrix::is_generated(text)
    }
}
