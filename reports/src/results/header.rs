//! The start of a result file, which can be read without its megabytes of cells.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

/// Far more than comes before these keys in a file that opinfo wrote.
const LONGEST: u64 = 1 << 20;

/// What a run must know of the result file that it replaces.
#[derive(Default)]
pub struct Heading {
    /// Whether it says that its run was whole.
    pub whole: bool,
    /// The nextest run that wrote it.
    pub run: Option<String>,
}

impl Heading {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path).ok())??;
        let mut json = serde_json::Deserializer::from_reader(BufReader::new(file.take(LONGEST)));
        let mut heading = Self::default();
        // To stop early is an error to the parser.
        let _ = json.deserialize_map(&mut heading);
        Some(heading)
    }
}

impl<'de> Visitor<'de> for &mut Heading {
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
