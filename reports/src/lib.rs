//! The result file of an opinfo run, and the reports made from it.
//!
//! This crate is a part of `opinfo`, and has no stable API.

pub mod files;
pub mod formats;
pub mod matrix;
pub mod results;
pub mod store;
pub mod text;

// BRIDGE: import from the folder, as in `opinfo_reports::results::Results`
pub use formats::{csv, html, junit, markdown, terminal};
pub use matrix::{Cause, Caveats, Flaws, Mark, Safety, Square, about, gate, notes};
pub use results::{FORMAT, Failure, Heading, NotCovered, ReadError, Results, Silence, Skipped};
pub use store::{check_directory, publish, result_files, write_reports};
