//! Decides whether a cell needs its workaround, from one measurement with it and one without.

use super::loss::CastLoss;
use crate::declare::Workaround;
use crate::result::{Cell, Finding, Need, Status, WorkaroundUse};
use crate::tensor::DType;

/// The cell to report. `native` was measured without the workaround, and `helped` with it.
pub(super) fn compare(
    workaround: &Workaround,
    through: Vec<DType>,
    native: Cell,
    helped: Cell,
    loss: &CastLoss,
) -> Cell {
    let mends_nothing = || native.findings.iter().all(|finding| remains_in(&helped, finding));
    let (need, detail) = if works(&native) && (mends_nothing() || !works(&helped)) {
        (Need::Obsolete, None)
    } else if !works(&helped) {
        let first = helped.findings.iter().min_by_key(|finding| finding.family);
        (
            Need::Insufficient,
            first.map(|finding| format!("{}: {}", finding.status, finding.message)),
        )
    } else {
        match loss.describe(native.signature.dtype, &through) {
            Some(loss) => (Need::Lossy, Some(loss)),
            None => (Need::Needed, None),
        }
    };
    let used = WorkaroundUse {
        name: workaround.name.clone(),
        reason: workaround.reason.clone(),
        through,
        need,
        native: native.status,
        works_natively: works(&native),
        claimed_natively: false,
        detail,
        accepts_loss: workaround.accepts_loss,
    };
    // A run without all `basic` samples, such as a rerun of one sample, cannot be sure of the need.
    // It reports the cell with the workaround, so that it shows what the whole run showed.
    let reported = if used.helps() || helped.works.is_none() { helped } else { native };
    Cell { workaround: Some(used), ..reported }
}

/// In a run without all `basic` samples, a cell counts as working if the samples that ran did.
fn works(cell: &Cell) -> bool {
    cell.works.unwrap_or(matches!(cell.status, Status::Imprecise | Status::Unchecked | Status::Ok))
}

/// Whether every sample of a finding fails with the same status in `cell`.
fn remains_in(cell: &Cell, finding: &Finding) -> bool {
    let is_alike =
        |other: &&Finding| (other.status, other.family) == (finding.status, finding.family);
    let fails =
        |sample| cell.findings.iter().filter(is_alike).any(|other| other.samples.contains(sample));
    finding.samples.iter().all(fails)
}
