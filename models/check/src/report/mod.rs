//! The outcome of a check. `data` is also the JSON output, and `text` prints it for people.

mod data;
mod text;

pub(crate) use data::{
    Blocker, BrokenConstraint, ConstraintPlace, Defect, FailingCell, Fix, Mismatch, ModelOutput,
    NodeName, PathStep, PlaceKind, Rejection, Source, SourceKind, StrayTensor, Unknown, Warning,
};
pub use data::{Conclusion, ModelReport};
pub(crate) use text::{MAX_NAMES, shortened, write_line, write_lists};
