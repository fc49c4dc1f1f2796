//! From an op's cases to the samples of a cell.
//!
//! An op lists *cases*, which are shapes and attributes. Limits fit the cases to a library's API.
//! Each family then derives *recipes* from them, which add a pattern of values and the layouts of
//! the operands. A recipe and a dtype signature make a [`Sample`].

mod cost;
mod crossing;
mod derive;
mod describe;
mod edges;
mod error;
pub(crate) mod few;
pub(crate) mod fitting;
pub(crate) mod huge;
mod layout;
mod lengths;
mod long;
mod manner;
mod options;
mod pattern;
mod quantized;
mod recipe;
mod sample;
mod scalars;
mod scope;
mod set;
mod values;
mod views;
mod whole_blocks;

pub use error::{CaseError, ConstraintError, ReferenceBug};
pub(crate) use layout::Layout;
pub(crate) use manner::{Manner, PERIOD};
pub use options::SampleOptions;
pub(crate) use recipe::{CellReference, Recipe};
pub use sample::Sample;
pub use set::check_cases;
pub(crate) use set::{SampleSet, SampleSource};

/// Says whether the op is defined for a case, and the library's API can express it.
type IsValid<'a> = &'a dyn Fn(&crate::op::Case) -> bool;
