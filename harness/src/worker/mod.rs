//! The processes in which the library under test runs.

mod launch;

pub use launch::Launch;
