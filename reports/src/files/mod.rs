//! Reads and replaces files, so that neither a kill nor a second run leaves one half written.

mod draft;
mod error;
mod lock;
mod names;
mod read;

pub use error::FileError;
pub use lock::{DirectoryLock, create_dir};
pub(crate) use names::FileNames;
pub(crate) use read::read_at_most;
pub use read::{read, saved_like, with_plain_lines};
