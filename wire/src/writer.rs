//! Queues frames, and writes them to a stream. A large tensor is written from its own memory.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Write};

use opinfo_core::Tensor;
use serde::Serialize;

use crate::error::{FrameError, MessageError};
use crate::frame::{LARGE_LEN, PREFIX_LEN, Prefix};

/// The most pieces that one write is offered.
const MAX_SLICES: usize = 16;

/// The frames that are yet to be written.
#[derive(Default)]
pub struct Writer {
    /// The frames without their large tensors.
    bytes: Vec<u8>,
    /// Each large tensor, with the position in `bytes` at which it belongs.
    tensors: VecDeque<(usize, Tensor)>,
    /// How much of `bytes` has been written.
    written_len: usize,
    /// How much of the first of `tensors` has been written.
    written_tensor_len: usize,
}

impl Writer {
    /// Whether every frame has been written.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Whether some of the queued frames, but not all, have been written.
    pub fn has_begun(&self) -> bool {
        self.written_len > 0
    }

    /// Drops the frames.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.tensors.clear();
        (self.written_len, self.written_tensor_len) = (0, 0);
    }

    /// Writes as much as `stream` takes at once.
    pub fn write_some(&mut self, stream: &mut dyn Write) -> io::Result<()> {
        let mut slices = [IoSlice::new(&[]); MAX_SLICES];
        let count = std::iter::zip(&mut slices, self.pieces())
            .map(|(slice, piece)| *slice = IoSlice::new(piece))
            .count();
        let len = stream.write_vectored(&slices[..count])?;
        if len == 0 && count > 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        self.advance(len);
        Ok(())
    }

    /// The bytes that are yet to be written, in one piece.
    pub fn to_bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.pieces()).concat()
    }

    /// The bytes that are yet to be written, in order. No piece is empty.
    fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        let (mut start, mut skipped) = (self.written_len, self.written_tensor_len);
        let tensors = self.tensors.iter().map(|(position, tensor)| (*position, tensor.bytes()));
        let pairs = tensors.chain([(self.bytes.len(), &[][..])]).map(move |(position, tensor)| {
            let before = &self.bytes[std::mem::replace(&mut start, position)..position];
            [before, &tensor[std::mem::take(&mut skipped)..]]
        });
        pairs.flatten().filter(|piece| !piece.is_empty())
    }

    fn advance(&mut self, mut len: usize) {
        while let Some((position, tensor)) = self.tensors.front()
            && len >= position - self.written_len
        {
            len = len - (position - self.written_len) + self.written_tensor_len;
            self.written_len = *position;
            if len < tensor.bytes().len() {
                self.written_tensor_len = len;
                return;
            }
            len -= tensor.bytes().len();
            self.written_tensor_len = 0;
            self.tensors.pop_front();
        }
        self.written_len += len;
        if self.written_len == self.bytes.len() && self.tensors.is_empty() {
            self.clear();
        }
    }

    /// Queues one frame. After an error, the queue is unchanged.
    pub(crate) fn push(
        &mut self,
        number: u32,
        header: &impl Serialize,
        body: &[&Tensor],
    ) -> Result<(), FrameError> {
        self.push_with(number, |out| serde_json::to_writer(out, header), body)
    }

    /// Like [`Self::push`], but `write_header` appends the header.
    pub(crate) fn push_with(
        &mut self,
        number: u32,
        write_header: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
        body: &[&Tensor],
    ) -> Result<(), FrameError> {
        // The prefix holds the header's length, so it is filled in after the header is written.
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; PREFIX_LEN]);
        let written = write_header(&mut self.bytes);
        let header_len = self.bytes.len() - start - PREFIX_LEN;
        let body_len = body.iter().map(|tensor| tensor.bytes().len()).sum();
        let prefix = written
            .map_err(|error| MessageError::Json { reason: error.to_string(), preceding: "".into() })
            .map_err(FrameError::from)
            .and_then(|()| Prefix::new(number, header_len, body_len))
            .inspect_err(|_| self.bytes.truncate(start))?;
        prefix.write(&mut self.bytes[start..start + PREFIX_LEN]);
        for &tensor in body {
            match tensor.bytes() {
                bytes if bytes.len() < LARGE_LEN => self.bytes.extend_from_slice(bytes),
                _ => self.tensors.push_back((self.bytes.len(), tensor.clone())),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use opinfo_core::DType;

    use super::*;

    #[test]
    fn a_large_tensor_is_not_copied() {
        let (mut writer, tensor) = (Writer::default(), Tensor::zeroed(DType::U8, &[LARGE_LEN]));
        writer.push(0, &(), &[&tensor]).unwrap();
        assert_eq!(writer.pieces().last().unwrap().as_ptr(), tensor.bytes().as_ptr());
    }

    #[test]
    fn oversized_messages_are_not_queued() {
        let (mut writer, megabyte) = (Writer::default(), Tensor::zeroed(DType::U8, &[1 << 20]));
        writer.push(0, &"hi", &[]).unwrap();
        let before = writer.to_bytes();
        let pushed = writer.push(1, &(), &vec![&megabyte; 1025]);
        assert_eq!(pushed, Err(FrameError::BodyTooLarge(1025 << 20)));
        assert_eq!(writer.to_bytes(), before);
    }
}
