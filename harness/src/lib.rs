//! The workers, gate and test runner behind the opinfo crate.

mod bless;
mod cargo;
mod catalog;
mod claims;
mod files;
mod flags;
mod gate;
mod run;
mod scope;
mod settings;
mod suite;
mod support;
mod wording;
pub mod worker;

use std::process::ExitCode;

pub use suite::{Package, Suite};

/// Runs the gate as a test binary does, reading its flags and the `OPINFO_*` variables.
///
/// The exit status is 0 if the gate passed, 101 if it failed, and 2 if the run could not be made.
pub fn run(suite: Suite) -> ExitCode {
    run::run(suite).unwrap_or_else(|error| {
        eprintln!("{}", wording::error(&error));
        ExitCode::from(2)
    })
}
