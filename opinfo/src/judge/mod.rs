//! Decides whether what came back for a sample is right.

mod accept;
mod estimate;
mod explain;
mod plain;
mod subject;
mod truncation;
mod values;
mod verdict;

pub(crate) use explain::Explanation;
pub use subject::Subject;
pub use verdict::{Failure, Symptom, Verdict};
