//! A recorded conversation in version 1 of the protocol. Every release must answer its requests as
//! they were answered then, and understand its responses.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use opinfo_harness::worker::describe;
use opinfo_wire::frame::{self, Frame};
use opinfo_wire::request::Request;
use serde_json::Value;

use crate::support::*;

// These two files stand for the workers that users have written, so never record them again.
const REQUESTS: &[u8] = include_bytes!("../../fixtures/protocol-1.requests");
const ANSWERS: &[u8] = include_bytes!("../../fixtures/protocol-1.answers");

fn frames(mut bytes: &[u8]) -> Vec<Frame<'_>> {
    let next = || frame::decode(bytes).unwrap().inspect(|frame| bytes = &bytes[frame.size()..]);
    std::iter::from_fn(next).collect()
}

#[test]
fn a_worker_answers_the_requests_of_version_1_as_it_did() {
    let mut command = Command::new(FAULTS_BINARY);
    command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut worker = command.spawn().unwrap();
    worker.stdin.as_mut().unwrap().write_all(REQUESTS).unwrap();
    let mut answers = Vec::new();
    worker.stdout.as_mut().unwrap().read_to_end(&mut answers).unwrap();
    assert!(worker.wait().unwrap().success());

    // Only these keys are compared, since the faulty library's ops and line numbers may change.
    let stable_part = |frame: &Frame<'_>| {
        let header: Value = serde_json::from_slice(frame.header).unwrap();
        let keys = ["type", "outputs", "of_views", "stage", "name", "shaken", "reason"];
        (frame.number, keys.map(|key| header[key].clone()), frame.body.to_vec())
    };
    let [now, then] =
        [&answers, ANSWERS].map(|bytes| Vec::from_iter(frames(bytes).iter().map(stable_part)));
    assert_eq!(now, then);
}

#[test]
fn the_answers_of_version_1_mean_what_they_did() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/protocol-1.answers");
    let launcher = launcher().variable("FAULT", "playback").variable("ANSWERS", path);
    let (suite, launcher) = describe(launcher, LONG_LIMIT).unwrap();
    let names = Vec::from_iter(suite.declarations.iter().map(|declared| declared.name()));
    assert_eq!(names, ["layer_norm.fused", "scaled_lookup"]);
    let (npu, norm) = (&suite.devices[0], &suite.declarations[0]);
    assert_eq!((&*npu.name, npu.exclusive, npu.sample_limit.as_secs()), ("npu", true, 30));
    assert_eq!((norm.claims.len(), norm.constraints.len(), norm.limits.len()), (3, 1, 13));

    let pool = open(&launcher, device("cpu"));
    let mut worker = PooledWorker::acquire(&pool);
    let outcome = |frame| match Request::decode(&frame).unwrap() {
        Request::Call(call) => {
            Some(worker.run(&call).map(|reply| reply.outcome).map_err(|error| error.to_string()))
        }
        _ => None,
    };
    let outcomes = Vec::from_iter(frames(REQUESTS).into_iter().filter_map(outcome));
    let (message, location) = ("in the kernel".into(), "src/cpu.rs:88".into());
    let expected = [
        Ok(returned([vector(&[6.0, 9.0])])),
        Ok(returned([Tensor::new([2], &[-1i64, 7]).unwrap(), vector(&[1.0, 2.0])])),
        Ok(returned([vector(&[3.0, 6.0])])),
        Ok(returned([vector(&[0.0, 5.0, 10.0, 0.0])])),
        Ok(refused(Stage::Upload, "no u16")),
        Ok(Outcome::NotCovered),
        Ok(Outcome::ChangedInput("b".into())),
        Ok(Outcome::Panicked { stage: Stage::Forward, message, location }),
        Err(r#"op "scale": unknown operand "a"; did you mean "b"?"#.into()),
    ];
    assert_eq!(outcomes, expected);
}
