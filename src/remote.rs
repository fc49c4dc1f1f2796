//! Test binaries whose backend is another program.

use std::ffi::OsString;
use std::process::ExitCode;

use opinfo_harness::worker::Launch;

/// A program that speaks the worker protocol, to be gated by `cargo test` as `opinfo run` would.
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
    /// The program, which is looked for as `std::process::Command` does.
    pub fn new(program: impl Into<OsString>) -> Self {
        Self { program: program.into(), arguments: Vec::new(), variables: Vec::new() }
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }

    /// Sets an environment variable for it.
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Does what [`main`](crate::main) does, for the ops that the program describes.
    pub fn main(self) -> ExitCode {
        let launch = Launch::command(self.program, self.arguments);
        let variables = self.variables.into_iter();
        opinfo_harness::run_worker(variables.fold(launch, |launch, (n, v)| launch.variable(n, v)))
    }
}

/// Stands in for [`Worker::main`] on a machine that cannot start the worker. It shows the reason,
/// and has one ignored trial for each device. The trial fails if `OPINFO_REQUIRE` names the device.
///
/// [`Worker`] has an example.
pub fn skipped(backend: &str, devices: &[&str], reason: &str) -> ExitCode {
    opinfo_harness::skip(backend, devices, reason)
}
