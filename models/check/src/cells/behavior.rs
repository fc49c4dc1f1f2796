//! What the findings of one cell mean for a model.

use opinfo_core::{Cell, Family, Finding, Status};
use opinfo_reports::matrix::InputKind;

use crate::report::Defect;

/// Whether the cell answers ordinary input, rightly or not.
pub fn runs(cell: &Cell) -> bool {
    cell.status != Status::Refused && finding_without_answer(cell).is_none()
}

/// Whether the cell gives no answer to ordinary input, or a wrong one.
pub fn blocks(cell: &Cell) -> bool {
    cell.status == Status::Refused || blocking_finding(cell).is_some()
}

/// The finding that shows why the cell blocks a model. A missing answer goes before a wrong one.
pub fn blocking_finding(cell: &Cell) -> Option<&Finding> {
    let is_wrong = |finding: &&Finding| finding.status == Status::Wrong && is_ordinary(finding);
    finding_without_answer(cell).or_else(|| cell.findings.iter().find(is_wrong))
}

/// Whether a finding is on ordinary input, which decides a cell's grade too.
pub fn is_ordinary(finding: &Finding) -> bool {
    InputKind::of(finding.family) == InputKind::Ordinary
}

fn finding_without_answer(cell: &Cell) -> Option<&Finding> {
    use Status::{Crashed, Hung, Panicked, Refused};
    cell.findings.iter().find(|finding| {
        cell.status == Refused
            || is_ordinary(finding) && matches!(finding.status, Hung | Crashed | Panicked | Refused)
    })
}

/// The cell's defects, apart from those on invalid input, which a valid model never passes.
pub fn defects(cell: &Cell) -> Vec<Defect> {
    let matters =
        |finding: &&Finding| finding.status.is_defect() && finding.family != Family::Invalid;
    let defect = |finding: &Finding| Defect {
        status: finding.status,
        family: finding.family,
        inputs: describe_inputs(finding.family),
        evidence: finding.evidence.clone(),
        reason: finding.known.as_ref().unwrap_or(&finding.cause).clone(),
        smallest: finding.smallest.clone(),
        message: finding.message.clone(),
    };
    cell.findings.iter().filter(matters).map(defect).collect()
}

/// A sentence about the workaround that the cell needs, if it needs one.
pub fn workaround_remark(cell: &Cell) -> Option<String> {
    let workaround = cell.workaround.as_ref().filter(|workaround| workaround.helps())?;
    let loss = workaround.detail.as_ref().map(|loss| format!("; {loss}")).unwrap_or_default();
    Some(format!("it needs the workaround {:?}: {}{loss}", workaround.name, workaround.reason))
}

fn describe_inputs(family: Family) -> &'static str {
    match family {
        Family::Basic => "ordinary input",
        Family::Exact => "small integers",
        Family::Shape => "some shapes or attributes",
        Family::Layout => "strided operands",
        Family::Long => "axes of thousands of elements",
        Family::Range => "very large or very small values",
        Family::Special => "NaN, infinities, zeros or ties",
        _ => "some values",
    }
}
