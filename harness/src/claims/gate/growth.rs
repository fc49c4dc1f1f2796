//! Compares known defects with the record, so that they can neither spread nor grow.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Finding, Severity, Status};

use super::context::Gate;
use super::unsteady;
use crate::claims::model::KnownEntry;
use crate::claims::record::SectionKey;

/// A failing sample that some known entry excuses.
pub struct ExcusedSample<'a, 'c> {
    pub name: &'c str,
    /// The entries that match the sample's finding and name the sample.
    pub entries: Vec<&'a KnownEntry>,
    pub comparison: RecordComparison,
}

/// How an excused sample compares with the record. A `Severity` here is the recorded one.
#[derive(Clone, Copy, PartialEq)]
pub enum RecordComparison {
    /// The record does not apply to the sample, for example because it fails only sometimes.
    Exempt,
    /// The sample's entry or its trial has not been blessed yet.
    Unrecorded,
    /// The sample is no worse than recorded.
    Allowed(Severity),
    /// The sample is not in the record, but is so nearly right that another CPU may be the cause.
    Marginal,
    /// The sample is not in the record, so the defect has spread.
    Spread,
    /// The sample is clearly worse than recorded.
    Grown(Severity),
}

/// The samples of a known finding that fail more than the record allows.
pub struct Growth<'a> {
    pub cell: &'a Cell,
    pub finding: &'a Finding,
    /// Each sample's name and recorded severity, which is `None` if the sample did not fail then.
    pub samples: Vec<(&'a str, Option<Severity>)>,
}

impl<'c> Growth<'c> {
    /// The growth among the excused samples of a finding, if there is any.
    pub fn among(
        excused: &[ExcusedSample<'_, 'c>],
        cell: &'c Cell,
        finding: &'c Finding,
    ) -> Option<Self> {
        let grown = excused.iter().filter_map(|sample| match sample.comparison {
            RecordComparison::Spread => Some((sample.name, None)),
            RecordComparison::Grown(was) => Some((sample.name, Some(was))),
            _ => None,
        });
        let samples: Vec<_> = grown.collect();
        (!samples.is_empty()).then_some(Self { cell, finding, samples })
    }
}

impl<'a> Gate<'a> {
    /// The samples of a finding that some entry excuses, each compared with the record.
    pub fn excused_samples<'c>(
        self,
        entries: &[&'a KnownEntry],
        cell: &Cell,
        finding: &'c Finding,
    ) -> Vec<ExcusedSample<'a, 'c>> {
        let matching = self.matching_entries(entries, cell, finding);
        let mut excused = Vec::new();
        for name in &finding.samples {
            let mut entries = matching.clone();
            entries.retain(|known| self.names_sample(known, name));
            if !entries.is_empty() {
                let comparison = self.compare_with_record(&entries, cell, finding, name);
                excused.push(ExcusedSample { name, entries, comparison });
            }
        }
        excused
    }

    fn compare_with_record(
        self,
        excusing: &[&KnownEntry],
        cell: &Cell,
        finding: &Finding,
        sample: &str,
    ) -> RecordComparison {
        if !self.context.has_usual_samples() || !excusing.iter().all(|k| k.can_be_recorded()) {
            return RecordComparison::Exempt;
        }
        let now = finding.severity(sample);
        let recorded = || self.recorded_here(cell, finding);
        let earlier = || recorded().filter_map(|samples| samples.get(sample).copied());

        let is_no_worse =
            |was| !now.is_clearly_worse_than(unsteady::allowed_severity(finding, was));
        // An entry that lists several statuses says that one fault shows in all those ways. An
        // overflow, for example, panics in a dev build and wraps in a release build.
        let is_same_fault = |was: Severity| {
            !(was.has_result() && now.has_result())
                && excusing.iter().any(|known| known.statuses.contains(&was.status))
        };
        // Only some refusals of a `partial` cell are put to the library's `supports`, and a narrowed
        // run may ask about another.
        let is_same_refusal =
            |was: Severity| (was.status, now.status) == (Status::Partial, Status::Refused);
        let is_allowed =
            |&was: &Severity| is_no_worse(was) || is_same_fault(was) || is_same_refusal(was);
        if let Some(was) = earlier().find(is_allowed) {
            return RecordComparison::Allowed(was);
        }

        let is_blessed = |known: &&KnownEntry| {
            let key = SectionKey::new(&cell.device, &cell.op, known.when.to_string());
            known.is_recorded && self.claims.record.sections.contains_key(&key)
        };
        if !excusing.iter().all(is_blessed) {
            return RecordComparison::Unrecorded;
        }
        if let Some(was) = earlier().next() {
            return RecordComparison::Grown(was);
        }

        // A panic that only a dev build has can hide a known wrong result from the record. That
        // result is not new when a release build shows it.
        let anywhere = self.recorded_anywhere(cell, finding);
        if anywhere.filter_map(|(_, samples)| samples.get(sample)).any(|was| !was.has_result()) {
            return RecordComparison::Exempt;
        }
        // After a few crashes or hangs, the whole run sends no more samples of their kind.
        if self.context.narrowed
            && matches!(now.status, Status::Crashed | Status::Hung)
            && recorded().flat_map(BTreeMap::values).any(|was| was.status == now.status)
        {
            return RecordComparison::Exempt;
        }
        let has_recorded_value_errors =
            || recorded().flat_map(BTreeMap::values).any(|was| was.size.is_some());
        match now.is_marginal() && has_recorded_value_errors() {
            true => RecordComparison::Marginal,
            false => RecordComparison::Spread,
        }
    }
}
