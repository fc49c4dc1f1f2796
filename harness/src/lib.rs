//! The workers, gate and test runner behind the opinfo crate.

mod suite;
pub mod worker;

use std::process::ExitCode;

pub use suite::{Package, Suite};

/// Runs the gate as a test binary does.
pub fn run(suite: Suite) -> ExitCode {
    eprintln!("error: the gate for {} is not built yet", suite.backend);
    ExitCode::from(2)
}
