//! The result file of an opinfo run, and the reports made from it.

pub mod markdown;
mod results;
pub mod text;

pub use results::{FORMAT, Failure, NotCovered, ReadError, Results, Skipped};
