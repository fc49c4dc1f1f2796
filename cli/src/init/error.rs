//! Why `opinfo init` could not set up the gate.

use std::io;
use std::path::PathBuf;

use opinfo_reports::files::FileError;

use super::paths::display_path;

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot find the package to gate: {0}")]
    NoPackage(CargoError),
    #[error("Cargo would refuse the package: {0}")]
    InvalidPackage(CargoError),
    #[error("there is no {}", .path.display())]
    NoManifest { path: PathBuf },
    #[error("cannot edit {}: {source}", .path.display())]
    InvalidToml { path: PathBuf, source: Box<toml_edit::TomlError> },
    #[error("`{key}` in {} is not a table", .path.display())]
    NotATable { key: String, path: PathBuf },
    #[error(
        "{} has a workspace but no package: run `opinfo init` in the directory of the member to \
         gate (members = {members:?})",
        display_path(.path)
    )]
    VirtualManifest { path: PathBuf, members: Vec<String> },
    #[error(
        "the package in {} is of edition 2015, and opinfo needs 2018 or later",
        display_path(.path)
    )]
    OldEdition { path: PathBuf },
    #[error(
        "the tests `{}` and `{}` exist, and neither is a gate: rename one",
        .names[0], .names[1]
    )]
    TestNamesTaken { names: [&'static str; 2] },
    #[error("{} has no Cargo.toml of the package `opinfo`", .dir.display())]
    NotACheckout { dir: PathBuf },
    #[error("the path {} is not UTF-8", .path.display())]
    PathNotUtf8 { path: PathBuf },
    #[error(transparent)]
    NoAbsolutePath(io::Error),
    #[error(
        "the source that this command was built from is not on this machine: say where opinfo is \
         with --path DIR, --git URL or --version VERSION"
    )]
    UnknownSource,
    #[error("{0}; nothing was changed")]
    RolledBack(Box<Self>),
    #[error("{error}; not every change could be undone: {undo_error}")]
    RollbackFailed { error: Box<Self>, undo_error: Box<Self> },
}

#[derive(Debug, thiserror::Error)]
pub enum CargoError {
    #[error("cannot start cargo: {0}")]
    CannotStart(io::Error),
    /// `message` is what Cargo printed, on one line.
    #[error("{message}")]
    Failed { message: String },
}
