//! Where workers come from: a program to start, and the workers that were started ahead of need.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::thread::available_parallelism;

use super::process::WorkerProcess;
use super::program::Program;
use crate::sync::locked;

/// The source of a run's workers. Its clones share their spare workers.
#[derive(Clone, Default)]
pub struct Launcher {
    pub(super) program: Program,
    /// Whether the program described itself over the protocol. It may then be written in any
    /// language, so it is not trusted to speak the protocol correctly.
    pub(super) is_foreign: bool,
    /// Workers that are running but have not opened a device. They save time where a
    /// library is slow to load.
    spares: Arc<Mutex<VecDeque<WorkerProcess>>>,
}

impl Launcher {
    /// Starts the running program again. The copy becomes a worker when it reaches `opinfo::main`.
    pub fn this_program() -> Self {
        Self::default()
    }

    /// Starts any program that speaks the protocol.
    pub fn command(
        path: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        let program = Program { path: Some(path.into()), arguments, variables: Vec::new() };
        Self { program, ..Self::default() }
    }

    /// Sets an environment variable for the workers.
    #[must_use]
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.program.variables.push((name.into(), value.into()));
        self
    }

    /// Starts a spare worker, which loads its library while another worker describes the backend.
    pub(crate) fn start_spare(&self) {
        // An error is ignored, because the worker that describes the backend fails alike and
        // reports it.
        if available_parallelism().is_ok_and(|cores| cores.get() > 1)
            && let Ok(spare) = WorkerProcess::spawn(&self.program.with_thread_limits(), None)
        {
            locked(&self.spares).push_back(spare);
        }
    }

    /// Keeps a worker that has finished loading, as the first spare to be taken.
    pub(super) fn keep_as_spare(&self, worker: WorkerProcess) {
        locked(&self.spares).push_front(worker);
    }

    pub(super) fn take_spare(&self) -> Option<WorkerProcess> {
        locked(&self.spares).pop_front()
    }

    /// Stops all spare workers but the first `count`.
    pub(super) fn limit_spares(&self, count: usize) {
        locked(&self.spares).truncate(count);
    }
}
