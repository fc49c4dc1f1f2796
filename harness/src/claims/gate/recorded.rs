//! Looks up what the record says about the samples of a finding.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Finding, Severity, Status};

use super::context::Gate;
use crate::claims::model::KnownEntry;
use crate::claims::record::SectionKey;
use crate::suite::cell_key;

/// How badly each sample of one cell and family failed, by the sample's name.
type RecordedSamples = BTreeMap<String, Severity>;

impl<'a> Gate<'a> {
    /// The recorded samples of a finding's cell and family, from each section whose condition holds
    /// on this machine.
    pub(super) fn recorded_here(
        self,
        cell: &Cell,
        finding: &Finding,
    ) -> impl Iterator<Item = &'a RecordedSamples> {
        let anywhere = self.recorded_anywhere(cell, finding);
        anywhere.filter_map(move |(key, samples)| self.section_holds(key).then_some(samples))
    }

    /// The recorded samples of a finding's cell and family, from every section of its trial.
    pub(super) fn recorded_anywhere(
        self,
        cell: &Cell,
        finding: &Finding,
    ) -> impl Iterator<Item = (&'a SectionKey, &'a RecordedSamples)> {
        let wanted = (cell_key(cell), finding.family);
        let sections = self.claims.record.sections_of(&cell.device, &cell.op);
        sections.filter_map(move |(key, section)| Some((key, section.failing.get(&wanted)?)))
    }

    /// A section has its condition only as text, so it is tested through an entry with that text.
    pub(super) fn section_holds(self, key: &SectionKey) -> bool {
        let has_condition = |known: &KnownEntry| {
            known.when.holds(self.machine()) && known.when.to_string() == key.when
        };
        key.when.is_empty() || self.claims.known.iter().any(has_condition)
    }

    /// Whether a finding has merely moved between `wrong` and `imprecise` since it was recorded,
    /// with no sample clearly worse.
    ///
    /// An improvement or another CPU can do that, and neither should fail the gate, so the entry
    /// for the old status still matches. While blessing it does not match, so that blessing
    /// corrects it.
    pub(super) fn only_status_changed(
        self,
        known: &KnownEntry,
        cell: &Cell,
        finding: &Finding,
    ) -> bool {
        let is_no_worse = |sample: &String| {
            let now = finding.severity(sample);
            let recorded = self.recorded_here(cell, finding);
            recorded.filter_map(|samples| samples.get(sample)).any(|&was| {
                was.status != now.status
                    && known.statuses.contains(&was.status)
                    && was.size.is_some()
                    && !now.is_clearly_worse_than(was)
            })
        };
        matches!(finding.status, Status::Wrong | Status::Imprecise)
            && known.is_recorded
            && !finding.sizes.is_empty()
            && !self.context.blesses
            && self.context.has_usual_samples()
            && finding.samples.iter().all(is_no_worse)
    }
}
