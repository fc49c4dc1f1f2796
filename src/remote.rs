//! Lets `cargo test` run the gate on another program, such as a worker written in Python.

use std::ffi::OsString;
use std::process::ExitCode;

use opinfo_harness::worker::Launcher;

/// A program that speaks the worker protocol. A test binary can check it just as `opinfo run` does.
///
/// ```standalone_crate
/// fn main() -> std::process::ExitCode {
/// #   unsafe { ["PYTHON", "OPINFO_REQUIRE"].map(|name| std::env::remove_var(name)) };
///     match std::env::var_os("PYTHON") {
///         Some(python) => opinfo::Worker::new(python).args(["worker.py"]).main(),
///         None => opinfo::skipped("my-kernels", &["cpu"], "PYTHON is not set"),
///     }
/// }
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Worker {
    program: OsString,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
}

impl Worker {
    /// Names the program. It is looked up as by [`std::process::Command::new`].
    pub fn new(program: impl Into<OsString>) -> Self {
        Self { program: program.into(), arguments: Vec::new(), variables: Vec::new() }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable for the program.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Does what [`main`](crate::main) does, for the ops that the program describes.
    pub fn main(self) -> ExitCode {
        let mut launcher = Launcher::command(self.program, self.arguments);
        for (name, value) in self.variables {
            launcher = launcher.variable(name, value);
        }
        opinfo_harness::run_worker(launcher)
    }
}

/// Takes the place of [`Worker::main`] on a machine that cannot start the worker. It prints the
/// reason, and has one ignored test for each device. That test fails if `OPINFO_REQUIRE` names the
/// device.
///
/// [`Worker`] has an example.
pub fn skipped(backend: &str, devices: &[&str], reason: &str) -> ExitCode {
    opinfo_harness::skip(backend, devices, reason)
}
