//! What the frames of the protocol say.
//!
//! The worker greets, the parent asks it to open a device, and then each call gets one answer.

use std::borrow::Cow;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{Attrs, Call, DType, Input, Tensor, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::frame::{self, Frame, FrameError};

/// The exit status of a worker whose kernel closed the protocol's pipes.
pub const LOST_PIPES: i32 = 113;

/// From the parent.
#[derive(Debug, PartialEq)]
pub enum Request<'a> {
    Open(String),
    Call(Cow<'a, Call>),
    Stop,
}

/// From the worker.
#[derive(Debug, PartialEq)]
pub enum Answer {
    Hello,
    Opened,
    Absent(String),
    Outcome(Outcome),
    /// An error of the run.
    Fault(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RequestHeader<'a> {
    Open {
        device: String,
    },
    Call {
        op: Cow<'a, str>,
        dtype: DType,
        inputs: Vec<InputHeader<'a>>,
        attrs: Cow<'a, Attrs>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        upstream: Option<Layout<'a>>,
    },
    Stop,
}

#[derive(Serialize, Deserialize)]
struct InputHeader<'a> {
    name: Cow<'a, str>,
    tensor: Layout<'a>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    view: Option<View>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    gradient: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum AnswerHeader<'a> {
    Hello,
    Opened,
    Absent(String),
    Returned(Vec<Option<Layout<'a>>>),
    Refused { stage: Stage, message: String },
    Panicked { stage: Stage, message: String, location: String },
    ChangedInput(String),
    NoSuchView,
    Fault(String),
}

/// The dtype and shape of the next tensor in the body.
#[derive(Serialize, Deserialize)]
struct Layout<'a>(DType, Cow<'a, [usize]>);

impl<'a> Layout<'a> {
    fn put(tensor: &'a Tensor, body: &mut Vec<&'a [u8]>) -> Self {
        body.push(tensor.bytes());
        Self(tensor.dtype(), Cow::Borrowed(tensor.shape()))
    }

    fn take(self, body: &mut &[u8]) -> Result<Tensor, FrameError> {
        let Self(dtype, shape) = self;
        let len = shape.iter().try_fold(dtype.size(), |len, &axis| len.checked_mul(axis));
        let bytes = len.and_then(|len| body.split_off(..len));
        let bytes = bytes.ok_or_else(|| senseless("its body is too short for its tensors"))?;
        Tensor::from_bytes(dtype, shape, bytes).map_err(senseless)
    }
}

impl Request<'_> {
    pub fn encode(&self, out: &mut Vec<u8>, number: u32) -> Result<(), FrameError> {
        let mut body = Vec::new();
        let header = match self {
            Self::Open(device) => RequestHeader::Open { device: device.clone() },
            Self::Call(call) => RequestHeader::Call {
                op: Cow::Borrowed(&call.op),
                dtype: call.dtype,
                inputs: call
                    .inputs
                    .iter()
                    .map(|input| InputHeader::put(input, &mut body))
                    .collect(),
                attrs: Cow::Borrowed(&call.attrs),
                upstream: call.upstream.as_ref().map(|tensor| Layout::put(tensor, &mut body)),
            },
            Self::Stop => RequestHeader::Stop,
        };
        frame::encode(out, number, &header, &body)
    }

    pub fn decode(frame: &Frame<'_>) -> Result<Self, FrameError> {
        read(frame, |header, body| {
            Ok(match header {
                RequestHeader::Open { device } => Self::Open(device),
                RequestHeader::Call { op, dtype, inputs, attrs, upstream } => {
                    let inputs = inputs.into_iter().map(|input| input.take(body));
                    Self::Call(Cow::Owned(Call {
                        op: op.into_owned(),
                        dtype,
                        inputs: inputs.collect::<Result<_, _>>()?,
                        attrs: attrs.into_owned(),
                        upstream: upstream.map(|layout| layout.take(body)).transpose()?,
                    }))
                }
                RequestHeader::Stop => Self::Stop,
            })
        })
    }
}

impl<'a> InputHeader<'a> {
    fn put(input: &'a Input, body: &mut Vec<&'a [u8]>) -> Self {
        Self {
            name: Cow::Borrowed(&input.name),
            tensor: Layout::put(&input.storage, body),
            view: input.view.clone(),
            gradient: input.wants_gradient,
        }
    }

    fn take(self, body: &mut &[u8]) -> Result<Input, FrameError> {
        Ok(Input {
            name: self.name.into_owned(),
            storage: self.tensor.take(body)?,
            view: self.view,
            wants_gradient: self.gradient,
        })
    }
}

impl Answer {
    pub fn encode(&self, out: &mut Vec<u8>, number: u32) -> Result<(), FrameError> {
        let mut body = Vec::new();
        let header = match self {
            Self::Hello => AnswerHeader::Hello,
            Self::Opened => AnswerHeader::Opened,
            Self::Absent(reason) => AnswerHeader::Absent(clipped(reason)),
            Self::Fault(message) => AnswerHeader::Fault(clipped(message)),
            Self::Outcome(Outcome::Returned(tensors)) => {
                let tensors = tensors.iter().map(Option::as_ref);
                AnswerHeader::Returned(tensors.map(|t| Some(Layout::put(t?, &mut body))).collect())
            }
            Self::Outcome(Outcome::Refused { stage, message }) => {
                AnswerHeader::Refused { stage: *stage, message: clipped(message) }
            }
            Self::Outcome(Outcome::Panicked { stage, message, location }) => {
                let (message, location) = (clipped(message), location.clone());
                AnswerHeader::Panicked { stage: *stage, message, location }
            }
            Self::Outcome(Outcome::ChangedInput(name)) => AnswerHeader::ChangedInput(name.clone()),
            Self::Outcome(Outcome::NoSuchView) => AnswerHeader::NoSuchView,
            Self::Outcome(Outcome::Crashed(_) | Outcome::Hung(_)) => {
                return Err(senseless("only the parent sees a crash or a hang"));
            }
        };
        frame::encode(out, number, &header, &body)
    }

    pub fn decode(frame: &Frame<'_>) -> Result<Self, FrameError> {
        read(frame, |header, body| {
            Ok(match header {
                AnswerHeader::Hello => Self::Hello,
                AnswerHeader::Opened => Self::Opened,
                AnswerHeader::Absent(reason) => Self::Absent(reason),
                AnswerHeader::Fault(message) => Self::Fault(message),
                AnswerHeader::Returned(layouts) => {
                    let tensors = layouts.into_iter().map(|l| l.map(|l| l.take(body)).transpose());
                    Self::Outcome(Outcome::Returned(tensors.collect::<Result<_, _>>()?))
                }
                AnswerHeader::Refused { stage, message } => {
                    Self::Outcome(Outcome::Refused { stage, message })
                }
                AnswerHeader::Panicked { stage, message, location } => {
                    Self::Outcome(Outcome::Panicked { stage, message, location })
                }
                AnswerHeader::ChangedInput(name) => Self::Outcome(Outcome::ChangedInput(name)),
                AnswerHeader::NoSuchView => Self::Outcome(Outcome::NoSuchView),
            })
        })
    }
}

/// Parses the header and lets `build` take tensors from the body, which must use it up.
fn read<Header: DeserializeOwned, Message>(
    frame: &Frame<'_>,
    build: impl FnOnce(Header, &mut &[u8]) -> Result<Message, FrameError>,
) -> Result<Message, FrameError> {
    let text = str::from_utf8(frame.header).map_err(senseless)?;
    let mut body = frame.body;
    let message = build(serde_json::from_str(text).map_err(senseless)?, &mut body)?;
    if !body.is_empty() {
        return Err(senseless("its body is too long for its tensors"));
    }
    Ok(message)
}

fn senseless(why: impl ToString) -> FrameError {
    FrameError::Senseless(why.to_string())
}

/// An error that quotes a whole tensor must still fit a header.
fn clipped(message: &str) -> String {
    const LONGEST: usize = 16 << 10;
    if message.len() <= LONGEST {
        return message.to_owned();
    }
    format!("{} [...]", &message[..message.floor_char_boundary(LONGEST)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(header: &str, body: &[u8]) -> Result<Answer, FrameError> {
        Answer::decode(&Frame { number: 0, header: header.as_bytes(), body })
    }

    #[test]
    fn a_call_crosses_bit_for_bit() {
        let nan = Tensor::new([1, 2], &[f32::from_bits(0xffa0_0001), -0.0]).unwrap();
        let empty = Tensor::new::<u8>([0, 3], &[]).unwrap();
        let input = |name: &str, storage, view, wants_gradient| Input {
            name: name.into(),
            storage,
            view,
            wants_gradient,
        };
        let request = Request::Call(Cow::Owned(Call {
            op: "op.\"quoted\"".into(),
            dtype: DType::F32,
            inputs: vec![
                input("a", nan, Some(View::Permute { axes: vec![1, 0] }), true),
                input("b", empty, None, false),
            ],
            attrs: serde_json::from_str(r#"[["eps",{"float":1.0000000000000002e-5}]]"#).unwrap(),
            upstream: Some(Tensor::new([], &[7i64]).unwrap()),
        }));
        let mut bytes = Vec::new();
        request.encode(&mut bytes, 1).unwrap();
        assert_eq!(Request::decode(&frame::decode(&bytes).unwrap().unwrap()), Ok(request));
    }

    #[test]
    fn senseless_answers_are_refused() {
        assert!(answer(r#"{"returned":[["u8",[2]],null]}"#, b"ab").is_ok());
        for (header, body) in [
            ("", &b""[..]),
            ("{", b""),
            (r#""goodbye""#, b""),
            (r#""hello""#, b"a"),
            (r#"{"returned":[["u8",[2]]]}"#, b"a"),
            (r#"{"returned":[["u8",[2]]]}"#, b"abc"),
            (r#"{"returned":[["u7",[2]]]}"#, b"ab"),
            (r#"{"returned":[["u8",[-2]]]}"#, b"ab"),
            (r#"{"returned":[["u8",[4294967296,4294967296]]]}"#, b""),
            (r#"{"refused":{"stage":"lunch","message":""}}"#, b""),
            (&"[".repeat(100_000), b""),
        ] {
            assert!(matches!(answer(header, body), Err(FrameError::Senseless(_))), "{header}");
        }
    }
}
