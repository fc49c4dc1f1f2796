//! Decides whether what came back for a sample is right.

mod accept;
mod acting;
mod complex;
mod curve;
mod differences;
mod estimate;
mod explain;
mod flush;
pub(crate) mod memo;
mod plain;
mod scan;
mod severity;
mod size;
mod subject;
mod tolerance;
mod truncation;
mod values;
mod verdict;

pub(crate) use curve::Curve;
pub(crate) use explain::Explanation;
pub use subject::Subject;
pub use verdict::{Failure, Symptom, Verdict};
