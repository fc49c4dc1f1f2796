//! `SUPPORT.md`, the matrix of what a backend claims.
//!
//! It is derived from the claims and the record, never from a run, so it is the same on every
//! machine. This folder decides what it says, and the reports crate renders that as Markdown.

mod file;
mod marks;
mod notes;
mod render;

pub use file::{FILE_NAME, first_difference, path};
pub use render::render;
