//! The workers, gate and test runner behind the opinfo crate.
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
pub use suite::Suite;

use crate::config::flags::{self, Flags};
use crate::config::invocation::Invocation;
use crate::config::settings;
use crate::run::{github, merge, stale};
use crate::sync::locked; // BRIDGE: use crate::sync::locked
use crate::worker::Launch;

/// Runs the gate as a test binary does, reading its flags and the `OPINFO_*` variables.
///
/// The exit status is 0 if the gate passed, 101 if it failed, and 2 if the run could not be made.
pub fn run(suite: Suite) -> ExitCode {
    let invocation = Invocation::of_test_binary(suite.package.as_ref());
    let backend = suite.backend.clone();
    gate(invocation, Some(backend), env::args_os(), |_| Ok((suite, Launch::this_program())))
}

/// Ends the run of a backend whose ops could not be built.
pub fn fail(backend: &str, package: Option<&Package>, error: String) -> ExitCode {
    gate(Invocation::of_test_binary(package), Some(backend.into()), env::args_os(), |_| Err(error))
}

/// The same, for a test binary whose backend is another program.
pub fn run_worker(launch: Launch) -> ExitCode {
    gate(Invocation::of_test_binary(None), None, env::args_os(), |flags| describe(launch, flags))
}

/// `opinfo run ARGUMENTS -- WORKER`
pub fn run_command(arguments: &[String], worker: &[String]) -> ExitCode {
    let Some((program, its_arguments)) = worker.split_first() else {
        return status(Err("name the worker's command after `--`".into()));
    };
    let words = ["opinfo run".into()].into_iter().chain(arguments.iter().map(OsString::from));
    let launch = Launch::command(program, its_arguments);
    gate(Invocation::of_command(worker), None, words, |flags| describe(launch, flags))
}

/// `opinfo merge`: joins result files, and writes the whole run and its reports to `out`.
pub fn merge(files: &[PathBuf], out: &Path, allow_missing: bool) -> ExitCode {
    status(merge::merge(files, out, allow_missing))
}

/// What a test binary does whose worker cannot run on this machine: it has one trial for each
/// device, which is ignored, or fails if `OPINFO_REQUIRE` names the device.
pub fn skip(backend: &str, devices: &[&str], reason: &str) -> ExitCode {
    status(run::skip(backend, devices, reason))
}

/// Runs the gate on the suite that `make` gives. `backend` is its name, if that is known already.
fn gate(
    invocation: Invocation,
    mut backend: Option<String>,
    words: impl Iterator<Item = OsString>,
    make: impl FnOnce(&Flags) -> Result<(Suite, Launch), String>,
) -> ExitCode {
    let words: Vec<OsString> = words.collect();
    let only_lists = words.iter().any(|word| word == "--list");
    let outcome = Flags::read(words.into_iter()).and_then(|flags| {
        let (suite, launch) = make(&flags)?;
        backend = Some(suite.backend.clone());
        run::run(suite, launch, flags, invocation.clone())
    });
    if let (Err(error), false) = (&outcome, only_lists) {
        stale::mark(&invocation, backend.as_deref(), error);
    }
    status(outcome)
}

fn describe(launch: Launch, flags: &Flags) -> Result<(Suite, Launch), String> {
    let workers = settings::workers(env::vars_os())?.or(flags.arguments.test_threads);
    if flags.runs_trials() && !flags.names_one_trial() && workers != Some(1) {
        launch.start_spare();
    }
    Ok(worker::describe(launch, settings::start_limit(env::vars_os())?)?)
}

fn status(outcome: Result<ExitCode, String>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        github::error_annotation(&error).iter().for_each(|line| flags::say_on_stderr(line));
        flags::say_on_stderr(&messages::error(&error));
        ExitCode::from(2)
    })
}
