//! The result file of an opinfo run, and the reports made from it.
//!
//! This crate is a part of `opinfo`, and has no stable API.

pub mod about;
mod authorship;
mod causes;
pub mod csv;
mod directory;
mod file_names;
pub mod files;
pub mod gate;
mod heading;
pub mod html;
pub mod junit;
mod mark;
pub mod markdown;
mod merge;
pub mod notes;
mod results;
mod safety;
mod square;
pub mod terminal;
pub mod text;

pub use causes::Cause;
pub use directory::{check_directory, publish, result_files, write_reports};
pub use heading::Heading;
pub use mark::{Caveats, Flaws, Mark};
pub use results::{FORMAT, Failure, NotCovered, ReadError, Results, Silence, Skipped};
pub use safety::Safety;
pub use square::Square;
