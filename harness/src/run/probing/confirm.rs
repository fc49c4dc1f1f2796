//! Confirms the evidence of a failing cell in fresh workers.
//!
//! A cell's samples and its search for the smallest input all run in one worker. A kernel that keeps
//! state may therefore fail on an input that is right in any program that does not make those calls
//! first.

use opinfo_core::Cell;

use super::cell::CellProbe;
use crate::run::error::OpProblem;
use crate::worker::PooledWorker;

/// Withdraws the evidence of each finding whose smallest input is right as a worker's first call.
pub fn confirm_evidence(
    probe: &CellProbe<'_>,
    cell: &mut Cell,
    worker: &mut PooledWorker<'_>,
) -> Result<(), OpProblem> {
    // The smallest input of a cell with a workaround is not what its kernel gets.
    if cell.workaround.is_some() {
        return Ok(());
    }
    for finding in cell.findings.iter_mut().filter(|finding| finding.has_evidence_to_confirm()) {
        worker.restart();
        probe.prober.confirm_as_first_call(cell.pass, &cell.signature, finding, worker)?;
    }
    Ok(())
}
