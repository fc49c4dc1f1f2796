//! Brings the record up to date with measured cells.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Family, Finding, Severity};

use super::sections::{keys_here, section_of};
use super::shrink_paths::update_shrink_paths;
use crate::claims::gate::{ExcusedSample, Gate, RecordComparison, unsteady};
use crate::claims::model::KnownEntry;
use crate::claims::record::{NO_SAMPLE, Record, SectionKey};
use crate::config::BlessLevel;
use crate::suite::{cell_key, same_trial};

/// The new record. `gate` must have the claims as blessing left them, and the old record.
pub fn update_record(level: BlessLevel, gate: Gate<'_>, cells: &[Cell]) -> Record {
    let mut record = gate.claims.record.clone();
    if !gate.context.has_usual_samples() {
        return record;
    }
    for trial in cells.chunk_by(same_trial) {
        let entries = gate.entries_for(&trial[0].device, &trial[0].op);
        // A narrowed run cannot tell that the samples it left out pass, so it only adds samples.
        if gate.context.is_default() {
            clear_cells(&mut record, &entries, trial);
            add_unjudged_cells(&mut record, gate, trial);
        }
        for cell in trial {
            for finding in gate.gated_findings(cell) {
                add_finding(&mut record, level, gate, &entries, cell, finding);
            }
            if gate.context.is_default() {
                update_shrink_paths(&mut record, level, gate, &entries, cell);
            }
        }
    }
    remove_obsolete(&mut record, gate);
    record
}

/// Gives a trial a section for each condition that holds here, and forgets what those sections say
/// about the cells that ran. A whole run has no `huge` samples, so those stay.
fn clear_cells(record: &mut Record, entries: &[&KnownEntry], trial: &[Cell]) {
    let probed: BTreeSet<_> = trial.iter().map(cell_key).collect();
    for key in keys_here(entries, &trial[0]) {
        let section = record.sections.entry(key).or_default();
        section
            .failing
            .retain(|(cell, family), _| !probed.contains(cell) || *family == Family::Huge);
        section.unjudged.retain(|cell| !probed.contains(cell));
    }
}

fn add_unjudged_cells(record: &mut Record, gate: Gate<'_>, trial: &[Cell]) {
    let Cell { device, op, .. } = &trial[0];
    let claimed = gate.claimed(device, op);
    let is_claimed = |cell: &&Cell| claimed.contains(&cell_key(cell)) || cell.workaround.is_some();
    let unjudged = trial.iter().filter(|cell| cell.is_unjudged()).filter(is_claimed);
    let section = record.sections.entry(SectionKey::unconditional(device, op)).or_default();
    section.unjudged.extend(unjudged.map(cell_key));
}

fn add_finding(
    record: &mut Record,
    level: BlessLevel,
    gate: Gate<'_>,
    entries: &[&KnownEntry],
    cell: &Cell,
    finding: &Finding,
) {
    let mut excused = gate.excused_samples(entries, cell, finding);
    // A finding without samples is recorded too. Its entry would otherwise count as unrecorded
    // forever, and excuse any sample that fails later.
    if finding.samples.is_empty() {
        let mut entries = gate.matching_entries(entries, cell, finding);
        entries.retain(|known| known.can_be_recorded());
        if !entries.is_empty() {
            let comparison = RecordComparison::Unrecorded;
            excused.push(ExcusedSample { name: NO_SAMPLE, entries, comparison });
        }
    }
    for sample in excused {
        if let Some(section) = record.sections.get_mut(&section_of(cell, &sample))
            && let Some(severity) = new_severity(level, finding, &sample)
        {
            let samples = section.failing.entry((cell_key(cell), finding.family)).or_default();
            samples.insert(sample.name.to_owned(), severity);
        }
    }
}

/// What to record for a failing sample, or `None` to leave it out.
fn new_severity(
    level: BlessLevel,
    finding: &Finding,
    sample: &ExcusedSample<'_, '_>,
) -> Option<Severity> {
    let now = unsteady::severity_to_record(finding, sample.name);
    // Only a clear improvement is recorded. Figures that vary a little would otherwise change the
    // file at every blessing.
    let is_about_the_same =
        |was: Severity| was.status == now.status && !was.is_clearly_worse_than(now);
    match sample.comparison {
        RecordComparison::Exempt => None,
        RecordComparison::Allowed(was)
            if is_about_the_same(was) || unsteady::was_recorded_as_unsteady(was) =>
        {
            Some(was)
        }
        RecordComparison::Spread if level == BlessLevel::Claims => None,
        RecordComparison::Grown(was) if level == BlessLevel::Claims => Some(was),
        _ => Some(now),
    }
}

/// Removes the trials and cells that the catalog has lost, and the sections that have neither a
/// known entry nor an unjudged cell.
fn remove_obsolete(record: &mut Record, gate: Gate<'_>) {
    let catalog = gate.catalog();
    record.sections.retain(|SectionKey { device, op, when }, section| {
        let Some(registered) = catalog.ops.get(op) else { return false };
        section.unjudged.retain(|cell| registered.cells.contains(cell));
        section.failing.retain(|(cell, _), _| registered.cells.contains(cell));
        section.shrink_paths.retain(|cell, _| registered.cells.contains(cell));
        let has_entry = gate.claims.known.iter().any(|known| {
            known.can_be_recorded()
                && known.scope.has_trial(device, op)
                && known.when.to_string() == *when
        });
        catalog.devices.contains_key(device) && (has_entry || !section.unjudged.is_empty())
    });
}
