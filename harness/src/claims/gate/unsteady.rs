//! Findings whose samples get another answer each time they run.
//!
//! The usual cause is a kernel that reads stale memory. The size of its error then means nothing,
//! so the record lets such a known defect vary in size. It still may not spread to other samples.
//!
//! The run detects this when it probes a failing cell again. A cell is not always probed again, so
//! `ErrorSize` in the core crate also makes room for large errors that merely look like garbage.

use opinfo_core::{Cell, ErrorSize, Finding, Severity, Status};

use crate::claims::model::KnownEntry;

/// The `cause` of an unsteady finding. Result files have no other field that marks one.
pub const CAUSE: &str = "answers differently each time";

/// Marks the defects of a cell that came out differently when it was probed again. This replaces
/// their evidence, because any pattern that shrinking saw in the failures was chance.
pub fn mark(cell: &mut Cell) {
    for finding in cell.findings.iter_mut().filter(|finding| finding.is_defect()) {
        finding.cause = CAUSE.into();
        finding.evidence = vec![
            "the same samples came out otherwise when run again, so a known entry needs \
             `sometimes = true`"
                .into(),
        ];
    }
}

fn is_marked(finding: &Finding) -> bool {
    finding.cause == CAUSE
}

/// Whether blessing wrote an entry for an unsteady finding, and nobody has added `sometimes = true`
/// to it yet. Without that key, the entry is stale on a run that happens to get right answers.
pub fn lacks_sometimes(known: &KnownEntry) -> bool {
    known.reason == CAUSE && !known.sometimes
}

/// The severity that a sample of a finding is compared with, given how it was `recorded`.
///
/// A sample may have been recorded in a run that did not notice the unsteadiness. If it was wrong
/// by much then, any error is allowed now, and only the number of wrong elements is compared.
pub(super) fn allowed_severity(finding: &Finding, recorded: Severity) -> Severity {
    if is_marked(finding) && recorded.status == Status::Wrong {
        return Severity { size: recorded.size.map(ErrorSize::of_stale_memory), ..recorded };
    }
    recorded
}

/// The severity that blessing records for a sample. An unsteady one gets no limit on its size.
pub fn severity_to_record(finding: &Finding, sample: &str) -> Severity {
    let severity = finding.allowance(sample);
    match is_marked(finding) {
        true => Severity { size: severity.size.and(Some(ErrorSize::UNLIMITED)), ..severity },
        false => severity,
    }
}

/// Whether a sample was recorded as unsteady. A later blessing must keep that, even if it happens
/// to see the same answer twice.
pub fn was_recorded_as_unsteady(recorded: Severity) -> bool {
    recorded.size == Some(ErrorSize::UNLIMITED)
}
