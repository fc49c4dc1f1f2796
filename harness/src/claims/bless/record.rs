//! Brings the record up to date with measured cells.

use std::collections::BTreeSet;

use opinfo_core::{Cell, ErrorSize, Finding, Severity};

use super::Bless;
use crate::claims::UNSTEADY;
use crate::claims::file::Record;
use crate::claims::file::record::Heading;
use crate::claims::gate::{Gate, Standing, same_trial};

/// What stands in the record for a finding that names no sample.
const NO_SAMPLE: &str = "-";

impl Bless {
    /// `gate` has the blessed claims, and the record as it was.
    pub fn record(self, gate: Gate<'_>, cells: &[Cell]) -> Record {
        let (mut record, catalog) = (gate.claims.record.clone(), &gate.conditions.catalog);
        if !gate.conditions.has_usual_samples() {
            return record;
        }
        for trial in cells.chunk_by(same_trial) {
            self.record_trial(&mut record, gate, trial);
        }
        record.sections.retain(|Heading { device, op, when }, section| {
            let Some(bound) = catalog.ops.get(op).filter(|_| catalog.devices.contains_key(device))
            else {
                return false;
            };
            section.unjudged.retain(|cell| bound.cells.contains(cell));
            section.failing.retain(|(cell, _), _| bound.cells.contains(cell));
            let has_entry = gate.claims.known.iter().any(|known| {
                known.is_steady()
                    && known.scope.has_trial(device, op)
                    && known.when.to_string() == *when
            });
            has_entry || !section.unjudged.is_empty()
        });
        record
    }

    fn record_trial(self, record: &mut Record, gate: Gate<'_>, trial: &[Cell]) {
        let Cell { device, op, .. } = &trial[0];
        let (entries, heading) = (gate.entries(device, op), |when| Heading::new(device, op, when));
        let key = |cell: &Cell| (cell.pass, cell.signature.clone());
        // A narrowed run cannot say that the other samples pass, so it only adds to a section.
        if gate.conditions.is_default() {
            let probed: BTreeSet<_> = trial.iter().map(key).collect();
            for when in entries.iter().map(|known| known.when.to_string()).chain([String::new()]) {
                let section = record.sections.entry(heading(when)).or_default();
                section.failing.retain(|(cell, _), _| !probed.contains(cell));
                section.unjudged.retain(|cell| !probed.contains(cell));
            }
            let claimed = gate.claims.claimed(device, op, &gate.conditions.machine);
            let is_claimed =
                |cell: &&Cell| claimed.contains(&key(cell)) || cell.workaround.is_some();
            let unjudged = trial.iter().filter(|cell| cell.is_unjudged()).filter(is_claimed);
            record
                .sections
                .entry(heading(String::new()))
                .or_default()
                .unjudged
                .extend(unjudged.map(key));
        }
        for cell in trial {
            for finding in gate.gating(cell) {
                let mut standings = gate.standings(&entries, cell, finding);
                // Its entry would otherwise stay unrecorded, and excuse any sample that fails later.
                if finding.samples.is_empty() {
                    let mut excusing = gate.matching(&entries, cell, finding);
                    excusing.retain(|known| known.is_steady());
                    let is_known = !excusing.is_empty();
                    standings.extend(is_known.then_some((
                        NO_SAMPLE,
                        excusing,
                        Standing::Unrecorded,
                    )));
                }
                for (sample, excusing, standing) in standings {
                    // Blessing on another machine must leave what only this one shows.
                    let when = excusing.iter().map(|known| known.when.to_string()).max();
                    let section = record.sections.get_mut(&heading(when.unwrap_or_default()));
                    if let Some((section, severity)) =
                        section.zip(self.severity(finding, sample, standing))
                    {
                        let samples =
                            section.failing.entry((key(cell), finding.family)).or_default();
                        samples.insert(sample.to_owned(), severity);
                    }
                }
            }
        }
    }

    /// What to record of a failing sample, if anything.
    fn severity(self, finding: &Finding, sample: &str, standing: Standing) -> Option<Severity> {
        let mut now = finding.allowance(sample);
        if finding.cause == UNSTEADY {
            now.size = now.size.and(Some(ErrorSize::UNLIMITED));
        }
        match standing {
            Standing::Unsteady => None,
            // Figures that wander a little would otherwise change the file at every blessing.
            Standing::Recorded(was)
                if was.status == now.status && !was.is_clearly_worse_than(now) =>
            {
                Some(was)
            }
            Standing::Recorded(was) if was.size == Some(ErrorSize::UNLIMITED) => Some(was),
            Standing::Spread if self == Self::Claims => None,
            Standing::Grown(was) if self == Self::Claims => Some(was),
            _ => Some(now),
        }
    }
}
