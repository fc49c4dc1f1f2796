//! The command line and environment with which a worker is started.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::{env, fmt, io};

use crate::worker::contract::WORKER_VARIABLE;

/// With two threads, a library's parallel code still runs. The number is fixed, because the order
/// of a parallel sum, and so its result, can depend on it.
const THREAD_LIMITS: [(&str, &str); 4] = [
    ("RAYON_NUM_THREADS", "2"),
    ("OMP_NUM_THREADS", "2"),
    // An idle thread must not spin on a core that another worker needs.
    ("OMP_WAIT_POLICY", "PASSIVE"),
    ("CANDLE_BARRIER_POOL_SPIN_LIMIT", "0"),
];

/// Every worker gets these, unless the user has set them.
const DEFAULTS: [(&str, &str); 4] = [
    // Otherwise `RUST_BACKTRACE` makes some libraries capture a backtrace in every error, which is
    // slow and puts this machine's paths into the message.
    ("RUST_LIB_BACKTRACE", "0"),
    // 32 and 64 MiB, where glibc's thresholds end up once a program has freed a large block. Below
    // them, it gives a call's tensors back to the system, and the next call pays for page faults.
    ("MALLOC_MMAP_THRESHOLD_", "33554432"),
    ("MALLOC_TRIM_THRESHOLD_", "67108864"),
    // glibc then fills new memory with 0xfe, so that an element that a kernel never writes does not
    // hold the right answer of an earlier call.
    ("MALLOC_PERTURB_", "1"),
];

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
        let limits = unset(&THREAD_LIMITS);
        Self { variables: limits.chain(self.variables.clone()).collect(), ..self.clone() }
    }

    /// Builds the command, with all three standard streams piped.
    pub fn to_command(&self) -> io::Result<Command> {
        let mut command = match &self.path {
            Some(path) => Command::new(path),
            None => Command::new(env::current_exe()?),
        };
        command.envs(unset(&DEFAULTS));
        command.args(&self.arguments).env(WORKER_VARIABLE, "1").envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

/// Those of the variables that the user has not set.
fn unset(variables: &[(&str, &str)]) -> impl Iterator<Item = (OsString, OsString)> {
    let unset = variables.iter().filter(|(name, _)| env::var_os(name).is_none());
    unset.map(|(name, value)| (name.into(), value.into()))
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{path:?}"),
            None => f.write_str("this program"),
        }
    }
}
