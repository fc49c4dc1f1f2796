//! What the reports say about results, whatever their format: grades, causes and notes.

pub mod about;
mod causes;
mod entry;
pub mod gate;
mod mark;
pub mod notes;
mod safety;

pub use causes::Cause;
pub use entry::Square;
pub(crate) use entry::group_of;
pub use mark::{Caveats, Flaws, Mark};
pub use safety::Safety;
