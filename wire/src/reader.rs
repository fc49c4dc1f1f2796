//! Reads messages from a stream. A large body is read straight into the message's tensors.

use std::io::{self, Read};
use std::ops::Range;

use opinfo_core::Tensor;

use crate::body::Body;
use crate::error::{FrameError, MessageError};
use crate::frame::{self, LARGE_LEN, PREFIX_LEN, Prefix};
use crate::request::Request;
use crate::response::Response;

/// The size of the buffer, unless a header needs more.
const BUFFER_LEN: usize = 64 << 10;

/// What has been read from a stream, and not yet taken as a message.
pub struct Reader {
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read but not taken.
    unread: Range<usize>,
    /// The frame whose tensors are being filled. It comes before what `buffer` holds.
    large: Option<LargeFrame>,
}

struct LargeFrame {
    number: u32,
    header: Vec<u8>,
    tensors: Vec<Tensor>,
    /// How many of the tensors are full.
    full_count: usize,
    /// How many bytes the next tensor has got.
    filled_len: usize,
}

impl Default for Reader {
    fn default() -> Self {
        Self { buffer: vec![0; BUFFER_LEN], unread: 0..0, large: None }
    }
}

impl Reader {
    /// Reads once from `stream`, and returns how many bytes came. That is 0 at the stream's end.
    pub fn read_some(&mut self, stream: &mut dyn Read) -> io::Result<usize> {
        if let Some(large) = self.large.as_mut().filter(|large| !large.is_complete()) {
            return large.read_some(stream);
        }
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        if self.unread.end == self.buffer.len() {
            self.buffer.resize(2 * self.unread.end, 0);
        }
        let len = stream.read(&mut self.buffer[self.unread.end..])?;
        self.unread.end += len;
        Ok(len)
    }

    /// Whether all that was read has been taken.
    pub fn is_empty(&self) -> bool {
        self.unread.is_empty() && self.large.is_none()
    }

    /// Drops all that was read.
    pub fn clear(&mut self) {
        (self.unread, self.large) = (0..0, None);
    }

    /// Takes the leading bytes that cannot belong to a frame, such as a login banner.
    pub fn take_leading_text(&mut self) -> &[u8] {
        let start = self.unread.start;
        self.unread.start += frame::leading_text_len(&self.buffer[self.unread.clone()]);
        &self.buffer[start..self.unread.start]
    }

    /// Takes the next request with its number, if that has arrived in full.
    pub fn take_request(&mut self) -> Result<Option<(u32, Request<'static>)>, FrameError> {
        self.take(Request::from_parts)
    }

    /// Takes the next response with its number, if that has arrived in full.
    pub fn take_response(&mut self) -> Result<Option<(u32, Response)>, FrameError> {
        self.take(Response::from_parts)
    }

    fn take<Message>(
        &mut self,
        decode: fn(&[u8], &mut Body<'_>) -> Result<Message, MessageError>,
    ) -> Result<Option<(u32, Message)>, FrameError> {
        if self.large.is_some() {
            let Some(large) = self.large.take_if(|large| large.is_complete()) else {
                return Ok(None);
            };
            let mut body = Body::Tensors(large.tensors.into_iter());
            return Ok(Some((large.number, decode(&large.header, &mut body)?)));
        }
        let unread = &self.buffer[self.unread.clone()];
        let Some(Prefix { number, header_len, body_len }) = Prefix::read(unread)? else {
            return Ok(None);
        };
        let Some((header, rest)) = unread[PREFIX_LEN..].split_at_checked(header_len) else {
            return Ok(None);
        };
        if let Some(body) = rest.get(..body_len) {
            self.unread.start += PREFIX_LEN + header_len + body_len;
            return Ok(Some((number, decode(header, &mut Body::Bytes(body))?)));
        }
        if body_len - rest.len() >= LARGE_LEN {
            // Decoding the header now gives the tensors to fill. It is decoded again with them.
            let mut tensors = Vec::new();
            decode(header, &mut Body::Awaited { len: body_len, tensors: &mut tensors })?;
            self.large = Some(LargeFrame::new(number, header, tensors, rest));
            self.unread = 0..0;
        }
        Ok(None)
    }
}

impl LargeFrame {
    /// `arrived` is the start of the body.
    fn new(number: u32, header: &[u8], tensors: Vec<Tensor>, mut arrived: &[u8]) -> Self {
        let mut frame =
            Self { number, header: header.to_vec(), tensors, full_count: 0, filled_len: 0 };
        frame.advance(0);
        while !arrived.is_empty() {
            frame.read_some(&mut arrived).expect("reading a slice does not fail");
        }
        frame
    }

    fn is_complete(&self) -> bool {
        self.full_count == self.tensors.len()
    }

    fn read_some(&mut self, stream: &mut dyn Read) -> io::Result<usize> {
        let len = stream.read(&mut self.tensors[self.full_count].bytes_mut()[self.filled_len..])?;
        self.advance(len);
        Ok(len)
    }

    /// Counts `len` more bytes, and moves on to the first tensor that has room.
    fn advance(&mut self, len: usize) {
        self.filled_len += len;
        while self.tensors.get(self.full_count).is_some_and(|t| t.bytes().len() == self.filled_len)
        {
            (self.full_count, self.filled_len) = (self.full_count + 1, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use opinfo_core::DType;
    use opinfo_core::probe::Outcome;

    use super::*;
    use crate::writer::Writer;

    fn large_frame() -> (Response, Vec<u8>) {
        let values = Vec::from_iter(0..1u32 << 18);
        let outputs = [Tensor::zeroed(DType::U8, &[3]), Tensor::new([1 << 18], &values).unwrap()];
        let response = Response::from(Outcome::Returned(outputs.map(Some).into()));
        let mut writer = Writer::default();
        response.encode(&mut writer, 7).unwrap();
        (response, writer.to_bytes())
    }

    #[test]
    fn a_large_frame_does_not_grow_the_buffer() {
        let ((response, bytes), mut reader) = (large_frame(), Reader::default());
        let mut stream = &bytes[..];
        while !stream.is_empty() {
            assert_eq!(reader.take_response(), Ok(None));
            reader.read_some(&mut stream).unwrap();
            assert!(!reader.is_empty());
        }
        assert_eq!(reader.take_response(), Ok(Some((7, response))));
        assert!(reader.is_empty());
        assert_eq!(reader.buffer.len(), BUFFER_LEN);
    }

    #[test]
    fn a_large_body_of_the_wrong_length_is_refused_before_it_has_arrived() {
        let (_, mut bytes) = large_frame();
        for (low_byte, error) in [(2, MessageError::BodyTooShort), (4, MessageError::BodyTooLong)] {
            bytes[PREFIX_LEN - 4] = low_byte;
            let mut reader = Reader::default();
            reader.read_some(&mut &bytes[..1000]).unwrap();
            assert_eq!(reader.take_response(), Err(error.into()));
        }
    }
}
