//! How a worker is started.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::available_parallelism;
use std::{env, fmt, io};

use super::process::Worker;
use crate::locked;

/// Tells a program that it is a worker.
const WORKER_VARIABLE: &str = "OPINFO_WORKER";
/// Does the same where no variable reaches the program, as behind `ssh`.
const WORKER_FLAG: &str = "--worker";

/// Two threads, so that a library's parallel paths still run. The number depends on neither cores
/// nor workers, because the order of a parallel sum depends on it.
const THREAD_LIMITS: [(&str, &str); 3] =
    [("RAYON_NUM_THREADS", "2"), ("OMP_NUM_THREADS", "2"), ("OMP_WAIT_POLICY", "PASSIVE")];

/// With `RUST_BACKTRACE` set, errors that capture a backtrace make each refusal slow, and put this
/// machine's paths in its message.
const ERROR_BACKTRACES: &str = "RUST_LIB_BACKTRACE";

/// Whether this process was started as a worker.
pub fn is_worker() -> bool {
    env::var_os(WORKER_VARIABLE).is_some_and(|value| !value.is_empty())
        || env::args_os().nth(1).is_some_and(|word| word == WORKER_FLAG)
}

/// The command that starts a worker.
#[derive(Clone, Default)]
pub struct Launch {
    /// `None` is the running program.
    program: Option<OsString>,
    arguments: Vec<OsString>,
    variables: Vec<(OsString, OsString)>,
    /// Whether it is any program, which may not speak the protocol well, and not this crate's own.
    is_foreign: bool,
    /// Workers that no device has taken yet, the readiest first. A library can be slow to load.
    spares: Arc<Mutex<Vec<Worker>>>,
}

impl Launch {
    /// The running program, which serves when it reaches `opinfo::main`.
    pub fn this_program() -> Self {
        Self::default()
    }

    /// Any program that speaks the protocol.
    pub fn command(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: Some(program.into()), arguments, ..Self::default() }
    }

    /// Sets an environment variable for the worker.
    #[must_use]
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub(super) fn foreign(self) -> Self {
        Self { is_foreign: true, ..self }
    }

    /// Whether the suite was described by its worker, which may be in any language.
    pub(super) fn is_foreign(&self) -> bool {
        self.is_foreign
    }

    /// Starts a second worker, to load its library while the first describes itself.
    pub(crate) fn start_spare(&self) {
        if available_parallelism().is_ok_and(|cores| cores.get() > 1) {
            // If it cannot start, nor can the first, which says why.
            self.spares().extend(Worker::spawn(&self.sharing_cores(), None, "a worker"));
        }
    }

    pub(super) fn keep(&self, worker: Worker) {
        self.spares().insert(0, worker);
    }

    pub(super) fn take_spare(&self) -> Option<Worker> {
        let mut spares = self.spares();
        (!spares.is_empty()).then(|| spares.remove(0))
    }

    pub(super) fn limit_spares(&self, most: usize) {
        self.spares().truncate(most);
    }

    fn spares(&self) -> MutexGuard<'_, Vec<Worker>> {
        locked(&self.spares)
    }

    /// Adds the thread limits that the user has not set.
    pub(super) fn sharing_cores(&self) -> Self {
        let unset = THREAD_LIMITS.iter().filter(|(name, _)| env::var_os(name).is_none());
        let defaults = unset.map(|(name, value)| (name.into(), value.into()));
        Self { variables: defaults.chain(self.variables.clone()).collect(), ..self.clone() }
    }

    pub(super) fn to_command(&self) -> io::Result<Command> {
        let mut command = match &self.program {
            Some(program) => Command::new(program),
            None => Command::new(env::current_exe()?),
        };
        if env::var_os(ERROR_BACKTRACES).is_none() {
            command.env(ERROR_BACKTRACES, "0");
        }
        command.args(&self.arguments).env(WORKER_VARIABLE, "1").envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.program {
            Some(program) => write!(f, "{program:?}"),
            None => f.write_str("this program"),
        }
    }
}
