//! Walks the fields of a Protocol Buffers file, and seeks past those that are not asked for.
//!
//! A general decoder would load the weights, which can be gigabytes. This reader also checks every
//! length against the enclosing message before it allocates or skips anything.

use std::fs::File;
use std::io::{BufReader, Read};

use super::error::{Malformed, ModelError};

const MAX_TEXT_BYTES: u64 = 1 << 16;

pub type Result<T> = std::result::Result<T, ModelError>;

/// The content of a field, by its wire type.
#[derive(Clone, Copy)]
pub enum Field {
    Integer(i64),
    /// A number of this many bytes, which are still to be read.
    Fixed(u64),
    /// Text, a message or a packed list of this many bytes, which are still to be read.
    Bytes(u64),
}

pub struct Reader {
    file: BufReader<File>,
    position: u64,
    /// Where the innermost message ends.
    end: u64,
    /// How many messages enclose the current position, apart from the file itself.
    depth: usize,
}

impl Reader {
    pub fn new(file: File, length: u64) -> Self {
        Self { file: BufReader::new(file), position: 0, end: length, depth: 0 }
    }

    /// The error for a problem at the current position.
    pub fn malformed(&self, problem: Malformed) -> ModelError {
        ModelError::Malformed { problem, position: self.position }
    }

    /// Calls `visit` with the number and content of each remaining field of the current message.
    pub fn fields(
        &mut self,
        mut visit: impl FnMut(&mut Self, u64, Field) -> Result<()>,
    ) -> Result<()> {
        while self.position < self.end {
            let key = self.varint()?;
            let (number, wire_type) = (key >> 3, key & 7);
            let (field, length) = match wire_type {
                _ if number == 0 => return Err(self.malformed(Malformed::FieldNumberZero)),
                0 => (Field::Integer(self.varint()? as i64), 0),
                1 => (Field::Fixed(8), 8),
                2 => self.varint().map(|length| (Field::Bytes(length), length))?,
                5 => (Field::Fixed(4), 4),
                _ => return Err(self.malformed(Malformed::UnknownWireType)),
            };
            let next = self.position_after(length)?;
            visit(self, number, field)?;
            self.file.seek_relative((next - self.position) as i64)?;
            self.position = next;
        }
        Ok(())
    }

    /// Like [`fields`](Self::fields), for the message that a field holds.
    pub fn message(
        &mut self,
        field: Field,
        visit: impl FnMut(&mut Self, u64, Field) -> Result<()>,
    ) -> Result<()> {
        self.inside(field, |reader| reader.fields(visit))
    }

    /// Appends the integers of a repeated field, packed or not, to `list`.
    pub fn integers(&mut self, field: Field, list: &mut Vec<i64>) -> Result<()> {
        if let Field::Integer(value) = field {
            list.push(value);
            return Ok(());
        }
        self.inside(field, |reader| {
            while reader.position < reader.end {
                list.push(reader.varint()? as i64);
            }
            Ok(())
        })
    }

    pub fn bytes(&mut self, field: Field) -> Result<Vec<u8>> {
        let Field::Bytes(length @ ..=MAX_TEXT_BYTES) = field else {
            return Err(self.malformed(Malformed::NotAName));
        };
        let mut bytes = vec![0; length as usize];
        self.read(&mut bytes)?;
        Ok(bytes)
    }

    /// Appends the bytes of a field to `list`, but lets the list grow only to `max` bytes. Returns
    /// whether the whole field fitted.
    pub fn append(&mut self, field: Field, list: &mut Vec<u8>, max: usize) -> Result<bool> {
        let (Field::Fixed(length) | Field::Bytes(length)) = field else { return Ok(true) };
        let (start, taken) = (list.len(), length.min((max - list.len()) as u64));
        list.resize(start + taken as usize, 0);
        self.read(&mut list[start..])?;
        Ok(taken == length)
    }

    pub fn text(&mut self, field: Field) -> Result<String> {
        String::from_utf8(self.bytes(field)?).map_err(|_| self.malformed(Malformed::NotUtf8))
    }

    /// Calls `read` with the reader confined to the bytes of a field.
    fn inside(&mut self, field: Field, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Field::Bytes(length) = field else {
            return Err(self.malformed(Malformed::NotAMessage));
        };
        let outer_end = self.end;
        (self.end, self.depth) = (self.position_after(length)?, self.depth + 1);
        read(self)?;
        (self.end, self.depth) = (outer_end, self.depth - 1);
        Ok(())
    }

    /// The position after `length` more bytes. It is an error if the message ends before that.
    fn position_after(&self, length: u64) -> Result<u64> {
        match self.position.checked_add(length) {
            Some(next) if next <= self.end => Ok(next),
            _ if self.depth == 0 => Err(ModelError::Truncated { length: self.end }),
            _ => Err(self.malformed(Malformed::FieldTooLong)),
        }
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.position = self.position_after(bytes.len() as u64)?;
        Ok(self.file.read_exact(bytes)?)
    }

    fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let mut byte = [0];
            self.read(&mut byte)?;
            value |= u64::from(byte[0] & 0x7f) << shift;
            if byte[0] < 0x80 {
                return Ok(value);
            }
        }
        Err(self.malformed(Malformed::NumberTooLong))
    }
}
