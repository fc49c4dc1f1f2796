//! What a worker answers.

use std::collections::BTreeMap;

use opinfo_core::probe::{Outcome, Stage};
use opinfo_core::{DType, Hardware, Tensor};
use serde::{Deserialize, Serialize};

use crate::frame::{self, Frame, FrameError};
use crate::message::{Layout, is_false, needed, read, senseless};

/// From the worker.
#[derive(Debug, PartialEq)]
pub enum Answer {
    Hello,
    /// The whole header, which the harness reads.
    Description(Vec<u8>),
    Opened(DeviceFacts),
    Absent(String),
    Outcome(Outcome, Health),
    /// The gradients of the operands as a backward kernel saw them, views or not.
    OfViews(Vec<Option<Tensor>>),
    /// An error of the run.
    Fault(String),
}

/// What a worker tells of a device that it has opened.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DeviceFacts {
    /// What the device really is.
    pub hardware: Option<Hardware>,
    /// The library's own answers to "do you support this dtype?".
    pub supports: BTreeMap<DType, bool>,
}

/// What a call has left of its worker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Sound,
    /// Its later failures may be what this call left behind, such as a poisoned lock.
    Shaken,
    /// It must be replaced.
    Spent,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    #[default]
    Hello,
    Description,
    Opened,
    Absent,
    Returned,
    Refused,
    Panicked,
    ChangedInput,
    NoSuchView,
    Fault,
}

/// The keys of every answer but a description. A tagged enum would have serde read each header twice.
#[derive(Default, Serialize, Deserialize)]
struct Header<'a> {
    r#type: Type,
    #[serde(skip_serializing_if = "Option::is_none")]
    hardware: Option<Hardware>,
    /// By name, since a worker may know dtypes that this release does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    supports: Option<BTreeMap<String, bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outputs: Option<Vec<Option<Layout<'a>>>>,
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
    #[serde(default, skip_serializing_if = "is_false")]
    shaken: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    spent: bool,
}

#[derive(Serialize)]
struct DescriptionHeader<'a, Description> {
    r#type: Type,
    #[serde(flatten)]
    description: &'a Description,
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self::Outcome(outcome, Health::Sound)
    }
}

impl Answer {
    pub fn describing(description: &impl Serialize) -> Self {
        serde_json::to_vec(&DescriptionHeader { r#type: Type::Description, description })
            .map_or_else(|error| Self::Fault(error.to_string()), Self::Description)
    }

    pub fn encode(&self, out: &mut Vec<u8>, number: u32) -> Result<(), FrameError> {
        let mut body = Vec::new();
        let header = match self {
            Self::Hello => Header::of(Type::Hello),
            Self::Description(header) => {
                let copy = |out: &mut Vec<u8>| {
                    out.extend_from_slice(header);
                    Ok(())
                };
                return frame::encode_with(out, number, copy, &[]);
            }
            Self::Opened(DeviceFacts { hardware, supports }) => Header {
                hardware: hardware.clone(),
                supports: Some(supports.iter().map(|(d, &is)| (d.to_string(), is)).collect()),
                ..Header::of(Type::Opened)
            },
            Self::Absent(reason) => {
                Header { reason: Some(clipped(reason)), ..Header::of(Type::Absent) }
            }
            Self::Fault(message) => {
                Header { message: Some(clipped(message)), ..Header::of(Type::Fault) }
            }
            Self::OfViews(tensors) => {
                Header { of_views: true, ..Header::returned(tensors, &mut body) }
            }
            Self::Outcome(outcome, health) => Header {
                shaken: *health == Health::Shaken,
                spent: *health == Health::Spent,
                ..Header::of_outcome(outcome, &mut body)?
            },
        };
        frame::encode(out, number, &header, &body)
    }

    pub fn decode(frame: &Frame<'_>) -> Result<Self, FrameError> {
        read(frame, |header: Header<'_>, body| {
            let stage = header.stage.unwrap_or(Stage::Forward);
            let message = || needed(header.message.as_deref().map(clipped), "message");
            let outcome = match header.r#type {
                Type::Hello => return Ok(Self::Hello),
                Type::Description => return Ok(Self::Description(frame.header.into())),
                Type::Opened => {
                    let named = header.supports.into_iter().flatten();
                    let supports =
                        named.filter_map(|(name, is)| Some((name.parse().ok()?, is))).collect();
                    return Ok(Self::Opened(DeviceFacts { hardware: header.hardware, supports }));
                }
                Type::Absent => return Ok(Self::Absent(needed(header.reason, "reason")?)),
                Type::Fault => return Ok(Self::Fault(message()?)),
                Type::Returned => {
                    let layouts = needed(header.outputs, "outputs")?.into_iter();
                    let tensors = layouts.map(|layout| layout.map(|l| l.take(body)).transpose());
                    let tensors = tensors.collect::<Result<_, _>>()?;
                    if header.of_views {
                        return Ok(Self::OfViews(tensors));
                    }
                    Outcome::Returned(tensors)
                }
                Type::Refused => Outcome::Refused { stage, message: message()? },
                Type::Panicked => {
                    let location = header.location.unwrap_or_else(|| "an unknown place".into());
                    Outcome::Panicked { stage, message: message()?, location }
                }
                Type::ChangedInput => Outcome::ChangedInput(needed(header.name, "name")?),
                Type::NoSuchView => Outcome::NoSuchView,
            };
            let health = match (header.spent, header.shaken) {
                (true, _) => Health::Spent,
                (_, true) => Health::Shaken,
                _ => Health::Sound,
            };
            Ok(Self::Outcome(outcome, health))
        })
    }
}

impl<'a> Header<'a> {
    fn of(r#type: Type) -> Self {
        Self { r#type, ..Self::default() }
    }

    fn returned(tensors: &'a [Option<Tensor>], body: &mut Vec<&'a [u8]>) -> Self {
        let layouts = tensors.iter().map(|tensor| Some(Layout::put(tensor.as_ref()?, body)));
        Self { outputs: Some(layouts.collect()), ..Self::of(Type::Returned) }
    }

    fn of_outcome(outcome: &'a Outcome, body: &mut Vec<&'a [u8]>) -> Result<Self, FrameError> {
        let failed = |r#type, stage: &Stage, message: &str| Self {
            stage: Some(*stage),
            message: Some(clipped(message)),
            ..Self::of(r#type)
        };
        Ok(match outcome {
            Outcome::Returned(tensors) => Self::returned(tensors, body),
            Outcome::Refused { stage, message } => failed(Type::Refused, stage, message),
            Outcome::Panicked { stage, message, location } => {
                Self { location: Some(location.clone()), ..failed(Type::Panicked, stage, message) }
            }
            Outcome::ChangedInput(name) => {
                Self { name: Some(name.clone()), ..Self::of(Type::ChangedInput) }
            }
            Outcome::NoSuchView => Self::of(Type::NoSuchView),
            Outcome::Crashed(_) | Outcome::Hung(_) => {
                return Err(senseless("only the parent sees a crash or a hang"));
            }
        })
    }
}

/// An error that quotes a whole tensor must still fit a header, and a result file.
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

    fn returned(dtype: &str, shape: &str) -> String {
        format!(
            r#"{{"type": "returned", "outputs": [{{"dtype": "{dtype}", "shape": {shape}}}, null]}}"#
        )
    }

    #[test]
    fn senseless_answers_are_refused() {
        assert!(answer(&returned("u8", "[2]"), b"ab").is_ok());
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
            assert!(matches!(answer(header, body), Err(FrameError::Senseless(_))), "{header}");
        }
    }

    #[test]
    fn keys_and_dtypes_of_a_later_release_are_ignored() {
        let header =
            r#"{"type": "opened", "cores": [1], "supports": {"f4": true, "float16": false}}"#;
        let facts = DeviceFacts { hardware: None, supports: [(DType::F16, false)].into() };
        assert_eq!(answer(header, b""), Ok(Answer::Opened(facts)));
    }
}
