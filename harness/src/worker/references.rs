//! The workers that compute the references of a worker's own ops. They run no kernel.

use std::borrow::Cow;
use std::sync::Mutex;
use std::time::Duration;

use opinfo_core::probe::Outcome;
use opinfo_core::{Call, Input, Operands, Tensor};
use opinfo_wire::answer::Answer;
use opinfo_wire::request::Request;

use super::Launch;
use super::clock::Clock;
use super::failure::Failure;
use super::process::Worker;
use crate::locked;

const WHO: &str = "the worker that computes it";

/// There are as many as threads have asked at once.
pub struct References {
    launch: Launch,
    limit: Duration,
    idle: Mutex<Vec<Worker>>,
    /// Why one gave no answer. The run is lost, so no other thread need wait for the same.
    lost: Mutex<Option<String>>,
}

impl References {
    pub fn new(launch: &Launch, limit: Duration) -> Self {
        Self {
            launch: launch.sharing_cores(),
            limit,
            idle: Mutex::default(),
            lost: Mutex::default(),
        }
    }

    pub fn ask(&self, op: &str, operands: &Operands<Tensor>) -> Result<Vec<Tensor>, String> {
        if let Some(error) = &*locked(&self.lost) {
            return Err(error.clone());
        }
        let input = |(name, tensor): &(String, Tensor)| Input {
            name: name.clone(),
            storage: tensor.clone(),
            view: None,
            wants_gradient: false,
        };
        let call = Call {
            op: op.to_owned(),
            dtype: operands.dtype(),
            inputs: operands.named().iter().map(input).collect(),
            attrs: (**operands).clone(),
            upstream: None,
        };
        self.exchange(&call).unwrap_or_else(|error| Err(locked(&self.lost).insert(error).clone()))
    }

    /// The outer error is the worker's, and the inner one the reference's.
    fn exchange(&self, call: &Call) -> Result<Result<Vec<Tensor>, String>, String> {
        let idle = locked(&self.idle).pop();
        let start = || Worker::start(&self.launch, &mut Clock::start(self.limit), WHO);
        let mut worker = idle.map_or_else(start, Ok)?;
        let request = Request::Reference(Cow::Borrowed(call));
        let outputs = match worker.ask(&request, &mut Clock::start(self.limit)) {
            Ok(Answer::Outcome(Outcome::Returned(outputs), _)) => {
                outputs.into_iter().collect::<Option<_>>().ok_or_else(|| "an output is null".into())
            }
            Ok(Answer::Fault(message))
            | Ok(Answer::Outcome(Outcome::Refused { message, .. }, _))
            | Ok(Answer::Outcome(Outcome::Panicked { message, .. }, _)) => Err(message),
            Ok(_) => return Err(worker.blame(WHO, &Failure::out_of_turn())),
            Err(failure) => return Err(worker.blame(WHO, &failure)),
        };
        worker.take_printed();
        locked(&self.idle).push(worker);
        Ok(outputs)
    }
}
