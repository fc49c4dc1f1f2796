//! The result file: what it holds, how it is read and written, and how parts of a run are merged.
//!
//! `docs/reference/results.md` describes the format.

mod contents;
mod header;
mod merge;
mod read;
mod trial;
mod write;

pub use contents::{FORMAT_VERSION, GateFailure, NotCovered, PossiblyStale, Results, Skipped};
pub use header::ResultsHeader;
pub use merge::{MergeError, Mismatch};
pub(crate) use read::MAX_FILE_BYTES;
pub use read::{ParseError, ReadError};
pub use trial::{split_trial_name, trial_name};
