//! BRIDGE: delete this folder. Each item says what to use in its place.

// BRIDGE: use matrix::{Mark, Sign}. For a claimed cell of SUPPORT.md:
//   Mark::of_defects(pairs of status and family), which is ✓ if there is none;
//   Grade::Refused.into() if it is not claimed, unless `mark.grade.is_broken()`;
//   .with_limits() for a condition, a constraint or a workaround; .unjudged(); None if skipped.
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
use crate::formats::markdown::{ClaimNote, SupportMatrix};
use crate::results::{MergeError, NotCovered, Results};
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

/// BRIDGE: use `formats::markdown::SupportMatrix`, which has `entries` for `squares`
#[allow(missing_docs)]
pub struct Support<'a> {
    pub backend: &'a str,
    pub squares: Vec<Square<'a>>,
    pub record: Option<&'a str>,
    pub unclaimed_devices: Vec<&'a str>,
    pub conditional: Vec<ClaimNote>,
    pub constraints: Vec<ClaimNote>,
    pub workarounds: Vec<ClaimNote>,
    pub known: Vec<ClaimNote>,
    pub skipped: Vec<ClaimNote>,
    pub not_covered: NotCovered,
}

#[allow(missing_docs)]
impl Support<'_> {
    /// BRIDGE: use `SupportMatrix::is_generated`
    pub fn wrote(text: &str) -> bool {
        SupportMatrix::is_generated(text)
    }
    /// BRIDGE: use `SupportMatrix::is_of_backend`
    pub fn is_of(text: &str, backend: &str) -> bool {
        SupportMatrix::is_of_backend(text, backend)
    }
    pub fn render(self) -> String {
        let matrix = SupportMatrix {
            backend: self.backend,
            entries: self.squares.iter().map(Square::entry).collect(),
            record: self.record,
            unclaimed_devices: self.unclaimed_devices,
            conditional: self.conditional,
            constraints: self.constraints,
            workarounds: self.workarounds,
            known: self.known,
            skipped: self.skipped,
            not_covered: self.not_covered,
        };
        matrix.render()
    }
}
