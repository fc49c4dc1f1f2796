//! PyTorch as a runner of calls.

use std::sync::Mutex;

use opinfo_core::Call;
use opinfo_core::probe::{Outcome, Reply, Runner, Stage};
use serde::Deserialize;

use crate::python::{Fallible, Outline, Python};

/// Importing PyTorch takes seconds, so trials pass their processes on.
static IDLE: Mutex<Vec<Torch>> = Mutex::new(Vec::new());

pub struct Torch {
    python: Python,
    /// The ops that it has a call for.
    pub ops: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    /// Whether each output is present.
    Returned(Vec<bool>),
    Refused {
        stage: Stage,
        message: String,
    },
    /// The operands and attributes that did not reach PyTorch.
    Unread(Vec<String>),
}

impl Torch {
    pub fn borrow() -> Fallible<Self> {
        let idle = IDLE.lock()?.pop();
        idle.map_or_else(Self::start, Ok)
    }

    /// Only for a process that answered every call.
    pub fn give_back(self) -> Fallible<()> {
        IDLE.lock()?.push(self);
        Ok(())
    }

    fn start() -> Fallible<Self> {
        let mut python = Python::start("torch_worker.py")?;
        let (ops, _) = python.receive()?;
        Ok(Self { python, ops })
    }

    fn outcome(&mut self, call: &Call) -> Fallible<Outcome> {
        let storages = call.inputs.iter().map(|input| &input.storage);
        self.python
            .send(&Outline::of(call), &storages.chain(&call.upstream).collect::<Vec<_>>())?;
        let (answer, tensors) = self.python.receive()?;
        let mut tensors = tensors.into_iter();
        match answer {
            Answer::Returned(present) => Ok(Outcome::Returned(
                present.into_iter().map(|is| is.then(|| tensors.next()).flatten()).collect(),
            )),
            Answer::Refused { stage, message } => Ok(Outcome::Refused { stage, message }),
            Answer::Unread(names) => {
                Err(format!("{names:?} have no outside check: pass them on in torch_ops.py").into())
            }
        }
    }
}

impl Runner for Torch {
    fn run(&mut self, call: &Call) -> Result<Reply, String> {
        let outcome = self.outcome(call).map_err(|error| {
            let shapes: Vec<_> = call.inputs.iter().map(|input| input.storage.shape()).collect();
            format!("{} in {} on {shapes:?}: {error}", call.op, call.dtype)
        })?;
        Ok(Reply { outcome, printed: String::new() })
    }
}
