//! Properties of the protocol's messages, tested on random ones from fixed seeds.

use std::borrow::Cow;
use std::io::Read;

use opinfo_wire::error::FrameError;
use opinfo_wire::frame;
use opinfo_wire::reader::Reader;
use opinfo_wire::request::Request;
use opinfo_wire::response::{Health, Response};
use opinfo_wire::writer::Writer;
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

    /// How many bytes a stream takes or gives at once.
    fn piece_len(&mut self) -> usize {
        let bound = [60, 60, 100_000][self.below(3)];
        1 + self.below(bound)
    }

    fn sizes(&mut self) -> Vec<usize> {
        self.up_to_three(|random| random.below(4))
    }

    fn tensor(&mut self) -> Tensor {
        let (dtype, mut shape) = (DType::ALL[self.below(DType::ALL.len())], self.sizes());
        if self.below(8) == 0 {
            shape.push(self.below(20_000));
        }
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
            overlaps_written: false,
            name: random.text(),
            storage: random.tensor(),
            view: random.maybe(Self::view),
            wants_gradient: random.below(2) == 0,
            is_written: random.below(2) == 0,
        });
        let (op, dtype, upstream) = (self.text(), self.tensor().dtype(), self.maybe(Self::tensor));
        let call = Cow::Owned(Call { upstream, ..Call::new(&op, dtype, inputs, attrs) });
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
            5 => Outcome::NotCovered,
            _ => Outcome::Returned(tensors),
        };
        Response::Outcome(
            outcome,
            [Health::Healthy, Health::Panicked, Health::MustRestart][self.below(3)],
        )
    }
}

/// Reads until `take` gives a message.
fn next<T>(
    reader: &mut Reader,
    take: fn(&mut Reader) -> Result<Option<T>, FrameError>,
    mut read_more: impl FnMut(&mut Reader),
) -> T {
    loop {
        match take(reader).unwrap() {
            Some(message) => return message,
            None => read_more(reader),
        }
    }
}

fn encoded(response: &Response) -> Vec<u8> {
    let mut writer = Writer::default();
    response.encode(&mut writer, 1).unwrap();
    writer.to_bytes()
}

#[test]
fn messages_are_read_back_however_their_bytes_are_split() {
    for seed in 0..500 {
        let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
        let sent = random.up_to_three(|random| (random.request(), random.response()));
        let (mut writer, mut reader) = (Writer::default(), Reader::default());
        for (number, (request, response)) in (0..).zip(&sent) {
            request.encode(&mut writer, number).unwrap();
            response.encode(&mut writer, number).unwrap();
        }
        let mut bytes = Vec::new();
        while !writer.is_empty() {
            let mut piece = vec![0; random.piece_len()];
            let mut room = &mut piece[..];
            writer.write_some(&mut room).unwrap();
            let unused = room.len();
            bytes.extend_from_slice(&piece[..piece.len() - unused]);
        }
        let mut stream = &bytes[..];
        let mut read_more = |reader: &mut Reader| {
            let mut piece = (&mut stream).take(random.piece_len() as u64);
            assert!(reader.read_some(&mut piece).unwrap() > 0, "seed {seed}");
        };
        for (number, (request, response)) in (0..).zip(sent) {
            let read = next(&mut reader, Reader::take_request, &mut read_more);
            assert!(read == (number, request), "seed {seed}");
            let read = next(&mut reader, Reader::take_response, &mut read_more);
            assert!(read == (number, response), "seed {seed}");
        }
        assert!(reader.is_empty() && stream.is_empty(), "seed {seed}");
    }
}

#[test]
fn a_frame_with_a_flipped_bit_is_rejected_or_survives_a_round_trip() {
    let (mut rejected, mut accepted) = (0, 0);
    for seed in 0..5000 {
        let random = &mut Random(ChaCha8Rng::seed_from_u64(seed));
        let mut bytes = encoded(&random.response());
        let index = random.below(bytes.len());
        bytes[index] ^= 1 << random.below(8);
        let Ok(Some(frame)) = frame::decode(&bytes) else { continue };
        let Ok(response) = Response::decode(&frame) else {
            rejected += 1;
            continue;
        };
        let again = encoded(&response);
        assert_eq!(
            Response::decode(&frame::decode(&again).unwrap().unwrap()),
            Ok(response),
            "seed {seed}"
        );
        accepted += 1;
    }
    assert!(rejected > 500 && accepted > 500, "{rejected} rejected, {accepted} accepted");
}
