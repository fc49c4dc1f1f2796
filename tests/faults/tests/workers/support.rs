//! What the tests share: pools of the `faults` binary, calls and expected outcomes.

pub use std::time::Duration;

pub use opinfo::{DType, Device, Tensor, View};
pub use opinfo_core::described::BareAttrs;
pub use opinfo_core::probe::{CallRunner, Outcome, Reply, Stage};
pub use opinfo_core::{Call, Input};
pub use opinfo_harness::worker::{Launcher, Opened, Pool, PooledWorker};

pub const FAULTS_BINARY: &str = env!("CARGO_BIN_EXE_faults");
/// A time limit that does not run out, even on a loaded machine.
pub const LONG_LIMIT: Duration = Duration::from_secs(120);
/// A time limit for tests of a hang.
pub const SHORT_LIMIT: Duration = Duration::from_secs(1);

pub fn launcher() -> Launcher {
    Launcher::command(FAULTS_BINARY, [""; 0])
}

pub fn device(name: &str) -> Device {
    Device::new(name).workers(1).start_limit(LONG_LIMIT).sample_limit(LONG_LIMIT)
}

pub fn open(launcher: &Launcher, device: Device) -> Pool {
    match Pool::open(launcher, &device.into()).unwrap() {
        Opened::Ready(pool) => pool,
        Opened::Absent(reason) => panic!("absent: {reason}"),
    }
}

pub fn pool() -> Pool {
    open(&launcher(), device("cpu"))
}

pub fn vector(values: &[f32]) -> Tensor {
    Tensor::new([values.len()], values).unwrap()
}

pub fn input(name: &str, storage: Tensor) -> Input {
    Input::new(name, storage)
}

pub fn narrowed(input: Input, start: usize, len: usize) -> Input {
    Input { view: Some(View::Narrow { axis: 0, start, len }), ..input }
}

/// A forward call, with the attribute `factor` = 3.
pub fn call(op: &str, inputs: impl Into<Vec<Input>>) -> Call {
    let BareAttrs(attrs) = serde_json::from_str(r#"{"factor": 3.0}"#).unwrap();
    Call::new(op, DType::F32, inputs.into(), attrs)
}

/// Calls an op without inputs.
pub fn reply(pool: &Pool, op: &str) -> Reply {
    PooledWorker::acquire(pool).run(&call(op, [])).unwrap()
}

/// Runs a call on a pool of its own.
pub fn outcome(call: &Call) -> Outcome {
    PooledWorker::acquire(&pool()).run(call).unwrap().outcome
}

pub fn returned<const N: usize>(tensors: [Tensor; N]) -> Outcome {
    Outcome::Returned(tensors.map(Some).into())
}

pub fn refused(stage: Stage, message: &str) -> Outcome {
    Outcome::Refused { stage, message: message.into() }
}

/// The single number that most ops of the faulty library return.
#[track_caller]
pub fn number(outcome: &Outcome) -> u32 {
    let Outcome::Returned(tensors) = outcome else { panic!("{outcome:?}") };
    tensors[0].as_ref().unwrap().as_slice().unwrap()[0]
}

/// The process id of the worker that takes the next call. Also checks that no text from an earlier
/// call is attributed to this one.
#[track_caller]
pub fn pid(pool: &Pool) -> u32 {
    let reply = reply(pool, "pid");
    assert_eq!(reply.printed, "");
    number(&reply.outcome)
}
