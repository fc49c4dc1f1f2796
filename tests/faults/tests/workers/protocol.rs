//! The protocol: a conversation of version 1 that every release must still hold, and seeded
//! properties of its messages.

use std::borrow::Cow;
use std::io::{Read, Write};
use std::process::{Command, Stdio};

use opinfo_harness::worker::describe;
use opinfo_wire::frame::{self, Frame};
use opinfo_wire::request::Request;
use opinfo_wire::response::{Health, Response};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::{Value, json};

use crate::*;

/// Never to be recorded again.
const REQUESTS: &[u8] = include_bytes!("../../fixtures/protocol-1.requests");
const ANSWERS: &[u8] = include_bytes!("../../fixtures/protocol-1.answers");

fn frames(mut bytes: &[u8]) -> Vec<Frame<'_>> {
    let next = || frame::decode(bytes).unwrap().inspect(|frame| bytes = &bytes[frame.size()..]);
    std::iter::from_fn(next).collect()
}

#[test]
fn a_worker_answers_the_requests_of_version_1_as_it_did() {
    let mut command = Command::new(FAULTS);
    command.arg("--worker").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut worker = command.spawn().unwrap();
    worker.stdin.as_mut().unwrap().write_all(REQUESTS).unwrap();
    let mut answers = Vec::new();
    worker.stdout.as_mut().unwrap().read_to_end(&mut answers).unwrap();
    assert!(worker.wait().unwrap().success());

    // The worker's ops, and their lines, may change.
    let lasting = |frame: &Frame<'_>| {
        let header: Value = serde_json::from_slice(frame.header).unwrap();
        let keys = ["type", "outputs", "of_views", "stage", "name", "shaken", "reason"];
        (frame.number, keys.map(|key| header[key].clone()), frame.body.to_vec())
    };
    let [now, then] =
        [&answers, ANSWERS].map(|bytes| Vec::from_iter(frames(bytes).iter().map(lasting)));
    assert_eq!(now, then);
}

#[test]
fn the_answers_of_version_1_mean_what_they_did() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/protocol-1.answers");
    let launcher = launcher().variable("FAULT", "playback").variable("ANSWERS", path);
    let (suite, launcher) = describe(launcher, AMPLE).unwrap();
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
        Ok(Outcome::NoSuchView),
        Ok(Outcome::ChangedInput("b".into())),
        Ok(Outcome::Panicked { stage: Stage::Forward, message, location }),
        Err(r#"op "scale": unknown operand "a"; did you mean "b"?"#.into()),
    ];
    assert_eq!(outcomes, expected);
}

struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(4)).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(2) == 0).then(|| make(self))
    }

    fn text(&mut self) -> String {
        const PIECES: [&str; 8] = ["a", "\"", "\\", "\n", "\0opinfo\0", "é", "\u{1f980}", "}"];
        self.some(|random| PIECES[random.below(PIECES.len())]).concat()
    }

    fn sizes(&mut self) -> Vec<usize> {
        self.some(|random| random.below(4))
    }

    fn tensor(&mut self) -> Tensor {
        let (dtype, shape) = (DType::ALL[self.below(DType::ALL.len())], self.sizes());
        let mut bytes = vec![0; dtype.size() * shape.iter().product::<usize>()];
        self.0.fill_bytes(&mut bytes);
        Tensor::from_bytes(dtype, shape, &bytes).unwrap()
    }

    fn view(&mut self) -> View {
        match self.below(4) {
            0 => View::Permute { axes: self.sizes() },
            1 => View::Narrow { axis: self.below(9), start: self.below(9), len: self.below(9) },
            2 => View::Select { axis: self.below(9), index: self.below(9) },
            _ => View::Broadcast { shape: self.sizes() },
        }
    }

    fn attr(&mut self) -> Value {
        let bits = self.0.next_u64();
        match self.below(5) {
            0 => json!(bits as i64),
            1 => json!(Some(f64::from_bits(bits)).filter(|x| x.is_finite()).unwrap_or(-0.0)),
            2 => json!(self.sizes()),
            3 => json!(self.text()),
            _ => json!(bits > 1 << 63),
        }
    }

    fn request(&mut self) -> Request<'static> {
        let attrs = Value::from_iter(self.some(|random| (random.text(), random.attr())));
        let BareAttrs(attrs) = serde_json::from_value(attrs).unwrap();
        let inputs = self.some(|random| Input {
            name: random.text(),
            storage: random.tensor(),
            view: random.maybe(Self::view),
            wants_gradient: random.below(2) == 0,
        });
        let (op, dtype, upstream) = (self.text(), self.tensor().dtype(), self.maybe(Self::tensor));
        let call = Cow::Owned(Call { op, dtype, inputs, attrs, upstream });
        match self.below(6) {
            0 => Request::Open(self.text()),
            1 => Request::Reference(call),
            _ => Request::Call(call),
        }
    }

    fn response(&mut self) -> Response {
        let stages = [Stage::Upload, Stage::View, Stage::Forward, Stage::Backward, Stage::Download];
        let (stage, message) = (stages[self.below(5)], self.text());
        let tensors = self.some(|random| random.maybe(Self::tensor));
        let outcome = match self.below(8) {
            0 => return Response::Fault(message),
            1 => return Response::ViewGradients(tensors),
            2 => Outcome::Refused { stage, message },
            3 => Outcome::Panicked { stage, message, location: self.text() },
            4 => Outcome::ChangedInput(message),
            5 => Outcome::NoSuchView,
            _ => Outcome::Returned(tensors),
        };
        Response::Outcome(
            outcome,
            [Health::Healthy, Health::Panicked, Health::MustRestart][self.below(3)],
        )
    }
}

#[test]
fn messages_cross_unchanged_however_their_bytes_are_split() {
    for seed in 0..500 {
        let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
        let (sent, mut bytes) = (random.some(|r| (r.request(), r.response())), Vec::new());
        for (number, (request, response)) in (0..).zip(&sent) {
            request.encode(&mut bytes, number).unwrap();
            response.encode(&mut bytes, number).unwrap();
        }
        let (mut start, mut end, mut read) = (0, 0, Vec::new());
        while start < bytes.len() {
            match frame::decode(&bytes[start..end]).unwrap() {
                Some(frame) => {
                    start += frame.size();
                    read.push(frame);
                }
                None => end = bytes.len().min(end + 1 + random.below(60)),
            }
        }
        let pair = |[request, response]: &[Frame<'_>; 2]| {
            (Request::decode(request).unwrap(), Response::decode(response).unwrap())
        };
        assert_eq!(Vec::from_iter(read.as_chunks().0.iter().map(pair)), sent, "seed {seed}");
        assert!((0..).zip(&read).all(|(place, frame)| frame.number == place / 2), "seed {seed}");
    }
}

#[test]
fn a_damaged_frame_is_refused_or_is_a_message_that_crosses_again() {
    let (mut refused, mut taken) = (0, 0);
    for seed in 0..5000 {
        let (random, mut bytes) = (&mut Random(ChaCha8Rng::seed_from_u64(seed)), Vec::new());
        random.response().encode(&mut bytes, 1).unwrap();
        let place = random.below(bytes.len());
        bytes[place] ^= 1 << random.below(8);
        let Ok(Some(frame)) = frame::decode(&bytes) else { continue };
        let Ok(response) = Response::decode(&frame) else {
            refused += 1;
            continue;
        };
        let mut again = Vec::new();
        response.encode(&mut again, 1).unwrap();
        assert_eq!(Response::decode(&frames(&again)[0]), Ok(response), "seed {seed}");
        taken += 1;
    }
    assert!(refused > 500 && taken > 500, "{refused} refused, {taken} taken");
}

#[test]
fn a_call_past_the_limits_is_an_error_that_spares_the_calls_before_it() {
    let (pool, small) = (pool(), call("echo", []));
    let large = call("echo", [input(&"n".repeat(1 << 20), vector(&[]))]);
    assert_eq!(PooledWorker::acquire(&pool).run_some(&[&small, &large, &small]).unwrap().len(), 1);
    let error = PooledWorker::acquire(&pool).run(&large).unwrap_err().to_string();
    assert!(error.starts_with(r#"op "echo" was given a frame header of "#), "{error}");
    assert!(error.ends_with("above the limit of 1 MiB"), "{error}");
    assert_eq!(PooledWorker::acquire(&pool).run(&small).unwrap().outcome, returned([]));
}
