//! The trait through which a probe runs calls.

use crate::call::{Call, Reply};

/// Why a runner could not run a call. It is a fault of the run, never of the library under test.
pub type RunnerError = Box<dyn std::error::Error + Send + Sync>;

/// Runs calls: on a worker process, or in tests on a function.
pub trait CallRunner {
    /// Runs one call. A refusal, a crash or a hang is a reply, and not an error.
    fn run(&mut self, call: &Call) -> Result<Reply, RunnerError>;

    /// Runs the first call, and as many of those after it as suits the runner, but none after a
    /// crash or a hang. Each reply is what [`Self::run`] would have given.
    fn run_some(&mut self, calls: &[&Call]) -> Result<Vec<Reply>, RunnerError> {
        calls.iter().take(1).map(|call| self.run(call)).collect()
    }
}
