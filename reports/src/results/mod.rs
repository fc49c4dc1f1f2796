//! The result file: its contents, how it is read and written, and how the parts of a run are merged.

mod file;
mod header;
mod merge;

pub(crate) use file::LARGEST;
pub use file::{FORMAT, Failure, NotCovered, ReadError, Results, Silence, Skipped};
pub use header::Heading;
