//! Walks the fields of a Protocol Buffers file, and seeks past those that are not asked for.
//!
//! General decoders hold the weights in memory. Here every length is checked against the message
//! around it before anything is allocated or skipped.

use std::fs::File;
use std::io::{self, BufReader, Read};

const LONGEST_TEXT: u64 = 1 << 16;

pub enum Fault {
    /// The file ends within a field.
    Truncated,
    /// The bytes are no message of the kind that is expected there.
    Foreign(&'static str),
    TooDeep,
    Io(io::Error),
}

pub type Result<T> = std::result::Result<T, Fault>;

/// The content of a field. That of the last two kinds is still to be read.
#[derive(Clone, Copy)]
pub enum Field {
    Integer(i64),
    Fixed(u64),
    Bytes(u64),
}

pub struct Reader {
    file: BufReader<File>,
    position: u64,
    /// Where the innermost message ends.
    end: u64,
    depth: usize,
}

impl Reader {
    pub fn new(file: File, length: u64) -> Self {
        Self { file: BufReader::new(file), position: 0, end: length, depth: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Calls `visit` with the number and content of each field that is left of this message.
    pub fn fields(
        &mut self,
        mut visit: impl FnMut(&mut Self, u64, Field) -> Result<()>,
    ) -> Result<()> {
        while self.position < self.end {
            let key = self.varint()?;
            let (field, length) = match (key >> 3, key & 7) {
                (0, _) => return Err(Fault::Foreign("a field has the number 0")),
                (_, 0) => (Field::Integer(self.varint()? as i64), 0),
                (_, 1) => (Field::Fixed(8), 8),
                (_, 5) => (Field::Fixed(4), 4),
                (_, 2) => self.varint().map(|length| (Field::Bytes(length), length))?,
                _ => return Err(Fault::Foreign("a field is of no known kind")),
            };
            let next = self.within(length)?;
            visit(self, key >> 3, field)?;
            self.file.seek_relative((next - self.position) as i64).map_err(Fault::Io)?;
            self.position = next;
        }
        Ok(())
    }

    /// As [`fields`](Self::fields), for the message that a field holds.
    pub fn message(
        &mut self,
        field: Field,
        visit: impl FnMut(&mut Self, u64, Field) -> Result<()>,
    ) -> Result<()> {
        self.enclosed(field, |reader| reader.fields(visit))
    }

    /// Adds the integers of a repeated field, packed or not.
    pub fn integers(&mut self, field: Field, list: &mut Vec<i64>) -> Result<()> {
        if let Field::Integer(value) = field {
            list.push(value);
            return Ok(());
        }
        self.enclosed(field, |reader| {
            while reader.position < reader.end {
                list.push(reader.varint()? as i64);
            }
            Ok(())
        })
    }

    pub fn bytes(&mut self, field: Field) -> Result<Vec<u8>> {
        let Field::Bytes(length @ ..=LONGEST_TEXT) = field else {
            return Err(Fault::Foreign("a name is no text of at most 64 KiB"));
        };
        let mut bytes = vec![0; length as usize];
        self.read(&mut bytes)?;
        Ok(bytes)
    }

    /// Adds the bytes of a field to a list, until that has `most`. Returns whether all were added.
    pub fn append(&mut self, field: Field, list: &mut Vec<u8>, most: usize) -> Result<bool> {
        let (Field::Fixed(length) | Field::Bytes(length)) = field else { return Ok(true) };
        let (start, taken) = (list.len(), length.min((most - list.len()) as u64));
        list.resize(start + taken as usize, 0);
        self.read(&mut list[start..])?;
        Ok(taken == length)
    }

    pub fn text(&mut self, field: Field) -> Result<String> {
        String::from_utf8(self.bytes(field)?).map_err(|_| Fault::Foreign("a name is not UTF-8"))
    }

    fn enclosed(&mut self, field: Field, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Field::Bytes(length) = field else {
            return Err(Fault::Foreign("a number stands where a message belongs"));
        };
        let outer = self.end;
        (self.end, self.depth) = (self.within(length)?, self.depth + 1);
        read(self)?;
        (self.end, self.depth) = (outer, self.depth - 1);
        Ok(())
    }

    /// The position after `length` more bytes, which the message must have.
    fn within(&self, length: u64) -> Result<u64> {
        match self.position.checked_add(length) {
            Some(next) if next <= self.end => Ok(next),
            _ if self.depth == 0 => Err(Fault::Truncated),
            _ => Err(Fault::Foreign("a field is longer than the message around it")),
        }
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.position = self.within(bytes.len() as u64)?;
        self.file.read_exact(bytes).map_err(Fault::Io)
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
        Err(Fault::Foreign("a number has over 64 bits"))
    }
}
