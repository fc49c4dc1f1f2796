//! Records the paths to the smallest inputs of a cell's known defects.
//!
//! A smallest input is at the very edge of a defect, so it may fail on one machine and pass on
//! another. The record must not change with the machine that blesses. So a path that still fits its
//! sample is replaced only when the cell's failing samples change too.

use opinfo_core::{Cell, ErrorSize, Family, Finding};

use super::sections::{keys_here, section_of};
use crate::claims::gate::{ExcusedSample, Gate, Growth, RecordComparison};
use crate::claims::model::KnownEntry;
use crate::claims::record::{Record, SectionKey};
use crate::config::BlessLevel;
use crate::suite::cell_key;

/// `record` must already have the cell's failing samples, and `gate` must have the old record.
pub(super) fn update_shrink_paths(
    record: &mut Record,
    level: BlessLevel,
    gate: Gate<'_>,
    entries: &[&KnownEntry],
    cell: &Cell,
) {
    let (key, sections) = (cell_key(cell), keys_here(entries, cell));
    let findings = gate.gated_findings(cell);
    let fails_as_before = !findings.is_empty()
        && sections.iter().all(|section| fails_alike([&gate.claims.record, record], section, cell));
    // The gate follows no path in a cell that has a defect outside its samples.
    let follows_paths = findings.iter().all(|finding| !finding.samples.is_empty());
    let mut paths = Vec::new();
    for finding in findings {
        let excused = gate.excused_samples(entries, cell, finding);
        // A defect that this blessing does not accept leaves the record as it is.
        if level == BlessLevel::Claims && Growth::among(&excused, cell, finding).is_some() {
            return;
        }
        let is_recorded = |sample: &ExcusedSample| sample.comparison != RecordComparison::Exempt;
        if let (Some(path), Some(first)) = (&finding.shrink_path, excused.first())
            && follows_paths
            && excused.iter().all(is_recorded)
        {
            let old = finding.unconfirmed_path.as_ref().filter(|_| fails_as_before);
            paths.push((section_of(cell, first), old.unwrap_or(path)));
        }
    }

    // Where a condition does not hold, other samples may fail first. And stale memory gives NaN in
    // one run and a number in the next. Findings that come and go must not change the record.
    let findings_vary = paths.iter().any(|(section, _)| !section.when.is_empty())
        || cell.findings.iter().any(looks_like_stale_memory);
    let is_in_record = |(section, path): &(SectionKey, &String)| {
        let recorded = record.sections.get(section).and_then(|at| at.shrink_paths.get(&key));
        recorded.is_some_and(|recorded| recorded.contains(*path))
    };
    if findings_vary && fails_as_before && paths.iter().any(is_in_record) {
        return;
    }
    for section in sections {
        let recorded = &mut record.sections.entry(section.clone()).or_default().shrink_paths;
        recorded.remove(&key);
        for &(_, path) in paths.iter().filter(|(at, _)| *at == section) {
            recorded.entry(key.clone()).or_default().insert(path.clone());
        }
    }
}

fn looks_like_stale_memory(finding: &Finding) -> bool {
    let mut allowed = finding.samples.iter().filter_map(|sample| finding.allowance(sample).size);
    allowed.any(|size| size.error == ErrorSize::UNLIMITED.error)
}

/// Whether a section says the same of a cell's failing samples in both records.
fn fails_alike(records: [&Record; 2], section: &SectionKey, cell: &Cell) -> bool {
    Family::ALL.iter().all(|&family| {
        let wanted = (cell_key(cell), family);
        let [old, new] = records.map(|record| record.sections.get(section)?.failing.get(&wanted));
        old == new
    })
}
