//! What the fuzzer does with the protocol's decoders.

use std::time::Duration;

use opinfo_core::probe::{Prober, Reply, Runner, Search};
use opinfo_core::{Call, DType, DeviceSettings, Family, Pass, Signature};
use opinfo_wire::answer::Answer;
use opinfo_wire::frame::{self, Frame};
use opinfo_wire::request::Request;

use super::Launch;
use super::description::Description;
use crate::claims::file::Claims;
use crate::suite::catalog::Catalog;

/// The bytes are taken for a stream, and for a header and a body with a line end between them. A
/// message that is read can be sent on.
pub fn protocol(bytes: &[u8]) {
    if let Ok(Some(frame)) = frame::decode(&bytes[frame::noise_len(bytes)..]) {
        message(&frame);
    }
    let end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len());
    message(&Frame {
        number: 1,
        header: &bytes[..end],
        body: bytes.get(end + 1..).unwrap_or_default(),
    });
}

fn message(frame: &Frame<'_>) {
    let mut sent = Vec::new();
    if let Ok(request) = Request::decode(frame) {
        request.encode(&mut sent, 1).unwrap();
        Request::decode(&frame::decode(&sent).unwrap().unwrap()).unwrap();
    }
    if let Ok(answer) = Answer::decode(frame) {
        answer.encode(&mut sent, 1).unwrap();
        Answer::decode(&frame::decode(&sent).unwrap().unwrap()).unwrap();
    }
}

/// A worker's description is refused, or samples can be made of it.
pub fn description(bytes: &[u8]) {
    let Ok(description) = serde_json::from_slice::<Description>(bytes) else { return };
    let no_program = Launch::command("", [""; 0]);
    let Ok(suite) = description.into_suite(&no_program, Duration::ZERO) else { return };
    if Catalog::new(&suite).and_then(|catalog| Claims::read("", "".as_ref(), &catalog)).is_ok() {
        let device = DeviceSettings { largest_sample: 64, ..suite.devices[0].clone() };
        let family = Family::ALL[bytes.len() % Family::ALL.len()];
        let search = Search { families: vec![family], ..Search::default() };
        let prober = Prober::new(&suite.declarations[0], &device, suite.conventions, &search);
        let signature = Signature::plain(DType::F32);
        let _ = prober.and_then(|prober| prober.probe(Pass::Forward, &signature, &mut NoWorker));
    }
}

struct NoWorker;

impl Runner for NoWorker {
    fn run(&mut self, _: &Call) -> Result<Reply, String> {
        Err("there is no worker".into())
    }
}
