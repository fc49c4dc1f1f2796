//! Probes a cell again on a fresh worker before it fails the gate.
//!
//! The retry tells three cases apart. The cell fails again, so the defect is its own. Or an earlier
//! cell damaged the first worker, and is to blame. Or the cell is unsteady: it fails by chance.

use std::time::Instant;

use opinfo_core::{Cell, ErrorSize, Finding, Status};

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

/// Whether two probes of a cell agree, apart from what the order of a sum explains. Atomics add in
/// another order each time, which changes the last bits, and which samples are just imprecise.
fn are_alike(a: &Cell, b: &Cell) -> bool {
    fn grave(cell: &Cell) -> Vec<&Finding> {
        cell.findings.iter().filter(|finding| finding.status != Status::Imprecise).collect()
    }
    let (of_a, of_b) = (grave(a), grave(b));
    a.status == b.status
        && of_a.len() == of_b.len()
        && of_a.into_iter().zip(of_b).all(|(a, b)| is_same_finding(a, b))
}

/// A finding with a symptom quotes the values that came back, so its message is compared, or else
/// the sizes of its errors. The message of an error is not, since it may hold an address.
fn is_same_finding(a: &Finding, b: &Finding) -> bool {
    let is_as_large = |(a, b): (&ErrorSize, &ErrorSize)| {
        a.error < 1.0 && a.elements == b.elements && (a.error - b.error).abs() <= a.error / 20.0
    };
    (a.status, a.family, a.symptom, &a.samples) == (b.status, b.family, b.symptom, &b.samples)
        && (a.symptom.is_none()
            || a.message == b.message
            || !a.sizes.is_empty() && a.sizes.values().zip(b.sizes.values()).all(is_as_large))
}

fn marked_unsteady(mut cell: Cell) -> Cell {
    unsteady::mark(&mut cell);
    cell
}
