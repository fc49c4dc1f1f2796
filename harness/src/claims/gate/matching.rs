//! Finds the known entries that excuse a finding.

use opinfo_core::{Cell, Finding};
use opinfo_reports::text::escape_controls;

use super::advertised::disclaimed_cause;
use super::context::Gate;
use crate::claims::model::KnownEntry;

/// A finding that the known entries do not excuse, or excuse only in part.
pub struct UnknownDefect<'a> {
    pub cell: &'a Cell,
    pub finding: &'a Finding,
    /// The finding's samples that no entry names.
    pub samples: Vec<&'a str>,
}

impl UnknownDefect<'_> {
    /// One line that is the same for defects with the same likely cause. Blessing uses it as the
    /// `reason` of a new entry.
    pub fn cause(&self) -> String {
        if let Some(&dtype) = self.cell.disclaimed.first() {
            return disclaimed_cause(dtype);
        }
        let texts = [self.finding.cause.trim(), self.finding.message.trim()];
        let text = texts.into_iter().find(|text| !text.is_empty());
        escape_controls(text.unwrap_or(self.finding.status.name()))
    }
}

impl<'a> Gate<'a> {
    /// The findings of a cell that need a known entry.
    pub fn gated_findings(self, cell: &Cell) -> Vec<&Finding> {
        let is_gated = |finding: &&Finding| finding.is_defect() && self.claims.gates(finding);
        cell.findings.iter().filter(is_gated).collect()
    }

    /// The known entries that apply to a trial on this machine. The methods below take this list
    /// as `entries`, so that it is made only once for each trial.
    pub fn entries_for(self, device: &str, op: &str) -> Vec<&'a KnownEntry> {
        let applies = |known: &&KnownEntry| {
            known.scope.has_trial(device, op) && known.when.holds(self.machine())
        };
        self.claims.known.iter().filter(applies).collect()
    }

    /// The narrowest entry that matches a finding, if the entries together name all its samples.
    /// Otherwise the error lists the samples that no entry names.
    pub(super) fn excuse<'c>(
        self,
        entries: &[&'a KnownEntry],
        cell: &Cell,
        finding: &'c Finding,
    ) -> Result<&'a KnownEntry, Vec<&'c str>> {
        let matching = self.matching_entries(entries, cell, finding);
        let is_named = |sample: &str| matching.iter().any(|known| self.names_sample(known, sample));
        let samples = finding.samples.iter().map(String::as_str);
        let unnamed: Vec<&str> = samples.filter(|sample| !is_named(sample)).collect();
        let narrowest =
            matching.iter().min_by_key(|known| (known.disclaimed, known.samples.is_none()));
        narrowest.copied().filter(|_| unnamed.is_empty()).ok_or(unnamed)
    }

    /// The entries that cover a cell and match at least one sample of its finding.
    pub fn matching_entries(
        self,
        entries: &[&'a KnownEntry],
        cell: &Cell,
        finding: &Finding,
    ) -> Vec<&'a KnownEntry> {
        let id = self.catalog().id_of(cell);
        let matches =
            |known: &&KnownEntry| known.covers(cell, id) && self.matches(known, cell, finding);
        entries.iter().copied().filter(matches).collect()
    }

    /// Whether an entry matches at least one sample of a finding. The caller checks the scope.
    pub(super) fn matches(self, known: &KnownEntry, cell: &Cell, finding: &Finding) -> bool {
        let is_described = known.describes(finding)
            || known.names_family(finding.family) && self.only_status_changed(known, cell, finding);
        let is_named = |sample: &String| self.names_sample(known, sample);
        is_described && (finding.samples.is_empty() || finding.samples.iter().any(is_named))
    }

    /// With another seed the same defect shows in other samples, so `samples` is then ignored.
    pub(super) fn names_sample(self, known: &KnownEntry, sample: &str) -> bool {
        self.context.reseeded || known.names_sample(sample)
    }
}
