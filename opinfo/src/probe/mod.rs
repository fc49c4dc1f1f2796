//! Runs the samples of a cell and gives it a status.

mod bench;
mod detour;
mod diagnose;
mod infer;
mod measure;
mod prober;
mod queue;
mod route;
mod runner;
mod search;
mod shrink;
mod stops;
mod suggest;
mod tally;

pub use prober::Prober;
pub use runner::{Outcome, Reply, Runner, Stage};
pub use search::Search;
pub use suggest::Tried;
