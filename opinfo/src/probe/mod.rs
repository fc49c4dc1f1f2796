//! Runs the samples of a cell and gives it a status.

mod runner;
mod search;

pub use runner::{Outcome, Reply, Runner, Stage};
pub use search::Search;
