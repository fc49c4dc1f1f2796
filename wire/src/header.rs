//! What the JSON headers of requests and responses share: how they are parsed, and how they list
//! tensors.

use std::borrow::Cow;

use opinfo_core::{DType, Tensor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::body::Body;
use crate::error::MessageError;

/// The dtype and shape of one tensor, whose bytes are in the frame's body.
#[derive(Serialize, Deserialize)]
pub(crate) struct TensorHeader<'a> {
    pub dtype: DType,
    pub shape: Cow<'a, [usize]>,
}

impl<'a> TensorHeader<'a> {
    /// Appends the tensor to `body`, and returns the header that lists the tensor.
    pub fn put(tensor: &'a Tensor, body: &mut Vec<&'a Tensor>) -> Self {
        body.push(tensor);
        Self { dtype: tensor.dtype(), shape: Cow::Borrowed(tensor.shape()) }
    }

    /// Takes the tensor off the front of `body`.
    pub fn take(self, body: &mut Body<'_>) -> Result<Tensor, MessageError> {
        body.take(self.dtype, &self.shape)
    }
}

/// Parses a frame's header, and has `build` make the message. `build` must take the whole body.
pub(crate) fn read_message<Header: DeserializeOwned, Message>(
    header: &[u8],
    body: &mut Body<'_>,
    build: impl FnOnce(Header, &mut Body<'_>) -> Result<Message, MessageError>,
) -> Result<Message, MessageError> {
    let message = build(parse(header)?, body)?;
    if !body.is_empty() {
        return Err(MessageError::BodyTooLong);
    }
    Ok(message)
}

/// Parses a header. An error quotes the text before the mistake, because the user never sees the
/// header and so cannot look up a column number.
pub fn parse<Header: DeserializeOwned>(header: &[u8]) -> Result<Header, MessageError> {
    const QUOTED_BYTES: usize = 80;
    let text = str::from_utf8(header)?;
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let end = line.floor_char_boundary(error.column());
        let start = line.ceil_char_boundary(end.saturating_sub(QUOTED_BYTES));
        MessageError::Json { reason: error.to_string(), preceding: line[start..end].to_owned() }
    })
}

/// Unwraps the value of a key that this type of message must have.
pub(crate) fn required<T>(value: Option<T>, key: &'static str) -> Result<T, MessageError> {
    value.ok_or(MessageError::MissingKey(key))
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}
