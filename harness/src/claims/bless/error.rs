//! Why blessing could not update the claims file.

use std::path::PathBuf;

use toml_edit::TomlError;

use crate::claims::read::ClaimsError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum BlessError {
    /// The claims had a mistake before blessing began.
    #[error(transparent)]
    InvalidClaims(#[from] ClaimsError),
    /// The editor could not parse a file that the reader accepted.
    #[error("{}: {error}", path.display())]
    NotEditable { path: PathBuf, error: Box<TomlError> },
    /// The edited text could not be read back.
    #[error("blessing would damage the claims file, so it is left alone: {0}")]
    WouldDamage(ClaimsError),
}
