//! The result file of an opinfo run, and the reports made from it.
//!
//! Each module imports only those above it in this list:
//!
//! - [`text`] escapes, shortens and joins text.
//! - [`files`] reads and replaces files safely.
//! - [`results`] is the result file.
//! - [`matrix`] grades the cells of a result file and explains the grades, in no particular format.
//! - [`formats`] renders that as terminal text, Markdown, HTML, CSV and JUnit XML.
//! - [`store`] keeps the reports in the output directory.
//!
//! This crate is a part of `opinfo`, and has no stable API.

mod bridge;
pub mod files;
pub mod formats;
pub mod matrix;
pub mod results;
pub mod store;
pub mod text;

// BRIDGE: see bridge/mod.rs
pub use bridge::{Caveats, Flaws, Mark, Safety, Square, publish};
// BRIDGE: import from the folder, as in `opinfo_reports::results::Results`
pub use formats::{csv, html, junit, markdown, terminal};
pub use matrix::{Cause, about, gate, notes};
pub use results::{NotCovered, ReadError, Results, Skipped};
pub use store::{check_directory, result_files, write_reports};
// BRIDGE: use the names on the left, from `results`
pub use results::{
    FORMAT_VERSION as FORMAT, GateFailure as Failure, PossiblyStale as Silence,
    ResultsHeader as Heading,
};
