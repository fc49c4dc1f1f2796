//! Reads the first keys of a result file without parsing its megabytes of cells.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

/// How far to read. In a file that opinfo wrote, the header's keys come far earlier.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// What a run must know about the result file that it replaces.
#[derive(Default)]
pub struct ResultsHeader {
    /// Whether the file says that its run was whole.
    pub whole: bool,
    /// The id of the nextest run that wrote the file.
    pub run: Option<String>,
}

impl ResultsHeader {
    /// Returns `None` if the file cannot be opened. A key that cannot be parsed keeps its default.
    pub fn read(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path).ok())??;
        let reader = BufReader::new(file.take(MAX_HEADER_BYTES));
        let mut header = Self::default();
        // The visitor stops before the end of the file, which the parser reports as an error.
        let _ = serde_json::Deserializer::from_reader(reader).deserialize_map(&mut header);
        Some(header)
    }
}

impl<'de> Visitor<'de> for &mut ResultsHeader {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a result file")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "whole" => self.whole = map.next_value()?,
                "run" => self.run = map.next_value()?,
                "failures" | "skipped" | "cells" => break,
                _ => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
