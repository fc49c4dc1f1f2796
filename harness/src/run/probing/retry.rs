//! Probes a cell again on a fresh worker before it fails the gate.
//!
//! The retry tells three cases apart. The cell fails again, so the defect is its own. Or an earlier
//! cell damaged the first worker, and is to blame. Or the cell is unsteady: it fails by chance.

use std::time::Instant;

use opinfo_core::{Cell, Finding, Status};

use super::cell::CellProbe;
use super::confirm::confirm_evidence;
use super::damage::DamageSearch;
use crate::claims::gate::unsteady;
use crate::run::error::OpProblem;
use crate::worker::{OpCell, PooledWorker};

/// Probes a cell, and retries it if need be. Returns `None` if the run selects no sample of it.
pub fn probe_with_retry(
    probe: &CellProbe<'_>,
    worker: &mut PooledWorker<'_>,
) -> Result<Option<Cell>, OpProblem> {
    let Some(mut cell) = probe.probe_first(worker)? else { return Ok(None) };
    if needs_retry(probe, &cell, worker)? {
        cell = retry(probe, cell, worker)?;
    }
    worker.record_cell(probe.op_cell(), cell.status);
    if !probe.expected.saves_inputs {
        cell.findings.iter_mut().for_each(|finding| finding.smallest_call = None);
    }
    Ok(Some(cell))
}

fn needs_retry(
    probe: &CellProbe<'_>,
    cell: &Cell,
    worker: &mut PooledWorker<'_>,
) -> Result<bool, OpProblem> {
    let budget = || probe.device.pool.retry_budget();
    if !probe.expected.fails_gate(cell) {
        // A damaged worker may refuse a dtype that works, and the dtype would then go unclaimed.
        let may_lose_claim = cell.status == Status::Refused && probe.expected.decides_claims;
        return Ok(may_lose_claim && worker.answers_differently(1)? && budget().take_extra_retry());
    }
    // A hang or a crash on a worker that was fresh needs no confirmation.
    if cell.status <= Status::Crashed && worker.earlier_cells().is_empty() {
        return Ok(false);
    }
    if budget().allows_retry() {
        return Ok(true);
    }
    Ok(worker.answers_differently(usize::MAX)? && budget().take_extra_retry())
}

/// Returns the result that counts, given that of the `first` probe.
fn retry(
    probe: &CellProbe<'_>,
    mut first: Cell,
    worker: &mut PooledWorker<'_>,
) -> Result<Cell, OpProblem> {
    let (history, start) = (worker.earlier_cells().to_vec(), Instant::now());
    confirm_evidence(probe, &mut first, worker)?;
    worker.restart();
    let second = probe.probe_again(worker)?;
    probe.device.pool.retry_budget().charge_retry(start.elapsed());
    if are_alike(&first, &second) {
        return Ok(first);
    }
    let third = probe.probe_again(worker)?;
    let is_steady = are_alike(&second, &third);
    // No other cell can be blamed for what happens on a fresh worker.
    if probe.expected.fails_gate(&second) {
        return Ok(if is_steady { second } else { marked_unsteady(second) });
    }
    let failing_repeat = Some(third).filter(|third| !is_steady && probe.expected.fails_gate(third));
    let cell = assign_blame(probe, &history, first, second, failing_repeat, worker);
    worker.restart();
    cell
}

/// Decides on a cell that gave `first` on a worker with this `history`, and `fresh` on a fresh
/// worker, where it passed. `failing_repeat` is its next run on that worker, if it failed then.
fn assign_blame(
    probe: &CellProbe<'_>,
    history: &[OpCell],
    first: Cell,
    fresh: Cell,
    failing_repeat: Option<Cell>,
    worker: &mut PooledWorker<'_>,
) -> Result<Cell, OpProblem> {
    if let Some(repeat) = failing_repeat {
        let damages_itself = match DamageSearch::begin(probe, &fresh) {
            Some(search) => search.blames_victim(history, &repeat, worker)?,
            None => false,
        };
        if !damages_itself {
            return Ok(marked_unsteady(repeat));
        }
    }
    let blames_another = !history.is_empty()
        && match DamageSearch::begin(probe, &fresh) {
            Some(search) => search.blames_earlier_cell(history, &first, worker)?,
            // No search is left. If earlier searches found damage, this is taken to be more of it.
            None => !probe.device.pool.retry_budget().culprits.is_empty(),
        };
    let is_cleared = blames_another || !probe.expected.fails_gate(&first);
    Ok(if is_cleared { fresh } else { marked_unsteady(first) })
}

/// Whether two probes of a cell agree. A finding with a symptom quotes the values that came back,
/// so its message is compared. The message of an error is not, since it may hold an address.
fn are_alike(a: &Cell, b: &Cell) -> bool {
    fn compared(finding: &Finding) -> impl PartialEq {
        let Finding { status, family, symptom, samples, message, .. } = finding;
        (status, family, symptom, samples, symptom.map(|_| message))
    }
    a.status == b.status && a.findings.iter().map(compared).eq(b.findings.iter().map(compared))
}

fn marked_unsteady(mut cell: Cell) -> Cell {
    unsteady::mark(&mut cell);
    cell
}
