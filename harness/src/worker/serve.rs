//! The life of a worker process.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{self, ExitCode};

use opinfo_core::{Backend, Kernels, OpInfo, UnknownName};

use super::execute::Executor;
use super::message::{Answer, LOST_PIPES, Request};
use super::panics::{self, Unwound};
use super::{frame, os};

/// Serves the parent until it says stop. `infos` is called once the protocol is out of its reach.
pub fn serve<B: Backend>(
    backend: &B,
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
    let Request::Open(device) = parent.request() else { return ExitCode::SUCCESS };
    match open(backend, &device, infos) {
        Ok((device, kernels)) => {
            let executor = Executor { backend, device: &device, autograd: backend.autograd() };
            parent.answer(&Answer::Opened);
            while let Request::Call(call) = parent.request() {
                parent.answer(&match kernels.get(&call.op) {
                    Some(kernels) => executor.run(kernels, &call),
                    None => {
                        Answer::Fault(UnknownName::new("op", &call.op, kernels.keys()).to_string())
                    }
                });
            }
        }
        Err(answer) => {
            parent.answer(&answer);
            parent.request();
        }
    }
    ExitCode::SUCCESS
}

type KernelsByOp<B> = HashMap<String, Kernels<B>>;

fn open<B: Backend>(
    backend: &B,
    device: &str,
    infos: impl FnOnce() -> Result<Vec<OpInfo<B>>, String>,
) -> Result<(B::Device, KernelsByOp<B>), Answer> {
    let parts = infos().map_err(Answer::Fault)?.into_iter().map(OpInfo::into_parts);
    let kernels = parts.map(|(declaration, kernels)| (declaration.name(), kernels)).collect();
    panics::record();
    let opened = panics::catch(|| backend.open(device).map_err(|error| error.to_string()));
    // A library may install a hook of its own as it starts.
    panics::record();
    match opened {
        Ok(Ok(device)) => Ok((device, kernels)),
        Ok(Err(reason)) => Err(Answer::Absent(reason)),
        Err(Unwound::Panic(panic)) => Err(Answer::Absent(panic.message)),
        Err(Unwound::Misuse(message)) => Err(Answer::Fault(message)),
    }
}

/// The worker's end of the protocol. Where that fails, the process ends.
struct Parent {
    requests: File,
    answers: File,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    number: u32,
    worker: u32,
}

impl Parent {
    fn connect() -> io::Result<Self> {
        let (requests, answers) = os::take_standard_streams()?;
        os::guard(&requests, last_words)?;
        let (incoming, outgoing) = (vec![0; os::CHUNK], Vec::new());
        Ok(Self { requests, answers, incoming, outgoing, number: 0, worker: process::id() })
    }

    fn request(&mut self) -> Request<'static> {
        let mut filled = 0;
        loop {
            if filled == self.incoming.len() {
                self.incoming.append(&mut vec![0; filled]);
            }
            match self.requests.read(&mut self.incoming[filled..]) {
                Ok(0) => os::end_with_children(),
                Ok(len) => filled += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(_) => process::exit(LOST_PIPES),
            }
            let Some(frame) = frame::decode(&self.incoming[..filled]).transpose() else { continue };
            match frame.and_then(|frame| Ok((frame.number, Request::decode(&frame)?))) {
                Ok((number, request)) => {
                    self.number = number;
                    return request;
                }
                Err(error) => {
                    eprintln!("error: the worker was sent {error}");
                    process::exit(2)
                }
            }
        }
    }

    fn answer(&mut self, answer: &Answer) {
        // A kernel that forks may return twice.
        if process::id() != self.worker {
            os::end_fork();
        }
        if let Err(error) = answer.encode(&mut self.outgoing, self.number) {
            return self.answer(&Answer::Fault(format!("it returned {error}")));
        }
        // Output that is still buffered would be taken for that of the next call.
        let _ = io::stdout().flush();
        if self.answers.write_all(&self.outgoing).is_err() {
            process::exit(LOST_PIPES);
        }
    }
}

/// What a dying worker still has to say: an unfinished line, and a panic that could not unwind.
fn last_words() {
    let _ = io::stdout().flush();
    if let Some(panic) = panics::uncaught() {
        let _ = writeln!(io::stderr(), "\npanicked at {}: {}", panic.location, panic.message);
    }
}
