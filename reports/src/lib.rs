//! The result file of an opinfo run, and the reports made from it.
//!
//! Each module imports only those above it in this list:
//!
//! - [`text`] escapes, shortens and joins text.
//! - [`files`] reads and replaces files safely.
//! - [`results`] is the result file.
//! - [`matrix`] grades the cells of a result file and explains the grades, in no particular format.
//! - [`formats`] renders that in each report format, such as Markdown or HTML.
//! - [`store`] keeps the reports in the output directory.
//!
//! This crate is a part of `opinfo`, and has no stable API.

pub mod files;
pub mod formats;
pub mod matrix;
pub mod results;
pub mod store;
pub mod text;
