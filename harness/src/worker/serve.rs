//! The life of a worker process.

use std::collections::HashMap;
use std::process::ExitCode;

use opinfo_core::probe::Outcome;
use opinfo_core::{Backend, Call, DType, Kernels, OpInfo, Operands, UnknownName};
use opinfo_wire::answer::{Answer, DeviceFacts};
use opinfo_wire::request::Request;

use super::description::Description;
use super::execute::Executor;
use super::panics::{self, Unwound};
use super::parent::Parent;
use crate::suite::Suite;

/// Serves the parent until it says stop. `infos` is called once the protocol is out of its reach.
pub fn serve<B: Backend>(
    backend: &B,
    profile: &'static str,
    infos: impl FnOnce() -> Result<Vec<OpInfo<B>>, String>,
) -> ExitCode {
    let mut parent = match Parent::connect() {
        Ok(parent) => parent,
        Err(error) => {
            eprintln!("error: this process cannot become a worker: {error}");
            return ExitCode::from(2);
        }
    };
    parent.answer(&Answer::Hello);
    let ops = infos().map(|infos| Ops::new(backend, profile, infos));
    let mut device = None;
    loop {
        let answer = match (parent.request(), &ops) {
            (Request::Stop, _) => return ExitCode::SUCCESS,
            (_, Err(error)) => Answer::Fault(error.clone()),
            (Request::Describe, Ok(ops)) => Description::of(&ops.suite)
                .map_or_else(Answer::Fault, |described| Answer::describing(&described)),
            (Request::Reference(call), Ok(ops)) => ops.reference(call.into_owned()),
            (Request::Open(name), Ok(_)) => match open(backend, &name) {
                Ok((opened, facts)) => {
                    device = Some((opened, backend.autograd()));
                    Answer::Opened(facts)
                }
                Err(answer) => answer,
            },
            (Request::Call(call), Ok(ops)) => match (&device, ops.kernels.get(&call.op)) {
                (Some((device, autograd)), Some(kernels)) => {
                    Executor { backend, device, autograd: autograd.as_ref() }.run(kernels, &call)
                }
                (None, _) => Answer::Fault("no device is open".into()),
                (_, None) => ops.unknown(&call.op),
            },
        };
        parent.answer(&answer);
    }
}

struct Ops<B: Backend> {
    suite: Suite,
    kernels: HashMap<String, Kernels<B>>,
}

impl<B: Backend> Ops<B> {
    fn new(backend: &B, profile: &'static str, infos: Vec<OpInfo<B>>) -> Self {
        let (declarations, kernels): (Vec<_>, Vec<_>) =
            infos.into_iter().map(OpInfo::into_parts).unzip();
        let kernels = declarations.iter().map(|declared| declared.name()).zip(kernels).collect();
        Self { suite: Suite::new(backend, declarations, profile), kernels }
    }

    fn reference(&self, call: Call) -> Answer {
        let mut declarations = self.suite.declarations.iter();
        let Some(declared) = declarations.find(|declared| declared.name() == call.op) else {
            return self.unknown(&call.op);
        };
        let tensors = call.inputs.into_iter().map(|input| (input.name, input.storage)).collect();
        match declared.evaluate_reference(&Operands::new(call.dtype, tensors, call.attrs)) {
            Ok(outputs) => Outcome::Returned(outputs.into_iter().map(Some).collect()).into(),
            Err(error) => Answer::Fault(error),
        }
    }

    fn unknown(&self, op: &str) -> Answer {
        Answer::Fault(UnknownName::new("op", op, self.kernels.keys()).to_string())
    }
}

fn open<B: Backend>(backend: &B, name: &str) -> Result<(B::Device, DeviceFacts), Answer> {
    panics::record();
    let opened = panics::catch(|| backend.open(name).map_err(|error| error.to_string()));
    // A library may install a hook of its own as it starts.
    panics::record();
    let device = match opened {
        Ok(Ok(device)) => device,
        Ok(Err(reason)) => return Err(Answer::Absent(reason)),
        Err(Unwound::Panic(panic)) => {
            return Err(Answer::Fault(format!(
                "`open` panicked at {}: {}. To say that a device is absent, return an error",
                panic.location, panic.message
            )));
        }
        Err(Unwound::Misuse(message)) => return Err(Answer::Fault(message)),
    };
    let supports = |&dtype| Some((dtype, backend.supports_dtype(&device, dtype)?));
    let facts = panics::catch(|| DeviceFacts {
        hardware: backend.hardware(&device),
        supports: DType::ALL.iter().filter_map(supports).collect(),
    });
    match facts {
        Ok(facts) => Ok((device, facts)),
        Err(Unwound::Misuse(message)) => Err(Answer::Fault(message)),
        Err(Unwound::Panic(panic)) => Err(Answer::Fault(format!(
            "`hardware` or `supports_dtype` panicked at {}: {}",
            panic.location, panic.message
        ))),
    }
}
