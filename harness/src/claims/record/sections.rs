//! The content of the record, as data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use opinfo_core::{Family, Severity};

use crate::suite::{CellId, CellKey};

/// The name that is recorded for a finding that has no samples.
pub const NO_SAMPLE: &str = "-";

/// The failing samples and the unjudged cells of every blessed trial.
#[derive(Clone, Default, PartialEq)]
pub struct Record {
    /// An empty section is meaningful: it says that the trial was blessed and no sample failed.
    pub sections: BTreeMap<SectionKey, RecordSection>,
}

/// The trial and the machines that a section is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionKey {
    pub device: String,
    pub op: String,
    /// The `when` of the known entries that excuse the section's samples, as it is displayed. It is
    /// empty for entries that hold on every machine.
    pub when: String,
}

#[derive(Clone, Default, PartialEq)]
pub struct RecordSection {
    /// For each cell and family, how badly each named sample failed.
    pub failing: BTreeMap<(CellKey, Family), BTreeMap<String, Severity>>,
    /// The claimed cells that ran, but in which no result could be judged.
    pub unjudged: BTreeSet<CellKey>,
    /// For each cell, the `shrink_path` of each known finding that has one.
    pub shrink_paths: BTreeMap<CellKey, BTreeSet<String>>,
}

impl SectionKey {
    pub fn new(device: &str, op: &str, when: String) -> Self {
        Self { device: device.to_owned(), op: op.to_owned(), when }
    }

    /// The section of a trial that holds on every machine. It sorts before the trial's others.
    pub fn unconditional(device: &str, op: &str) -> Self {
        Self::new(device, op, String::new())
    }
}

impl Record {
    /// The record file of a claims file: `claims.record` for `claims.toml`.
    pub fn path(claims_path: &Path) -> PathBuf {
        match claims_path.extension().is_some_and(|extension| extension == "toml") {
            true => claims_path.with_extension("record"),
            false => claims_path.with_added_extension("record"),
        }
    }

    /// The sections of a trial, under every condition.
    pub fn sections_of(
        &self,
        device: &str,
        op: &str,
    ) -> impl Iterator<Item = (&SectionKey, &RecordSection)> + use<'_> {
        let first = SectionKey::unconditional(device, op);
        let from_first = self.sections.range(&first..);
        from_first.take_while(move |(key, _)| key.device == first.device && key.op == first.op)
    }

    pub fn is_unjudged(&self, id: CellId<'_>) -> bool {
        let section = self.sections.get(&SectionKey::unconditional(id.device, id.op));
        section.is_some_and(|section| section.unjudged.contains(&id.key()))
    }
}
