//! How a worker is started.

use std::ffi::OsString;
use std::io;
use std::process::Command;

/// Tells a program that it is a worker.
const WORKER_VARIABLE: &str = "OPINFO_WORKER";

/// The command that starts a worker.
#[derive(Debug, Clone)]
pub struct Launch {
    /// `None` is the running program.
    program: Option<OsString>,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
}

impl Launch {
    /// The running program, which serves when it reaches `opinfo::main`.
    pub fn this_program() -> Self {
        Self { program: None, arguments: Vec::new(), variables: Vec::new() }
    }

    /// Any program that speaks the protocol.
    pub fn command(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: Some(program.into()), arguments, variables: Vec::new() }
    }

    /// Sets an environment variable for the worker.
    #[must_use]
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    #[doc(hidden)]
    pub fn to_command(&self) -> io::Result<Command> {
        let mut command = match &self.program {
            Some(program) => Command::new(program),
            None => Command::new(std::env::current_exe()?),
        };
        command.args(&self.arguments).env(WORKER_VARIABLE, "1").envs(self.variables.clone());
        Ok(command)
    }
}
