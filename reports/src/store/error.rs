//! What can go wrong in the output directory.

use std::path::PathBuf;

use crate::files::FileError;

/// The reports could not be written.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Someone else's file has the name of a result file or a report.
    #[error(
        "opinfo did not write {}, so it will not replace it. Move that file, or choose another \
         directory",
        path.display()
    )]
    ForeignFile {
        /// The file that is in the way.
        path: PathBuf,
    },
    /// A file or the directory could not be read or changed.
    #[error(transparent)]
    File(#[from] FileError),
}
