//! The loaded library, and its sessions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use ort::environment::{Environment, GlobalThreadPoolOptions};
use ort::logging::LogLevel;
use ort::session::{Session, SessionInputValue};
use ort::value::DynTensor;

use crate::backend::Result;

/// opinfo gives other libraries as many threads. The number is fixed, because the order of a sum
/// can depend on it.
const THREADS: usize = 2;
const MAX_SESSIONS: usize = 256;

/// The opened device.
pub struct Runtime {
    /// Cached sessions, by the bytes of their model. A model states no lengths, so most samples of
    /// a cell share one session.
    sessions: RefCell<HashMap<Vec<u8>, std::result::Result<Session, String>>>,
    environment: Environment,
}

impl Runtime {
    pub(crate) fn load(library: &Path) -> Result<Self> {
        let builder = ort::init_from(library)?.with_telemetry(false);
        let threads = GlobalThreadPoolOptions::default().with_intra_threads(THREADS)?;
        let threads = threads.with_inter_threads(1)?.with_spin_control(false)?;
        let environment = builder.with_global_thread_pool(threads).build()?;
        // The runtime's log would repeat each refusal with the time of day, and make results differ
        // between runs.
        environment.set_log_level(LogLevel::Fatal);
        Ok(Self { sessions: RefCell::default(), environment })
    }

    /// Runs a model on its inputs, and returns its outputs, each in the model's order.
    pub(crate) fn run(&self, model: Vec<u8>, inputs: &[&DynTensor]) -> Result<Vec<DynTensor>> {
        let mut sessions = self.sessions.borrow_mut();
        if sessions.len() == MAX_SESSIONS {
            sessions.clear();
        }
        let session = sessions
            .entry(model)
            .or_insert_with_key(|model| self.session(model).map_err(|error| error.to_string()));
        let session = session.as_mut().map_err(|refusal| refusal.clone())?;
        let inputs: Vec<SessionInputValue<'_>> = inputs.iter().map(|&input| input.into()).collect();
        let outputs = session.run(inputs.as_slice())?;
        outputs.into_iter().map(|(_, output)| Ok(output.downcast()?)).collect()
    }

    pub(crate) fn forget_sessions(&self) {
        self.sessions.borrow_mut().clear();
    }

    fn session(&self, model: &[u8]) -> Result<Session> {
        let builder = Session::builder(&self.environment)?;
        let mut builder = builder.with_log_level(LogLevel::Fatal).map_err(|e| e.to_string())?;
        Ok(builder.commit_from_memory(model)?)
    }
}
