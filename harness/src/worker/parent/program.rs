//! The command line and environment with which a worker is started.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::{env, fmt, io};

use crate::worker::contract::WORKER_VARIABLE;

/// With two threads, a library's parallel code still runs. The number is fixed, because the order
/// of a parallel sum, and so its result, can depend on it.
const THREAD_LIMITS: [(&str, &str); 3] =
    [("RAYON_NUM_THREADS", "2"), ("OMP_NUM_THREADS", "2"), ("OMP_WAIT_POLICY", "PASSIVE")];

/// Set to 0 unless the user has set it. Otherwise `RUST_BACKTRACE` makes some libraries capture a
/// backtrace in every error, which is slow and puts this machine's paths into the message.
const ERROR_BACKTRACE_VARIABLE: &str = "RUST_LIB_BACKTRACE";

/// A program that speaks the protocol, with its arguments and environment variables.
#[derive(Debug, Clone, Default)]
pub struct Program {
    /// `None` stands for the running program.
    pub path: Option<OsString>,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
}

impl Program {
    /// Adds the thread limits that the user has not set, for workers that share the machine's
    /// cores.
    pub fn with_thread_limits(&self) -> Self {
        let unset = THREAD_LIMITS.iter().filter(|(name, _)| env::var_os(name).is_none());
        let limits = unset.map(|(name, value)| (name.into(), value.into()));
        Self { variables: limits.chain(self.variables.clone()).collect(), ..self.clone() }
    }

    /// Builds the command, with all three standard streams piped.
    pub fn to_command(&self) -> io::Result<Command> {
        let mut command = match &self.path {
            Some(path) => Command::new(path),
            None => Command::new(env::current_exe()?),
        };
        if env::var_os(ERROR_BACKTRACE_VARIABLE).is_none() {
            command.env(ERROR_BACKTRACE_VARIABLE, "0");
        }
        command.args(&self.arguments).env(WORKER_VARIABLE, "1").envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{path:?}"),
            None => f.write_str("this program"),
        }
    }
}
