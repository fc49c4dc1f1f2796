//! The messages from a worker to the parent.

use std::collections::BTreeMap;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{DType, Hardware, Tensor};
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::error::{FrameError, MessageError};
use crate::frame::Frame;
use crate::header::{TensorHeader, is_false, read_message, required};
use crate::writer::Writer;

/// Stands in for the location of a panic where that is not known.
pub const UNKNOWN_LOCATION: &str = "an unknown place";

/// A message from a worker to the parent.
#[derive(Debug, PartialEq)]
pub enum Response {
    /// The greeting, which a worker sends before any request.
    Hello,
    /// The backend's name, devices and ops, as a JSON header that the harness parses.
    Description(Vec<u8>),
    /// The device is open.
    Opened(DeviceFacts),
    /// The device is not on this machine, for this reason.
    Absent(String),
    /// The result of a call, and the state in which the call left the worker.
    Outcome(Outcome, Health),
    /// The result of an op's own backward kernel. Where an operand is a view, the gradient is that
    /// of the view and not of the storage behind it.
    ViewGradients(Vec<Option<Tensor>>),
    /// A mistake in the worker or its adapter. It ends the run, and does not count against the
    /// library.
    Fault(String),
}

/// What a worker reports about a device that it has opened.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DeviceFacts {
    /// The hardware and driver behind the device.
    pub hardware: Option<Hardware>,
    /// Whether the library says that the device supports a dtype, for the dtypes on which it says
    /// anything.
    pub supports: BTreeMap<DType, bool>,
}

/// The state in which a call has left its worker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    /// The worker can go on.
    Healthy,
    /// The worker can go on, but the call may have left something behind that makes later calls
    /// fail, such as a poisoned lock. In a header this is `"shaken": true`.
    Panicked,
    /// The worker must be replaced. In a header this is `"spent": true`.
    MustRestart,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ResponseType {
    #[default]
    Hello,
    Description,
    Opened,
    Absent,
    Returned,
    Refused,
    Panicked,
    ChangedInput,
    SharedMemory,
    NoSuchView,
    Fault,
}

/// The keys of all types of response but a description. With a tagged enum, serde would read each
/// header twice.
#[derive(Default, Serialize, Deserialize)]
struct ResponseHeader<'a> {
    r#type: ResponseType,
    #[serde(skip_serializing_if = "Option::is_none")]
    hardware: Option<Hardware>,
    /// The keys are strings, because a worker may know dtypes that this release does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    supports: Option<BTreeMap<String, bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outputs: Option<Vec<Option<TensorHeader<'a>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    of_views: bool,
    #[serde(rename = "shaken", default, skip_serializing_if = "is_false")]
    has_panicked: bool,
    #[serde(rename = "spent", default, skip_serializing_if = "is_false")]
    must_restart: bool,
}

#[derive(Serialize)]
struct DescriptionHeader<'a, Description> {
    r#type: ResponseType,
    #[serde(flatten)]
    description: &'a Description,
}

impl From<Outcome> for Response {
    fn from(outcome: Outcome) -> Self {
        Self::Outcome(outcome, Health::Healthy)
    }
}

impl Response {
    /// Makes the response to a `describe` request.
    pub fn describing(description: &impl Serialize) -> Self {
        serde_json::to_vec(&DescriptionHeader { r#type: ResponseType::Description, description })
            .map_or_else(|error| Self::Fault(error.to_string()), Self::Description)
    }

    /// Appends the response to `out` as one frame. `number` is that of the request.
    pub fn encode(&self, out: &mut Writer, number: u32) -> Result<(), FrameError> {
        let mut body = Vec::new();
        let header = match self {
            Self::Hello => ResponseHeader::of(ResponseType::Hello),
            Self::Description(header) => {
                let copy = |out: &mut Vec<u8>| {
                    out.extend_from_slice(header);
                    Ok(())
                };
                return out.push_with(number, copy, &[]);
            }
            Self::Opened(DeviceFacts { hardware, supports }) => ResponseHeader {
                hardware: hardware.clone(),
                supports: Some(
                    supports.iter().map(|(dtype, &yes)| (dtype.to_string(), yes)).collect(),
                ),
                ..ResponseHeader::of(ResponseType::Opened)
            },
            Self::Absent(reason) => ResponseHeader {
                reason: Some(truncate(reason)),
                ..ResponseHeader::of(ResponseType::Absent)
            },
            Self::Fault(message) => ResponseHeader {
                message: Some(truncate(message)),
                ..ResponseHeader::of(ResponseType::Fault)
            },
            Self::ViewGradients(tensors) => {
                ResponseHeader { of_views: true, ..ResponseHeader::returned(tensors, &mut body) }
            }
            Self::Outcome(outcome, health) => ResponseHeader {
                has_panicked: *health == Health::Panicked,
                must_restart: *health == Health::MustRestart,
                ..ResponseHeader::of_outcome(outcome, &mut body)?
            },
        };
        out.push(number, &header, &body)
    }

    /// Reads the response that a frame holds.
    pub fn decode(frame: &Frame<'_>) -> Result<Self, FrameError> {
        Ok(Self::from_parts(frame.header, &mut Body::Bytes(frame.body))?)
    }

    pub(crate) fn from_parts(json: &[u8], body: &mut Body<'_>) -> Result<Self, MessageError> {
        read_message(json, body, |header, body| Self::from_header(header, json, body))
    }

    fn from_header(
        header: ResponseHeader<'_>,
        json: &[u8],
        body: &mut Body<'_>,
    ) -> Result<Self, MessageError> {
        let stage = header.stage.unwrap_or(Stage::Forward);
        let message = || required(header.message.as_deref().map(truncate), "message");
        let outcome = match header.r#type {
            ResponseType::Hello => return Ok(Self::Hello),
            ResponseType::Description => return Ok(Self::Description(json.into())),
            ResponseType::Opened => {
                let by_name = header.supports.into_iter().flatten();
                let supports = by_name
                    .filter_map(|(name, is_supported)| Some((name.parse().ok()?, is_supported)))
                    .collect();
                return Ok(Self::Opened(DeviceFacts { hardware: header.hardware, supports }));
            }
            ResponseType::Absent => return Ok(Self::Absent(required(header.reason, "reason")?)),
            ResponseType::Fault => return Ok(Self::Fault(message()?)),
            ResponseType::Returned => {
                let tensors = required(header.outputs, "outputs")?
                    .into_iter()
                    .map(|output| output.map(|output| output.take(body)).transpose())
                    .collect::<Result<_, _>>()?;
                if header.of_views {
                    return Ok(Self::ViewGradients(tensors));
                }
                Outcome::Returned(tensors)
            }
            ResponseType::Refused => Outcome::Refused { stage, message: message()? },
            ResponseType::Panicked => {
                let location = header.location.unwrap_or_else(|| UNKNOWN_LOCATION.into());
                Outcome::Panicked { stage, message: message()?, location }
            }
            ResponseType::ChangedInput => Outcome::ChangedInput(required(header.name, "name")?),
            ResponseType::SharedMemory => Outcome::SharedMemory(header.name),
            ResponseType::NoSuchView => Outcome::NotCovered,
        };
        let health = match (header.must_restart, header.has_panicked) {
            (true, _) => Health::MustRestart,
            (false, true) => Health::Panicked,
            (false, false) => Health::Healthy,
        };
        Ok(Self::Outcome(outcome, health))
    }
}

impl<'a> ResponseHeader<'a> {
    fn of(r#type: ResponseType) -> Self {
        Self { r#type, ..Self::default() }
    }

    fn returned(tensors: &'a [Option<Tensor>], body: &mut Vec<&'a Tensor>) -> Self {
        let headers = tensors.iter().map(|tensor| Some(TensorHeader::put(tensor.as_ref()?, body)));
        Self { outputs: Some(headers.collect()), ..Self::of(ResponseType::Returned) }
    }

    fn of_outcome(outcome: &'a Outcome, body: &mut Vec<&'a Tensor>) -> Result<Self, MessageError> {
        let failed = |r#type, stage: &Stage, message: &str| Self {
            stage: Some(*stage),
            message: Some(truncate(message)),
            ..Self::of(r#type)
        };
        Ok(match outcome {
            Outcome::Returned(tensors) => Self::returned(tensors, body),
            Outcome::Refused { stage, message } => failed(ResponseType::Refused, stage, message),
            Outcome::Panicked { stage, message, location } => Self {
                location: Some(location.clone()),
                ..failed(ResponseType::Panicked, stage, message)
            },
            Outcome::ChangedInput(name) => {
                Self { name: Some(name.clone()), ..Self::of(ResponseType::ChangedInput) }
            }
            Outcome::SharedMemory(name) => {
                Self { name: name.clone(), ..Self::of(ResponseType::SharedMemory) }
            }
            Outcome::NotCovered => Self::of(ResponseType::NoSuchView),
            Outcome::Crashed(_) | Outcome::Hung(_) => return Err(MessageError::CrashOrHang),
        })
    }
}

/// Shortens a message, so that even an error that quotes a whole tensor fits a header and a result
/// file.
fn truncate(message: &str) -> String {
    const MAX_LEN: usize = 16 << 10;
    if message.len() <= MAX_LEN {
        return message.to_owned();
    }
    format!("{} [...]", &message[..message.floor_char_boundary(MAX_LEN)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn response(header: &str, body: &[u8]) -> Result<Response, FrameError> {
        Response::decode(&Frame { number: 0, header: header.as_bytes(), body })
    }

    fn returned(dtype: &str, shape: &str) -> String {
        format!(
            r#"{{"type": "returned", "outputs": [{{"dtype": "{dtype}", "shape": {shape}}}, null]}}"#
        )
    }

    #[test]
    fn invalid_responses_are_refused() {
        assert!(response(&returned("u8", "[2]"), b"ab").is_ok());
        for (header, body) in [
            ("", &b""[..]),
            ("{", b""),
            ("{}", b""),
            (r#"{"type": "goodbye"}"#, b""),
            (r#"{"type": "hello"}"#, b"a"),
            (r#"{"type": "returned"}"#, b""),
            (&returned("u8", "[2]"), b"a"),
            (&returned("u8", "[2]"), b"abc"),
            (&returned("u7", "[2]"), b"ab"),
            (&returned("u8", "[-2]"), b"ab"),
            (&returned("u8", "[4294967296, 4294967296]"), b""),
            (r#"{"type": "refused", "stage": "lunch", "message": ""}"#, b""),
            (&"[".repeat(100_000), b""),
        ] {
            assert!(
                matches!(response(header, body), Err(FrameError::InvalidMessage(_))),
                "{header}"
            );
        }
    }

    #[test]
    fn keys_and_dtypes_of_a_later_release_are_ignored() {
        let header =
            r#"{"type": "opened", "cores": [1], "supports": {"f4": true, "float16": false}}"#;
        let facts = DeviceFacts { hardware: None, supports: [(DType::F16, false)].into() };
        assert_eq!(response(header, b""), Ok(Response::Opened(facts)));
    }
}
