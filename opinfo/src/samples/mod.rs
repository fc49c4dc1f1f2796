//! From an op's cases to the samples of a cell.
//!
//! An op lists *cases*, which are shapes and attributes. Limits fit the cases to a library's API.
//! Each family then derives *recipes* from them, which add a pattern of values and the layouts of
//! the operands. A recipe and a dtype signature make a [`Sample`].

mod describe;
mod error;
mod families;
pub(crate) mod fitting;
mod layout;
mod options;
mod pattern;
mod recipe;
mod sample;
mod scope;
mod set;

pub use error::{CaseError, ConstraintError, ReferenceBug};
pub(crate) use layout::Layout;
pub use options::SampleOptions;
pub(crate) use recipe::{CellReference, Recipe, scalar_in};
pub use sample::Sample;
pub use set::check_cases;
pub(crate) use set::{SampleSet, SampleSource};
