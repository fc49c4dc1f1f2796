//! The framing of the protocol.
//!
//! A frame is [`MAGIC`], four little-endian `u32`s (version, number, length of the header, length
//! of the body), a JSON header, and a body of raw tensor bytes. An answer has its request's number.

use serde::Serialize;

const MAGIC: &[u8; 8] = b"\0opinfo\0";
const VERSION: u32 = 1;
const PREFIX_LEN: usize = MAGIC.len() + 16;
const LARGEST_HEADER: usize = 1 << 20;
const LARGEST_BODY: usize = 1 << 30;

/// Why bytes are not a frame, or a message cannot become one.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("bytes that are not a frame")]
    NotAFrame,
    #[error("a frame of protocol version {0}, but this opinfo speaks version {VERSION}")]
    Version(u32),
    #[error("a frame header of {0} bytes, above the limit of 1 MiB")]
    LargeHeader(usize),
    #[error("{0} bytes of tensors, above the limit of 1 GiB")]
    LargeBody(usize),
    #[error("a frame that makes no sense: {0}")]
    Senseless(String),
}

/// A whole frame.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    pub number: u32,
    pub header: &'a [u8],
    pub body: &'a [u8],
}

impl Frame<'_> {
    pub fn size(&self) -> usize {
        PREFIX_LEN + self.header.len() + self.body.len()
    }
}

/// Appends one frame to `out`, or nothing.
pub(crate) fn encode(
    out: &mut Vec<u8>,
    number: u32,
    header: &impl Serialize,
    body: &[&[u8]],
) -> Result<(), FrameError> {
    encode_with(out, number, |out| serde_json::to_writer(out, header), body)
}

pub(crate) fn encode_with(
    out: &mut Vec<u8>,
    number: u32,
    write_header: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    body: &[&[u8]],
) -> Result<(), FrameError> {
    let start = out.len();
    out.extend_from_slice(&[0; PREFIX_LEN]);
    let written = write_header(out);
    let header_len = out.len() - start - PREFIX_LEN;
    let body_len = body.iter().map(|part| part.len()).sum();
    written
        .map_err(|error| FrameError::Senseless(error.to_string()))
        .and_then(|()| check_lengths(header_len, body_len))
        .inspect_err(|_| out.truncate(start))?;
    let words = [VERSION, number, header_len as u32, body_len as u32].map(u32::to_le_bytes);
    let (magic, rest) = out[start..start + PREFIX_LEN].split_at_mut(MAGIC.len());
    magic.copy_from_slice(MAGIC);
    rest.copy_from_slice(words.as_flattened());
    for part in body {
        out.extend_from_slice(part);
    }
    Ok(())
}

/// The frame at the start of `bytes`, or `None` while more bytes could still make one.
pub fn decode(bytes: &[u8]) -> Result<Option<Frame<'_>>, FrameError> {
    let seen = bytes.len().min(MAGIC.len());
    if bytes[..seen] != MAGIC[..seen] {
        return Err(FrameError::NotAFrame);
    }
    if bytes.len() < PREFIX_LEN {
        return Ok(None);
    }
    let word =
        |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
    if word(8) != VERSION {
        return Err(FrameError::Version(word(8)));
    }
    let (header_len, body_len) = (word(16) as usize, word(20) as usize);
    check_lengths(header_len, body_len)?;
    let Some(content) = bytes[PREFIX_LEN..].get(..header_len + body_len) else { return Ok(None) };
    let (header, body) = content.split_at(header_len);
    Ok(Some(Frame { number: word(12), header, body }))
}

/// How many bytes at the start can belong to no frame: what a program printed before it served.
pub fn noise_len(bytes: &[u8]) -> usize {
    let may_start = |at: &usize| bytes[*at..].iter().zip(MAGIC).all(|(a, b)| a == b);
    (0..bytes.len()).find(may_start).unwrap_or(bytes.len())
}

fn check_lengths(header: usize, body: usize) -> Result<(), FrameError> {
    if header > LARGEST_HEADER {
        return Err(FrameError::LargeHeader(header));
    }
    if body > LARGEST_BODY {
        return Err(FrameError::LargeBody(body));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame() -> Vec<u8> {
        let mut bytes = Vec::new();
        encode(&mut bytes, 7, &"hi", &[b"ab", b"c"]).unwrap();
        bytes
    }

    fn with_word(at: usize, word: u32) -> Vec<u8> {
        let mut bytes = frame();
        bytes[at..at + 4].copy_from_slice(&word.to_le_bytes());
        bytes
    }

    #[test]
    fn a_frame_is_read_back_and_ends_where_it_says() {
        let bytes = [frame(), b"more".to_vec()].concat();
        let read = decode(&bytes).unwrap().unwrap();
        assert_eq!(read, Frame { number: 7, header: b"\"hi\"", body: b"abc" });
        assert_eq!(read.size(), frame().len());
    }

    #[test]
    fn every_truncation_is_incomplete() {
        let bytes = frame();
        for len in 0..bytes.len() {
            assert_eq!(decode(&bytes[..len]), Ok(None), "{len} bytes");
        }
    }

    #[test]
    fn garbage_is_refused_at_its_first_byte() {
        assert_eq!(decode(b"h"), Err(FrameError::NotAFrame));
        assert_eq!(decode(b"\0opx"), Err(FrameError::NotAFrame));
    }

    #[test]
    fn another_version_and_oversized_parts_are_refused_from_the_prefix_alone() {
        let refusal = |at, word| decode(&with_word(at, word)[..PREFIX_LEN]).unwrap_err();
        assert_eq!(refusal(8, 2), FrameError::Version(2));
        assert_eq!(refusal(16, (1 << 20) + 1), FrameError::LargeHeader((1 << 20) + 1));
        assert_eq!(refusal(20, u32::MAX), FrameError::LargeBody(u32::MAX as usize));
    }

    #[test]
    fn oversized_messages_are_not_written() {
        let megabyte = vec![0; 1 << 20];
        let mut bytes = frame();
        let written = encode(&mut bytes, 0, &(), &vec![&megabyte[..]; 1025]);
        assert_eq!(written, Err(FrameError::LargeBody(1025 << 20)));
        assert_eq!(bytes, frame());
    }

    #[test]
    fn noise_ends_at_a_frame_or_at_what_may_become_one() {
        assert_eq!(noise_len(&[b"hi\0op\n".to_vec(), frame()].concat()), 6);
        assert_eq!(noise_len(b"hello\0opi"), 5);
        assert_eq!(noise_len(b"hello"), 5);
    }
}
