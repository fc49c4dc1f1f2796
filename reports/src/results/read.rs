//! Reads a result file, and says what is wrong with one that cannot be read.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::contents::{FORMAT_VERSION, Results};
use crate::files;

/// The size limit of a result file.
pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

/// A file that cannot be used as a result file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ReadError {
    #[error("{}: cannot be read: {error}", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("{}: {error}", path.display())]
    Parse { path: PathBuf, error: ParseError },
}

/// Why some bytes are not a result file. The message is meant to follow the file's name.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ParseError {
    #[error("is saved as UTF-16; a result file is UTF-8")]
    Utf16,
    #[error("has format {0}, but this opinfo reads only format {FORMAT_VERSION}; update opinfo")]
    NewerFormat(u64),
    #[error("is not an opinfo result file: its format is 0")]
    FormatZero,
    #[error("is truncated: {0}")]
    Truncated(serde_json::Error),
    #[error("is not an opinfo result file: {0}")]
    Invalid(serde_json::Error),
}

impl Results {
    /// Reads a result file of this or an earlier format.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let bytes = files::read_at_most(path, MAX_FILE_BYTES)
            .map_err(|error| ReadError::Io { path: path.to_owned(), error })?;
        Self::parse(&bytes).map_err(|error| ReadError::Parse { path: path.to_owned(), error })
    }

    /// Parses the bytes of a result file.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(ParseError::Utf16);
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let parsed = serde_json::from_slice::<Self>(bytes);
        // A newer file may not parse at all, and its version is then the better explanation.
        let format = match &parsed {
            Ok(results) => Some(results.format),
            Err(_) => serde_json::from_slice::<Version>(bytes).ok().map(|version| version.format),
        };
        match (parsed, format) {
            (_, Some(format)) if format > FORMAT_VERSION => Err(ParseError::NewerFormat(format)),
            (Ok(_), Some(0)) => Err(ParseError::FormatZero),
            (Ok(results), _) => Ok(results),
            (Err(error), _) if error.is_eof() => Err(ParseError::Truncated(error)),
            (Err(error), _) => Err(ParseError::Invalid(error)),
        }
    }
}
