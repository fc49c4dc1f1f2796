//! What requests and answers share: how tensors are listed, and how a frame is read.

use std::borrow::Cow;

use opinfo_core::{DType, Tensor};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::frame::{Frame, FrameError};

/// The dtype and shape of the next tensor in the body.
#[derive(Serialize, Deserialize)]
pub(crate) struct Layout<'a> {
    pub dtype: DType,
    pub shape: Cow<'a, [usize]>,
}

impl<'a> Layout<'a> {
    pub fn put(tensor: &'a Tensor, body: &mut Vec<&'a [u8]>) -> Self {
        body.push(tensor.bytes());
        Self { dtype: tensor.dtype(), shape: Cow::Borrowed(tensor.shape()) }
    }

    pub fn take(self, body: &mut &[u8]) -> Result<Tensor, FrameError> {
        let Self { dtype, shape } = self;
        let len = shape.iter().try_fold(dtype.size(), |len, &axis| len.checked_mul(axis));
        let bytes = len.and_then(|len| body.split_off(..len));
        let bytes = bytes.ok_or_else(|| senseless("its body is too short for its tensors"))?;
        Tensor::from_bytes(dtype, shape, bytes).map_err(senseless)
    }
}

/// Parses the header and lets `build` take tensors from the body, which must use it up.
pub(crate) fn read<Header: DeserializeOwned, Message>(
    frame: &Frame<'_>,
    build: impl FnOnce(Header, &mut &[u8]) -> Result<Message, FrameError>,
) -> Result<Message, FrameError> {
    let mut body = frame.body;
    let message = build(parse(frame.header)?, &mut body)?;
    if !body.is_empty() {
        return Err(senseless("its body is too long for its tensors"));
    }
    Ok(message)
}

/// An error quotes the text before it, since nobody has the header to count columns in.
pub fn parse<Header: DeserializeOwned>(header: &[u8]) -> Result<Header, FrameError> {
    const QUOTED: usize = 80;
    let text = str::from_utf8(header).map_err(senseless)?;
    serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let end = line.floor_char_boundary(error.column());
        let before = &line[line.ceil_char_boundary(end.saturating_sub(QUOTED))..end];
        match before.is_empty() {
            true => senseless(error),
            false => senseless(format_args!("{error}, after `{before}`")),
        }
    })
}

/// A key that this type of message must have.
pub(crate) fn needed<T>(value: Option<T>, key: &str) -> Result<T, FrameError> {
    value.ok_or_else(|| senseless(format_args!("it lacks the key `{key}`")))
}

pub fn senseless(why: impl ToString) -> FrameError {
    FrameError::Senseless(why.to_string())
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}
