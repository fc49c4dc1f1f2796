//! The ways in which a frame or a message can break the protocol.

use std::str::Utf8Error;

use opinfo_core::{TensorError, View};

/// Why bytes are not a frame, or a message cannot become one.
///
/// Each text is a noun phrase, which completes a sentence such as "the worker sent ...".
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FrameError {
    /// The bytes do not start as a frame does.
    #[error("bytes that are not a frame")]
    NotAFrame,
    /// The other side speaks another version of the protocol.
    #[error("a frame of protocol version {found}, but this opinfo speaks version {expected}")]
    OtherVersion {
        /// The version in the frame.
        found: u32,
        /// The version of this crate.
        expected: u32,
    },
    /// The header has this many bytes, which is above the limit.
    #[error("a frame header of {0} bytes, above the limit of 64 MiB")]
    HeaderTooLarge(usize),
    /// The body has this many bytes, which is above the limit.
    #[error("{0} bytes of tensors, above the limit of 1 GiB")]
    BodyTooLarge(usize),
    /// The frame is complete, but does not hold a valid message.
    #[error("a frame that makes no sense: {0}")]
    InvalidMessage(#[from] MessageError),
}

/// Why the content of a frame is not a valid message.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MessageError {
    /// The header is not UTF-8.
    #[error(transparent)]
    NotUtf8(#[from] Utf8Error),
    /// The header is not JSON, or has a value of the wrong type.
    #[error("{reason}{}", quote(.preceding))]
    Json {
        /// The text of serde's error.
        reason: String,
        /// The part of the header just before the mistake. It may be empty.
        preceding: String,
    },
    /// The header lacks a key that its type of message needs.
    #[error("it lacks the key `{0}`")]
    MissingKey(&'static str),
    /// The header lists more tensor bytes than the body has.
    #[error("its body is too short for its tensors")]
    BodyTooShort,
    /// The body has bytes that belong to no tensor.
    #[error("its body is too long for its tensors")]
    BodyTooLong,
    /// The shape and the bytes do not make a tensor.
    #[error(transparent)]
    Tensor(#[from] TensorError),
    /// The protocol cannot express this view.
    #[error("the protocol has no view like {0:?}")]
    UnsupportedView(View),
    /// A worker tried to report its own crash or hang.
    #[error("only the parent sees a crash or a hang")]
    CrashOrHang,
    /// The number or the type of a response does not match the request.
    #[error("it answers nothing that was asked")]
    UnexpectedResponse,
    /// The response to a forward call has `null` for an output.
    #[error("only a gradient may be null")]
    NullOutput,
    /// The response to a backward call has the wrong number of gradients.
    #[error("it has {found} gradients, for {expected} inputs that want one")]
    GradientCount {
        /// How many gradients the response has.
        found: usize,
        /// How many inputs of the call want a gradient.
        expected: usize,
    },
}

fn quote(preceding: &str) -> String {
    if preceding.is_empty() { String::new() } else { format!(", after `{preceding}`") }
}
