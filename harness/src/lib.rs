//! Runs the gate of the `opinfo` crate and of the `opinfo` command.
//!
//! Each folder imports only those above it in this table.
//!
//! | folder | job |
//! |---|---|
//! | `config` | reads the flags and the `OPINFO_*` variables, and prints to the console |
//! | `suite` | lists a backend's ops, devices and cells |
//! | `claims` | reads the claims, compares measured cells with them, and blesses them |
//! | [`worker`] | runs the library under test in child processes |
//! | `messages` | words what the console shows |
//! | `run` | drives a run from its flags to its exit status |
//!
//! Each function here returns the exit status of its program: 0 if the gate passed, 101 if it
//! failed, and 2 if the run could not be made. An interrupted run does not return.
//!
//! This crate is a part of `opinfo`, and has no stable API.

mod claims;
mod config;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod messages;
mod run;
mod suite;
mod sync;
pub mod worker;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use config::Package;
pub use run::BuildError;
pub use suite::{Suite, parse_rules, saved_sample};

use crate::config::Invocation;
use crate::run::{RunError, SuiteSource, report_error, run_gate};
use crate::worker::Launcher;

/// The `main` of a test binary whose ops are registered in the binary itself.
pub fn run(suite: Suite) -> ExitCode {
    let package = suite.package.clone();
    run_test_binary(SuiteSource::ThisProgram(Box::new(suite)), package.as_ref())
}

/// The `main` of a test binary whose ops could not be built. It reports the error.
pub fn fail(backend: &str, package: Option<&Package>, error: BuildError) -> ExitCode {
    run_test_binary(SuiteSource::Broken { backend: backend.to_owned(), error }, package)
}

/// The `main` of a test binary whose ops are those of another program.
pub fn run_worker(launcher: Launcher) -> ExitCode {
    run_test_binary(SuiteSource::Worker(launcher), None)
}

/// The `main` of a test binary whose worker cannot start on this machine. It has one trial for each
/// device, which is ignored, or fails if `OPINFO_REQUIRE` names the device.
pub fn skip(backend: &str, devices: &[&str], reason: &str) -> ExitCode {
    run::run_skipped(backend, devices, reason).unwrap_or_else(report_error)
}

/// `opinfo run ARGUMENTS -- WORKER`
pub fn run_command(arguments: &[String], worker: &[String]) -> ExitCode {
    let Some((program, worker_arguments)) = worker.split_first() else {
        return report_error(RunError::NoWorkerCommand);
    };
    let source = SuiteSource::Worker(Launcher::command(program, worker_arguments));
    let command_line = ["opinfo run"].into_iter().chain(arguments.iter().map(String::as_str));
    run_gate(source, Invocation::of_opinfo_run(worker), command_line.map(OsString::from).collect())
        .unwrap_or_else(report_error)
}

/// `opinfo merge`: joins result files, and writes the whole run and its reports to `out_dir`.
pub fn merge(files: &[PathBuf], out_dir: &Path, allow_missing: bool) -> ExitCode {
    run::merge(files, out_dir, allow_missing).unwrap_or_else(report_error)
}

fn run_test_binary(source: SuiteSource, package: Option<&Package>) -> ExitCode {
    run_gate(source, Invocation::of_test_binary(package), env::args_os().collect())
        .unwrap_or_else(report_error)
}
