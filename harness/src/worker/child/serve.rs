//! The main loop of a worker, which answers each request in turn.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::env;
use std::fmt::Display;
use std::process::ExitCode;

use opinfo_core::described::FormulaSettings;
use opinfo_core::judge::evaluate_formula;
use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{
    Autograd, Backend, Call, DType, EvalError, Kernels, OpInfo, Operands, UnknownName,
};
use opinfo_wire::request::Request;
use opinfo_wire::response::{DeviceFacts, Health, Response};

use super::connection::Connection;
use super::execute::Executor;
use super::panics::{self, Panic, Unwound};
use crate::suite::Suite;
use crate::worker::contract::{WORKER_FLAG, WORKER_VARIABLE};
use crate::worker::description::Description;

/// Whether this process was started as a worker.
pub fn is_worker() -> bool {
    env::var_os(WORKER_VARIABLE).is_some_and(|value| !value.is_empty())
        || env::args_os().nth(1).is_some_and(|argument| argument == WORKER_FLAG)
}

/// Answers the parent's requests until it asks this process to stop.
///
/// `build_ops` runs the user's code. It is called only after stdout has been redirected, so
/// whatever it prints cannot corrupt a frame. If it fails, every request is answered with its
/// error.
pub fn serve<B: Backend, E: Display>(
    backend: &B,
    profile: &'static str,
    build_ops: impl FnOnce() -> Result<Vec<OpInfo<B>>, E>,
) -> ExitCode {
    let mut connection = match Connection::open() {
        Ok(connection) => connection,
        Err(error) => {
            eprintln!("error: this process cannot become a worker: {error}");
            return ExitCode::from(2);
        }
    };
    connection.respond(&Response::Hello);
    let mut server = build_ops().map(|ops| Server::new(backend, profile, ops));
    loop {
        let response = match (connection.next_request(), &mut server) {
            (Request::Stop, _) => return ExitCode::SUCCESS,
            (_, Err(error)) => fault(error),
            (Request::Describe, Ok(server)) => server.describe(),
            (Request::Open(name), Ok(server)) => server.open(&name),
            (Request::Call(call), Ok(server)) => server.call(&call),
            (Request::Reference(call), Ok(server)) => server.reference(call.into_owned(), None),
            (Request::Formula(call, settings), Ok(server)) => {
                server.reference(call.into_owned(), Some(&settings))
            }
            (Request::Measure(..) | Request::Draw(..), Ok(_)) => {
                fault("a Rust worker has no measured reference and draws no operand")
            }
        };
        connection.respond(&response);
    }
}

/// What a worker keeps between requests.
struct Server<'a, B: Backend> {
    backend: &'a B,
    /// The open device, with the backend's autograd if it has one.
    device: Option<(B::Device, Option<Autograd<B>>)>,
    /// Whether the backend said that the device worked before the first call.
    can_tell_survival: OnceCell<bool>,
    suite: Suite,
    /// The kernels of each op, by the op's name.
    kernels: HashMap<String, Kernels<B>>,
}

impl<'a, B: Backend> Server<'a, B> {
    fn new(backend: &'a B, profile: &'static str, ops: Vec<OpInfo<B>>) -> Self {
        let (declarations, kernels): (Vec<_>, Vec<_>) =
            ops.into_iter().map(OpInfo::into_parts).unzip();
        let kernels = declarations.iter().map(|declared| declared.name()).zip(kernels).collect();
        Self {
            backend,
            device: None,
            can_tell_survival: OnceCell::new(),
            suite: Suite::new(backend, declarations, profile),
            kernels,
        }
    }

    fn describe(&self) -> Response {
        Description::from_suite(&self.suite)
            .map_or_else(fault, |description| Response::describing(&description))
    }

    fn open(&mut self, name: &str) -> Response {
        let backend = self.backend;
        panics::record();
        let opened = panics::catch(|| backend.open(name).map_err(|error| error.to_string()));
        // The library may have replaced our panic hook with its own while it started.
        panics::record();
        let device = match opened {
            Ok(Ok(device)) => device,
            Ok(Err(reason)) => return Response::Absent(reason),
            Err(Unwound::Misuse(message)) => return Response::Fault(message),
            Err(Unwound::Panic(Panic { message, location })) => {
                return fault(format_args!(
                    "`open` panicked at {location}: {message}. To say that a device is absent, \
                     return an error"
                ));
            }
        };
        let supports = |&dtype| Some((dtype, backend.supports_dtype(&device, dtype)?));
        let listed = self.suite.devices.iter().filter(|listed| listed.name == name);
        let extra = listed.flat_map(|listed| &listed.dtypes).filter(|dtype| dtype.is_extra());
        let facts = panics::catch(|| DeviceFacts {
            hardware: backend.hardware(&device),
            supports: DType::ALL.iter().chain(extra).filter_map(supports).collect(),
        });
        match facts {
            Ok(facts) => {
                self.device = Some((device, backend.autograd()));
                Response::Opened(facts)
            }
            Err(Unwound::Misuse(message)) => Response::Fault(message),
            Err(Unwound::Panic(Panic { message, location })) => fault(format_args!(
                "`hardware` or `supports_dtype` panicked at {location}: {message}"
            )),
        }
    }

    fn call(&self, call: &Call) -> Response {
        let Some((device, autograd)) = &self.device else { return fault("no device is open") };
        let Some(kernels) = self.kernels.get(&call.op) else { return self.unknown_op(&call.op) };
        let survived = || panics::catch(|| self.backend.survived(device)).unwrap_or(false);
        let can_tell = *self.can_tell_survival.get_or_init(survived);
        let executor = Executor { backend: self.backend, device, autograd: autograd.as_ref() };
        match executor.run(kernels, call) {
            Response::Outcome(
                outcome @ (Outcome::Refused { .. } | Outcome::Panicked { .. }),
                _,
            ) if can_tell && !survived() => Response::Outcome(outcome, Health::MustRestart),
            response => response,
        }
    }

    /// Answers a request for a formula if it has `settings`, and else one for a plain reference.
    fn reference(&self, call: Call, settings: Option<&FormulaSettings>) -> Response {
        let mut declarations = self.suite.declarations.iter();
        let Some(declared) = declarations.find(|declared| declared.name() == call.op) else {
            return self.unknown_op(&call.op);
        };
        let outputs = match settings {
            Some(settings) => evaluate_formula(&declared.op, &self.suite.rules, &call, settings),
            None => {
                let tensors = call.inputs.into_iter().map(|input| (input.name, input.storage));
                declared.run_reference(&Operands::new(call.dtype, tensors.collect(), call.attrs))
            }
        };
        match outputs {
            Ok(outputs) => Outcome::Returned(outputs.into_iter().map(Some).collect()).into(),
            Err(EvalError::Invalid(message)) if settings.is_some() => {
                Outcome::Refused { stage: Stage::Forward, message }.into()
            }
            Err(error) => fault(error),
        }
    }

    fn unknown_op(&self, op: &str) -> Response {
        fault(UnknownName::new("op", op, self.kernels.keys()))
    }
}

fn fault(error: impl Display) -> Response {
    Response::Fault(error.to_string())
}
