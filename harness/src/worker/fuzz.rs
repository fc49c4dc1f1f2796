//! The fuzz targets for the protocol's decoders. Each panics if it finds a bug.

use std::sync::Arc;

use opinfo_core::probe::{CallRunner, OpProber, Reply, RunnerError};
use opinfo_core::samples::SampleOptions;
use opinfo_core::{Call, DType, DeviceSettings, EvalError, Family, Pass, Signature};
use opinfo_wire::frame::{self, Frame};
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;
use opinfo_wire::writer::Writer;

use super::description::Description;
use crate::claims::read::read_claims;
use crate::suite::Catalog;

/// Checks that any message that can be decoded can be encoded and decoded again.
///
/// The bytes are tried as a stream of frames, and as a header and a body with a newline between
/// them.
pub fn protocol(bytes: &[u8]) {
    if let Ok(Some(frame)) = frame::decode(&bytes[frame::leading_text_len(bytes)..]) {
        check_round_trip(&frame);
    }
    let header_len = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(bytes.len());
    check_round_trip(&Frame {
        number: 1,
        header: &bytes[..header_len],
        body: bytes.get(header_len + 1..).unwrap_or_default(),
    });
}

fn check_round_trip(frame: &Frame<'_>) {
    if let Ok(request) = Request::decode(frame) {
        let mut writer = Writer::default();
        request.encode(&mut writer, 1).unwrap();
        Request::decode(&frame::decode(&writer.to_bytes()).unwrap().unwrap()).unwrap();
    }
    if let Ok(response) = Response::decode(frame) {
        let mut writer = Writer::default();
        response.encode(&mut writer, 1).unwrap();
        Response::decode(&frame::decode(&writer.to_bytes()).unwrap().unwrap()).unwrap();
    }
}

/// Checks that any description is either rejected with an error, or gives samples without a panic.
pub fn description(bytes: &[u8]) {
    let Ok(description) = serde_json::from_slice::<Description>(bytes) else { return };
    let Ok(suite) =
        description.into_suite(Arc::new(|_| Err(EvalError::Panicked(NO_WORKER.into()))))
    else {
        return;
    };
    let Ok(catalog) = Catalog::from_suite(&suite) else { return };
    if read_claims("", "".as_ref(), &catalog).is_err() {
        return;
    }
    let device = DeviceSettings { largest_sample: 64, ..suite.devices[0].clone() };
    let family = Family::ALL[bytes.len() % Family::ALL.len()];
    let options = SampleOptions { families: vec![family], ..SampleOptions::default() };
    if let Ok(prober) = OpProber::new(&suite.declarations[0], &device, &suite.rules, &options) {
        let _ = prober.probe(Pass::Forward, &Signature::plain(DType::F32), &mut NoWorker);
    }
}

const NO_WORKER: &str = "there is no worker";

struct NoWorker;

impl CallRunner for NoWorker {
    fn run(&mut self, _: &Call) -> Result<Reply, RunnerError> {
        Err(NO_WORKER.into())
    }
}
