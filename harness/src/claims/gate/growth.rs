//! Holds known defects to the record, so that they can neither spread nor grow.

use std::collections::BTreeMap;

use opinfo_core::{Cell, ErrorSize, Finding, Severity, Status};

use super::Gate;
use crate::claims::UNSTEADY;
use crate::claims::file::Known;
use crate::claims::file::record::Heading;

/// The samples of a known finding that fail more than the record allows.
pub struct Growth<'a> {
    pub cell: &'a Cell,
    pub finding: &'a Finding,
    /// Each with how it was recorded, or with `None` if it did not fail then.
    pub samples: Vec<(&'a str, Option<Severity>)>,
}

/// How a failing sample that some entry excuses stands with the record.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It fails by chance, or gave no result where it was blessed, so the record cannot hold it.
    Unsteady,
    /// Its entry or its trial has not been blessed yet.
    Unrecorded,
    Recorded(Severity),
    /// It is new, but so nearly right that it may be the CPU's doing.
    Marginal,
    Spread,
    Grown(Severity),
}

impl<'a> Gate<'a> {
    /// `excusing` are the entries that match the finding and name the sample.
    pub fn standing(
        self,
        excusing: &[&Known],
        cell: &Cell,
        finding: &Finding,
        sample: &str,
    ) -> Standing {
        if !self.conditions.has_usual_samples() || excusing.iter().any(|known| !known.is_steady()) {
            return Standing::Unsteady;
        }
        let now = finding.severity(sample);
        let recorded = || self.recorded(cell, finding);
        // The author of an entry with several statuses says that one fault shows in all those ways,
        // as an overflow panics in one build and wraps in another.
        let is_same_fault = |was: Severity| {
            !(was.has_result() && now.has_result())
                && excusing.iter().any(|known| known.statuses.contains(&was.status))
        };
        let earlier = || recorded().filter_map(|samples| samples.get(sample).copied());
        let is_held = |known: &&Known| {
            let heading = Heading::new(&cell.device, &cell.op, known.when.to_string());
            known.is_recorded && self.claims.record.sections.contains_key(&heading)
        };
        let is_beside_its_like =
            || recorded().flat_map(BTreeMap::values).any(|was| was.size.is_some());
        // A panic that only a dev build has can hide a known wrong result, which release then shows.
        let was_hidden = || {
            let anywhere = self.recorded_anywhere(cell, finding);
            anywhere.filter_map(|(_, samples)| samples.get(sample)).any(|was| !was.has_result())
        };
        // Where a second run gave other numbers, a large error has no size to be held to.
        let is_worse =
            |was: Severity| match finding.cause == UNSTEADY && was.status == Status::Wrong {
                true => now.is_clearly_worse_than(Severity {
                    size: was.size.map(ErrorSize::of_stale_memory),
                    ..was
                }),
                false => now.is_clearly_worse_than(was),
            };
        match earlier().find(|&was| !is_worse(was) || is_same_fault(was)) {
            Some(was) => Standing::Recorded(was),
            None if !excusing.iter().all(is_held) => Standing::Unrecorded,
            None => match earlier().next() {
                Some(was) => Standing::Grown(was),
                None if was_hidden() => Standing::Unsteady,
                None if now.is_marginal() && is_beside_its_like() => Standing::Marginal,
                None => Standing::Spread,
            },
        }
    }

    /// The recorded samples of a finding's cell and family, for each condition that holds here.
    fn recorded(
        self,
        cell: &Cell,
        finding: &Finding,
    ) -> impl Iterator<Item = &'a BTreeMap<String, Severity>> {
        let anywhere = self.recorded_anywhere(cell, finding);
        anywhere.filter_map(move |(heading, samples)| self.holds(heading).then_some(samples))
    }

    fn recorded_anywhere(
        self,
        cell: &Cell,
        finding: &Finding,
    ) -> impl Iterator<Item = (&'a Heading, &'a BTreeMap<String, Severity>)> {
        let key = ((cell.pass, cell.signature.clone()), finding.family);
        let from = self
            .claims
            .record
            .sections
            .range(Heading::new(&cell.device, &cell.op, String::new())..);
        let own = from
            .take_while(|(heading, _)| (&heading.device, &heading.op) == (&cell.device, &cell.op));
        own.filter_map(move |(heading, section)| Some((heading, section.failing.get(&key)?)))
    }

    /// Whether the condition of a section holds on this machine.
    pub fn holds(self, heading: &Heading) -> bool {
        let states_it = |known: &Known| {
            known.when.holds(&self.conditions.machine) && known.when.to_string() == heading.when
        };
        heading.when.is_empty() || self.claims.known.iter().any(states_it)
    }

    /// Whether a finding is `imprecise` only on samples that were recorded as `wrong`, or `wrong`
    /// only on such as were `imprecise` and have not clearly grown. Their entry then still holds, so
    /// that neither an improvement nor another CPU fails the gate. Blessing sets the entry right.
    pub(super) fn has_changed_status(self, known: &Known, cell: &Cell, finding: &Finding) -> bool {
        let is_no_worse = |sample: &String| {
            let now = finding.severity(sample);
            self.recorded(cell, finding).filter_map(|samples| samples.get(sample)).any(|&was| {
                was.status != now.status
                    && known.statuses.contains(&was.status)
                    && was.size.is_some()
                    && !now.is_clearly_worse_than(was)
            })
        };
        matches!(finding.status, Status::Wrong | Status::Imprecise)
            && known.is_recorded
            && !finding.sizes.is_empty()
            && !self.conditions.blesses
            && self.conditions.has_usual_samples()
            && finding.samples.iter().all(is_no_worse)
    }

    /// How each sample of a finding stands, with the entries that excuse it.
    pub fn standings<'c>(
        self,
        entries: &[&'a Known],
        cell: &'c Cell,
        finding: &'c Finding,
    ) -> Vec<(&'c str, Vec<&'a Known>, Standing)> {
        let matching = self.matching(entries, cell, finding);
        let standings = finding.samples.iter().filter_map(|sample| {
            let mut excusing = matching.clone();
            excusing.retain(|known| self.names(known, sample));
            let standing =
                (!excusing.is_empty()).then(|| self.standing(&excusing, cell, finding, sample))?;
            Some((&**sample, excusing, standing))
        });
        standings.collect()
    }

    /// What has grown of a finding, and whether some of it is not recorded yet.
    pub(super) fn growth<'c>(
        self,
        entries: &[&'a Known],
        cell: &'c Cell,
        finding: &'c Finding,
    ) -> (Option<Growth<'c>>, bool) {
        let standings = self.standings(entries, cell, finding);
        let grown = standings.iter().filter_map(|&(sample, _, standing)| match standing {
            Standing::Spread => Some((sample, None)),
            Standing::Grown(was) => Some((sample, Some(was))),
            _ => None,
        });
        let samples: Vec<_> = grown.collect();
        let is_unrecorded = standings.iter().any(|sample| sample.2 == Standing::Unrecorded);
        ((!samples.is_empty()).then_some(Growth { cell, finding, samples }), is_unrecorded)
    }
}
