//! What can be wrong with a record file.

use std::num::{ParseFloatError, ParseIntError};

use opinfo_core::UnknownName;

use crate::suite::Location;

/// A record file that cannot be read.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct RecordError {
    pub location: Location,
    pub problem: Box<RecordProblem>,
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum RecordProblem {
    #[error("the file has {found}, but this opinfo reads only {supported}; update opinfo")]
    OtherFormat { found: String, supported: &'static str },
    #[error(
        "opinfo keeps the samples of known defects under this name, but did not write this file. \
         Move it away"
    )]
    NotARecord,
    #[error("{0}. Restore the file; after a merge, keeping both sides will do")]
    DamagedLine(LineProblem),
}

/// What is wrong with one line.
#[derive(Debug, Clone, thiserror::Error)]
pub enum LineProblem {
    #[error("{line:?} is no line of a record")]
    Malformed { line: String },
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error(transparent)]
    ErrorNotANumber(#[from] ParseFloatError),
    #[error(transparent)]
    CountNotANumber(#[from] ParseIntError),
}
