//! Properties of the protocol's messages, tested on random ones from fixed seeds.

use std::borrow::Cow;

use opinfo_wire::frame::{self, Frame};
use opinfo_wire::request::Request;
use opinfo_wire::response::{Health, Response};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};
use serde_json::{Value, json};

use crate::support::*;

/// Makes random messages and their parts.
struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn up_to_three<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(4)).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(2) == 0).then(|| make(self))
    }

    fn text(&mut self) -> String {
        const PIECES: [&str; 8] = ["a", "\"", "\\", "\n", "\0opinfo\0", "é", "\u{1f980}", "}"];
        self.up_to_three(|random| PIECES[random.below(PIECES.len())]).concat()
    }

    fn sizes(&mut self) -> Vec<usize> {
        self.up_to_three(|random| random.below(4))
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
        let attrs = Value::from_iter(self.up_to_three(|random| (random.text(), random.attr())));
        let BareAttrs(attrs) = serde_json::from_value(attrs).unwrap();
        let inputs = self.up_to_three(|random| Input {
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
        let tensors = self.up_to_three(|random| random.maybe(Self::tensor));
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
fn messages_are_read_back_however_their_bytes_are_split() {
    for seed in 0..500 {
        let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
        let (sent, mut bytes) = (random.up_to_three(|r| (r.request(), r.response())), Vec::new());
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
        assert!((0..).zip(&read).all(|(index, frame)| frame.number == index / 2), "seed {seed}");
    }
}

#[test]
fn a_frame_with_a_flipped_bit_is_rejected_or_survives_a_round_trip() {
    let (mut rejected, mut accepted) = (0, 0);
    for seed in 0..5000 {
        let (random, mut bytes) = (&mut Random(ChaCha8Rng::seed_from_u64(seed)), Vec::new());
        random.response().encode(&mut bytes, 1).unwrap();
        let index = random.below(bytes.len());
        bytes[index] ^= 1 << random.below(8);
        let Ok(Some(frame)) = frame::decode(&bytes) else { continue };
        let Ok(response) = Response::decode(&frame) else {
            rejected += 1;
            continue;
        };
        let mut again = Vec::new();
        response.encode(&mut again, 1).unwrap();
        assert_eq!(
            Response::decode(&frame::decode(&again).unwrap().unwrap()),
            Ok(response),
            "seed {seed}"
        );
        accepted += 1;
    }
    assert!(rejected > 500 && accepted > 500, "{rejected} rejected, {accepted} accepted");
}
