//! Drives a `Pool`, and whole gates, over the real `faults` binary.

#[cfg(unix)]
mod ahead;
mod backward;
mod calls;
#[cfg(unix)]
mod deaths;
#[cfg(target_os = "linux")]
mod gate;
#[cfg(target_os = "linux")]
mod processes;
mod protocol;
mod startup;
#[cfg(unix)]
mod streams;

use std::time::Duration;

use opinfo::{DType, Device, Tensor, View};
use opinfo_core::described::BareAttrs;
use opinfo_core::probe::{CallRunner, Outcome, Reply, Stage};
use opinfo_core::{Call, Input};
use opinfo_harness::worker::{Launcher, Opened, Pool, PooledWorker};

const FAULTS: &str = env!("CARGO_BIN_EXE_faults");
/// For whatever should not run out, even on a loaded machine.
const AMPLE: Duration = Duration::from_secs(120);
/// For tests of a hang.
const SHORT: Duration = Duration::from_secs(1);

fn launcher() -> Launcher {
    Launcher::command(FAULTS, [""; 0])
}

fn device(name: &str) -> Device {
    Device::new(name).workers(1).start_limit(AMPLE).sample_limit(AMPLE)
}

fn open(launcher: &Launcher, device: Device) -> Pool {
    match Pool::open(launcher, &device.into()).unwrap() {
        Opened::Ready(pool) => pool,
        Opened::Absent(reason) => panic!("absent: {reason}"),
    }
}

fn pool() -> Pool {
    open(&launcher(), device("cpu"))
}

fn vector(values: &[f32]) -> Tensor {
    Tensor::new([values.len()], values).unwrap()
}

fn input(name: &str, storage: Tensor) -> Input {
    Input { name: name.into(), storage, view: None, wants_gradient: false }
}

fn narrowed(input: Input, start: usize, len: usize) -> Input {
    Input { view: Some(View::Narrow { axis: 0, start, len }), ..input }
}

/// A forward call, with the attribute `factor` = 3.
fn call(op: &str, inputs: impl Into<Vec<Input>>) -> Call {
    let BareAttrs(attrs) = serde_json::from_str(r#"{"factor": 3.0}"#).unwrap();
    Call { op: op.into(), dtype: DType::F32, inputs: inputs.into(), attrs, upstream: None }
}

fn reply(pool: &Pool, op: &str) -> Reply {
    PooledWorker::acquire(pool).run(&call(op, [])).unwrap()
}

fn outcome(call: &Call) -> Outcome {
    PooledWorker::acquire(&pool()).run(call).unwrap().outcome
}

fn returned<const N: usize>(tensors: [Tensor; N]) -> Outcome {
    Outcome::Returned(tensors.map(Some).into())
}

fn refused(stage: Stage, message: &str) -> Outcome {
    Outcome::Refused { stage, message: message.into() }
}

/// The one number that most of the fixture's ops return.
#[track_caller]
fn number(outcome: &Outcome) -> u32 {
    let Outcome::Returned(tensors) = outcome else { panic!("{outcome:?}") };
    tensors[0].as_ref().unwrap().as_slice().unwrap()[0]
}

/// The id of the worker that takes the next call. Nothing printed earlier may leak into that call.
#[track_caller]
fn pid(pool: &Pool) -> u32 {
    let reply = reply(pool, "pid");
    assert_eq!(reply.printed, "");
    number(&reply.outcome)
}
