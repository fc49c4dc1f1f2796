//! Reads files up to a size limit, and handles the line ends of those that people edit.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::error::{FileError, not_a_regular_file};

/// The size limit of a file that people edit or commit, such as a claims file.
const MAX_TEXT_BYTES: u64 = 16 << 20;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Reads a file or a pipe, and fails if it holds more than `max_bytes`.
pub(crate) fn read_at_most(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    // A pipe states a length of 0, so the bytes that were read are counted too.
    let stated_len = file.metadata()?.len();
    let mut bytes = Vec::new();
    if stated_len <= max_bytes {
        bytes.try_reserve_exact(stated_len as usize)?;
        file.take(max_bytes + 1).read_to_end(&mut bytes)?;
    }
    if stated_len.max(bytes.len() as u64) > max_bytes {
        return Err(io::Error::other(format!("it is above the limit of {} MiB", max_bytes >> 20)));
    }
    Ok(bytes)
}

/// Reads a regular text file. Returns `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, FileError> {
    // The kind of file is checked first, because opening a pipe would wait for a writer.
    let bytes = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => read_at_most(path, MAX_TEXT_BYTES),
        false => Err(not_a_regular_file()),
    });
    let bytes = match bytes {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(FileError::Read { path: path.to_owned(), error }),
    };
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        FileError::NotUtf8 { path: path.to_owned(), line }
    })
}

/// Removes the byte-order mark and the CRLF line ends that an editor or a checkout may have added.
pub fn with_plain_lines(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

/// Gives `text` the byte-order mark and the line ends of the `original` text that it replaces.
pub fn saved_like(original: &str, text: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let mostly_crlf = 2 * original.matches("\r\n").count() > original.matches('\n').count();
    format!("{mark}{}", if mostly_crlf { text.replace('\n', "\r\n") } else { text.to_owned() })
}
