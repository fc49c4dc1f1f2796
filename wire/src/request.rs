//! The messages from the parent to a worker.

use std::borrow::Cow;

use opinfo_core::described::{BareAttrs, Draw, FormulaSettings, Noise};
use opinfo_core::{ApartFrom, Attrs, Call, DType, Input, Repetition, Tensor, View};
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::error::{FrameError, MessageError};
use crate::frame::Frame;
use crate::header::{TensorHeader, is_false, read_message, required};
use crate::writer::Writer;

/// A message from the parent to a worker.
#[derive(Debug, PartialEq)]
pub enum Request<'a> {
    /// Asks for the backend's name, devices and ops.
    Describe,
    /// Asks the worker to open the device of this name.
    Open(String),
    /// Asks the worker to run a kernel on its open device.
    Call(Cow<'a, Call>),
    /// Asks for the right answer to a call of an op that the worker itself defines.
    Reference(Cow<'a, Call>),
    /// Asks for the answers of an op's formula to a call, with their bounds.
    Formula(Cow<'a, Call>, Box<FormulaSettings>),
    /// Asks for one round of measuring the reference of an op that the worker itself defines.
    Measure(Cow<'a, Call>, Box<Noise>),
    /// Asks for the values of an operand, given the op's name and the attributes.
    Draw(String, Box<Draw>, Attrs),
    /// Asks the worker to exit. It has no response.
    Stop,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RequestType {
    Describe,
    Open,
    Call,
    Reference,
    Formula,
    Measure,
    Draw,
    #[default]
    Stop,
}

/// The keys of all types of request. With a tagged enum, serde would read each header twice.
#[derive(Default, Serialize, Deserialize)]
struct RequestHeader<'a> {
    r#type: RequestType,
    #[serde(skip_serializing_if = "Option::is_none")]
    device: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    op: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dtype: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<Vec<InputHeader<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attrs: Option<BareAttrs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream: Option<InputHeader<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<usize>,
    #[serde(default, skip_serializing_if = "is_nothing")]
    apart_from: ApartFrom,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat: Option<Box<Repetition>>,
    #[serde(default, skip_serializing_if = "is_false")]
    asks_support: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    settings: Option<Box<FormulaSettings>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    noise: Option<Box<Noise>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wanted: Option<Box<Draw>>,
}

fn is_nothing(apart_from: &ApartFrom) -> bool {
    *apart_from == ApartFrom::Nothing
}

#[derive(Serialize, Deserialize)]
struct InputHeader<'a> {
    /// The upstream gradient has none.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    name: Cow<'a, str>,
    dtype: DType,
    shape: Cow<'a, [usize]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<ViewHeader>,
    #[serde(default, skip_serializing_if = "is_false")]
    gradient: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    written: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    overlaps: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum ViewHeader {
    Permute { axes: Vec<usize> },
    Narrow { axis: usize, start: usize, len: usize },
    Select { axis: usize, index: usize },
    Broadcast { shape: Vec<usize> },
    Spread { axis: usize, stride: usize },
    Reversed { axis: usize },
}

impl Request<'_> {
    /// Appends the request to `out` as one frame.
    pub fn encode(&self, out: &mut Writer, number: u32) -> Result<(), FrameError> {
        let mut body = Vec::new();
        let header = match self {
            Self::Describe => {
                RequestHeader { r#type: RequestType::Describe, ..RequestHeader::default() }
            }
            Self::Open(device) => RequestHeader {
                r#type: RequestType::Open,
                device: Some(device.clone()),
                ..RequestHeader::default()
            },
            Self::Call(call) => RequestHeader::of_call(RequestType::Call, call, &mut body)?,
            Self::Reference(call) => {
                RequestHeader::of_call(RequestType::Reference, call, &mut body)?
            }
            Self::Formula(call, settings) => RequestHeader {
                settings: Some(settings.clone()),
                ..RequestHeader::of_call(RequestType::Formula, call, &mut body)?
            },
            Self::Measure(call, noise) => RequestHeader {
                noise: Some(noise.clone()),
                ..RequestHeader::of_call(RequestType::Measure, call, &mut body)?
            },
            Self::Draw(op, wanted, attrs) => RequestHeader {
                r#type: RequestType::Draw,
                op: Some(op.into()),
                attrs: Some(BareAttrs(attrs.clone())),
                wanted: Some(wanted.clone()),
                ..RequestHeader::default()
            },
            Self::Stop => RequestHeader { r#type: RequestType::Stop, ..RequestHeader::default() },
        };
        out.push(number, &header, &body)
    }

    /// Reads the request that a frame holds.
    pub fn decode(frame: &Frame<'_>) -> Result<Self, FrameError> {
        Ok(Self::from_parts(frame.header, &mut Body::Bytes(frame.body))?)
    }

    pub(crate) fn from_parts(header: &[u8], body: &mut Body<'_>) -> Result<Self, MessageError> {
        read_message(header, body, |mut header: RequestHeader<'_>, body| {
            Ok(match header.r#type {
                RequestType::Describe => Self::Describe,
                RequestType::Open => Self::Open(required(header.device, "device")?),
                RequestType::Call => Self::Call(Cow::Owned(header.into_call(body)?)),
                RequestType::Reference => Self::Reference(Cow::Owned(header.into_call(body)?)),
                RequestType::Formula => {
                    let settings = required(header.settings.take(), "settings")?;
                    Self::Formula(Cow::Owned(header.into_call(body)?), settings)
                }
                RequestType::Measure => {
                    let noise = required(header.noise.take(), "noise")?;
                    Self::Measure(Cow::Owned(header.into_call(body)?), noise)
                }
                RequestType::Draw => Self::Draw(
                    required(header.op, "op")?.into_owned(),
                    required(header.wanted, "wanted")?,
                    required(header.attrs, "attrs")?.0,
                ),
                RequestType::Stop => Self::Stop,
            })
        })
    }
}

impl<'a> RequestHeader<'a> {
    fn of_call(
        r#type: RequestType,
        call: &'a Call,
        body: &mut Vec<&'a Tensor>,
    ) -> Result<Self, MessageError> {
        let inputs = call.inputs.iter().map(|input| InputHeader::put(input, body));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let upstream = match (&call.strided_upstream, &call.upstream) {
            (Some(strided), _) => {
                Some(InputHeader { name: "".into(), ..InputHeader::put(strided, body)? })
            }
            (None, whole) => whole.as_ref().map(|tensor| InputHeader::unnamed(tensor, body)),
        };
        Ok(Self {
            r#type,
            device: None,
            settings: None,
            noise: None,
            wanted: None,
            op: Some(Cow::Borrowed(&call.op)),
            dtype: Some(call.dtype),
            inputs: Some(inputs),
            attrs: Some(BareAttrs(call.attrs.clone())),
            upstream,
            output: Some(call.differentiated).filter(|&index| index > 0),
            apart_from: call.apart_from,
            repeat: call.repetition.clone(),
            asks_support: call.asks_support,
        })
    }

    fn into_call(self, body: &mut Body<'_>) -> Result<Call, MessageError> {
        let inputs = required(self.inputs, "inputs")?.into_iter().map(|input| input.take(body));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let upstream = self.upstream.map(|header| header.take(body)).transpose()?;
        let strided = |input: Input| Box::new(Input { name: "upstream".into(), ..input });
        Ok(Call {
            op: required(self.op, "op")?.into_owned(),
            dtype: required(self.dtype, "dtype")?,
            inputs,
            attrs: required(self.attrs, "attrs")?.0,
            upstream: upstream.as_ref().map(Input::as_seen),
            differentiated: self.output.unwrap_or(0),
            strided_upstream: upstream.filter(|input| input.view.is_some()).map(strided),
            results: None,
            apart_from: self.apart_from,
            repetition: self.repeat,
            asks_support: self.asks_support,
        })
    }
}

impl<'a> InputHeader<'a> {
    fn unnamed(tensor: &'a Tensor, body: &mut Vec<&'a Tensor>) -> Self {
        let TensorHeader { dtype, shape } = TensorHeader::put(tensor, body);
        let (name, view, gradient, written, overlaps) = Default::default();
        Self { name, dtype, shape, view, gradient, written, overlaps }
    }

    fn put(input: &'a Input, body: &mut Vec<&'a Tensor>) -> Result<Self, MessageError> {
        let view = input.view.clone().map(|view| match view {
            View::Permute { axes } => Ok(ViewHeader::Permute { axes }),
            View::Narrow { axis, start, len } => Ok(ViewHeader::Narrow { axis, start, len }),
            View::Select { axis, index } => Ok(ViewHeader::Select { axis, index }),
            View::Broadcast { shape } => Ok(ViewHeader::Broadcast { shape }),
            View::Spread { axis, stride } => Ok(ViewHeader::Spread { axis, stride }),
            View::Reversed { axis } => Ok(ViewHeader::Reversed { axis }),
            other => Err(MessageError::UnsupportedView(other)),
        });
        Ok(Self {
            name: Cow::Borrowed(&input.name),
            view: view.transpose()?,
            gradient: input.wants_gradient,
            written: input.is_written,
            overlaps: input.overlaps_written,
            ..Self::unnamed(&input.storage, body)
        })
    }

    fn take(self, body: &mut Body<'_>) -> Result<Input, MessageError> {
        Ok(Input {
            name: self.name.into_owned(),
            storage: TensorHeader { dtype: self.dtype, shape: self.shape }.take(body)?,
            view: self.view.map(|view| match view {
                ViewHeader::Permute { axes } => View::Permute { axes },
                ViewHeader::Narrow { axis, start, len } => View::Narrow { axis, start, len },
                ViewHeader::Select { axis, index } => View::Select { axis, index },
                ViewHeader::Broadcast { shape } => View::Broadcast { shape },
                ViewHeader::Spread { axis, stride } => View::Spread { axis, stride },
                ViewHeader::Reversed { axis } => View::Reversed { axis },
            }),
            wants_gradient: self.gradient,
            is_written: self.written,
            overlaps_written: self.overlaps,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame;

    #[test]
    fn a_call_is_read_back_bit_for_bit() {
        let nan = Tensor::new([1, 2], &[f32::from_bits(0xffa0_0001), -0.0]).unwrap();
        let empty = Tensor::new::<u8>([0, 3], &[]).unwrap();
        let input = |name: &str, storage, view, wants_gradient| Input {
            name: name.into(),
            storage,
            view,
            wants_gradient,
            is_written: !wants_gradient,
            overlaps_written: wants_gradient,
        };
        let attrs = r#"{"eps": 1.0000000000000002e-5, "whole": 1e18, "by": -2, "to": "bf16",
            "mode": "half", "axes": [], "back": [0, -1], "keepdim": true}"#;
        let request = Request::Call(Cow::Owned(Call {
            op: "op.\"quoted\"".into(),
            dtype: DType::F32,
            inputs: vec![
                input("a", nan, Some(View::Permute { axes: vec![1, 0] }), true),
                input("b", empty, None, false),
            ],
            attrs: serde_json::from_str::<BareAttrs>(attrs).unwrap().0,
            upstream: Some(Tensor::new([], &[7i64]).unwrap()),
            differentiated: 1,
            results: None,
            strided_upstream: Some(Box::new(Input {
                view: Some(View::Select { axis: 0, index: 1 }),
                ..Input::new("upstream", Tensor::new([2], &[6i64, 7]).unwrap())
            })),
            apart_from: ApartFrom::NextCall,
            asks_support: true,
            repetition: Some(Box::new(Repetition {
                inputs: vec!["a".into()],
                times: 9,
                rows: vec![0, 17],
            })),
        }));
        let mut writer = Writer::default();
        request.encode(&mut writer, 1).unwrap();
        let bytes = writer.to_bytes();
        assert_eq!(Request::decode(&frame::decode(&bytes).unwrap().unwrap()), Ok(request));
    }
}
