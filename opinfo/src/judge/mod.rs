//! Decides whether what came back for a sample is right.

mod accept;
mod complex;
mod curve;
mod estimate;
mod explain;
mod flush;
pub(crate) mod memo;
mod plain;
mod scan;
mod subject;
mod truncation;
mod values;
mod verdict;

pub(crate) use curve::Curve;
pub(crate) use explain::Explanation;
pub use subject::Subject;
pub use verdict::{Failure, Symptom, Verdict};
