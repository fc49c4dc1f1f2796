//! The layout of a frame.
//!
//! A frame is the eight bytes `\0opinfo\0`, four little-endian `u32`s (the protocol's version, the
//! request's number, the length of the header and the length of the body), a JSON header, and a
//! body of raw tensor bytes.

use crate::error::FrameError;

const MAGIC: &[u8; 8] = b"\0opinfo\0";
const VERSION: u32 = 1;
pub(crate) const PREFIX_LEN: usize = MAGIC.len() + 4 * size_of::<u32>();
/// A description holds the values of samples that were saved from a model.
const MAX_HEADER_LEN: usize = 1 << 26;
const MAX_BODY_LEN: usize = 1 << 30;
/// From this many bytes on, a copy through a buffer costs more than it saves in system calls.
pub(crate) const LARGE_LEN: usize = 32 << 10;

/// A complete frame, borrowed from the bytes that were received.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The number of the request. A response repeats it.
    pub number: u32,
    /// A JSON object, not yet parsed.
    pub header: &'a [u8],
    /// The bytes of the tensors that the header lists.
    pub body: &'a [u8],
}

impl Frame<'_> {
    /// How many bytes the frame takes in the stream.
    pub fn size(&self) -> usize {
        PREFIX_LEN + self.header.len() + self.body.len()
    }
}

/// What the first [`PREFIX_LEN`] bytes of a frame say.
pub(crate) struct Prefix {
    pub number: u32,
    pub header_len: usize,
    pub body_len: usize,
}

impl Prefix {
    pub fn new(number: u32, header_len: usize, body_len: usize) -> Result<Self, FrameError> {
        if header_len > MAX_HEADER_LEN {
            return Err(FrameError::HeaderTooLarge(header_len));
        }
        if body_len > MAX_BODY_LEN {
            return Err(FrameError::BodyTooLarge(body_len));
        }
        Ok(Self { number, header_len, body_len })
    }

    /// Returns the prefix at the start of `bytes`, or `None` if that has not arrived in full.
    pub fn read(bytes: &[u8]) -> Result<Option<Self>, FrameError> {
        if !may_start_frame(bytes) {
            return Err(FrameError::NotAFrame);
        }
        let Some(words) = bytes.get(MAGIC.len()..PREFIX_LEN) else { return Ok(None) };
        let (words, _) = words.as_chunks();
        let [version, number, header_len, body_len] =
            std::array::from_fn(|index| u32::from_le_bytes(words[index]));
        if version != VERSION {
            return Err(FrameError::OtherVersion { found: version, expected: VERSION });
        }
        Self::new(number, header_len as usize, body_len as usize).map(Some)
    }

    pub fn write(&self, out: &mut [u8]) {
        let words = [VERSION, self.number, self.header_len as u32, self.body_len as u32];
        let (magic, rest) = out.split_at_mut(MAGIC.len());
        magic.copy_from_slice(MAGIC);
        rest.copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    }
}

/// Returns the frame at the start of `bytes`, or `None` if that frame has not arrived in full.
pub fn decode(bytes: &[u8]) -> Result<Option<Frame<'_>>, FrameError> {
    let Some(Prefix { number, header_len, body_len }) = Prefix::read(bytes)? else {
        return Ok(None);
    };
    let Some(content) = bytes[PREFIX_LEN..].get(..header_len + body_len) else { return Ok(None) };
    let (header, body) = content.split_at(header_len);
    Ok(Some(Frame { number, header, body }))
}

/// Counts the leading bytes that cannot belong to a frame, such as a login banner.
pub fn leading_text_len(bytes: &[u8]) -> usize {
    (0..bytes.len()).find(|&start| may_start_frame(&bytes[start..])).unwrap_or(bytes.len())
}

fn may_start_frame(bytes: &[u8]) -> bool {
    bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame() -> Vec<u8> {
        let mut bytes = vec![0; PREFIX_LEN];
        Prefix::new(7, 4, 3).unwrap().write(&mut bytes);
        [&bytes[..], b"\"hi\"", b"abc"].concat()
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
        assert_eq!(refusal(8, 2), FrameError::OtherVersion { found: 2, expected: 1 });
        assert_eq!(refusal(16, (1 << 26) + 1), FrameError::HeaderTooLarge((1 << 26) + 1));
        assert_eq!(refusal(20, u32::MAX), FrameError::BodyTooLarge(u32::MAX as usize));
    }

    #[test]
    fn leading_text_ends_at_a_frame_or_at_the_start_of_one() {
        assert_eq!(leading_text_len(&[b"hi\0op\n".to_vec(), frame()].concat()), 6);
        assert_eq!(leading_text_len(b"hello\0opi"), 5);
        assert_eq!(leading_text_len(b"hello"), 5);
    }
}
