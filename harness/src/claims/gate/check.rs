//! Runs all the gate's checks on measured cells.

use std::mem;

use opinfo_core::{Cell, Finding};

use super::context::Gate;
use super::growth::{Growth, RecordComparison};
use super::matching::UnknownDefect;
use super::outcome::GateOutcome;
use crate::claims::model::KnownEntry;
use crate::suite::{cell_key, same_trial};

impl<'a> Gate<'a> {
    /// Finds every disagreement between the cells and the claims.
    pub fn check<'c>(self, cells: &'c [Cell]) -> GateOutcome<'c> {
        let mut outcome = GateOutcome {
            stale: self.stale_entries(cells),
            workarounds: self.workaround_faults(cells),
            ..GateOutcome::default()
        };
        for trial in cells.chunk_by(same_trial) {
            let Cell { device, op, .. } = &trial[0];
            let (claimed, entries) = (self.claimed(device, op), self.entries_for(device, op));
            let earlier_defects = outcome.defects.len();
            for cell in trial {
                self.check_claim(cell, claimed.contains(&cell_key(cell)), &mut outcome);
                self.check_findings(cell, &entries, &mut outcome);
            }
            let missing = self.missing_constraints(trial, &outcome.defects[earlier_defects..]);
            outcome.missing_constraints.extend(missing);
            outcome.stale_constraints.extend(self.stale_constraints(trial));
        }
        outcome
    }

    fn check_claim<'c>(self, cell: &'c Cell, is_claimed: bool, outcome: &mut GateOutcome<'c>) {
        match cell.works_natively() {
            Some(true) if !is_claimed => outcome.missing_claims.push(cell),
            Some(_) if is_claimed && cell.is_refused_natively() => outcome.false_claims.push(cell),
            // `None` means that the `basic` samples did not run. A refusal of the other samples
            // says little about the dtype.
            _ => {}
        }
        outcome.other_returns.extend(self.other_returns(cell, is_claimed));
        let is_shown_as_right = self.context.keeps_support
            && (is_claimed || cell.workaround.is_some())
            && !self.claims.record.is_unjudged(self.catalog().id_of(cell));
        if cell.is_unjudged() && is_shown_as_right && self.context.is_default() {
            outcome.unjudged.push(cell);
        }
    }

    fn check_findings<'c>(
        self,
        cell: &'c Cell,
        entries: &[&'a KnownEntry],
        outcome: &mut GateOutcome<'c>,
    ) {
        for finding in self.gated_findings(cell) {
            if let Err(samples) = self.excuse(entries, cell, finding) {
                outcome.defects.push(UnknownDefect { cell, finding, samples });
            }
            let excused = self.excused_samples(entries, cell, finding);
            outcome.grown.extend(Growth::among(&excused, cell, finding));
            if excused.iter().any(|sample| sample.comparison == RecordComparison::Unrecorded) {
                outcome.unrecorded.push(cell);
            }
        }
    }

    /// Notes in each cell whether it is claimed, and in each finding the reason of the known entry
    /// that excuses it. The result file keeps both.
    pub fn annotate(self, cells: &mut [Cell]) {
        for trial in cells.chunk_by_mut(same_trial) {
            let Cell { device, op, .. } = &trial[0];
            let (claimed, entries) = (self.claimed(device, op), self.entries_for(device, op));
            for cell in trial {
                cell.claimed = claimed.contains(&cell_key(cell));
                // A workaround claims the cells that it covers.
                if let Some(used) = &mut cell.workaround {
                    used.claimed_natively = mem::replace(&mut cell.claimed, true);
                }
                for index in 0..cell.findings.len() {
                    let known = self.known_as(&entries, cell, &cell.findings[index]);
                    cell.findings[index].known = known.map(|known| known.reason.clone());
                    cell.findings[index].intended = known.and_then(|known| known.intended.clone());
                }
            }
        }
    }

    /// The entry that excuses a finding, unless the finding has grown.
    fn known_as(
        self,
        entries: &[&'a KnownEntry],
        cell: &Cell,
        finding: &Finding,
    ) -> Option<&'a KnownEntry> {
        let known = self.excuse(entries, cell, finding).ok()?;
        let has_grown = self.claims.gates(finding)
            && Growth::among(&self.excused_samples(entries, cell, finding), cell, finding)
                .is_some();
        (!has_grown).then_some(known)
    }
}
