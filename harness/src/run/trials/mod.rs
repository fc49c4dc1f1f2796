//! The trials of a run, as tests for libtest-mimic: one for each op on each device, and one for
//! `SUPPORT.md`.

mod all;
mod libtest;
mod op;
mod skipped;
mod support;

pub use all::Trials;
pub use op::TrialReport;
pub use skipped::run_skipped;
pub use support::check_support;
