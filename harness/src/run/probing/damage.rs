//! Finds the cell that damaged a worker, by replaying parts of that worker's history on fresh ones.
//!
//! The *victim* is a cell that failed on a used worker and passed on a fresh one. The *culprit* is
//! the earlier cell that makes it fail. The culprit gets the finding, and the victim is cleared.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::{Duration, Instant};

use opinfo_core::probe::OpProber;
use opinfo_core::{Cell, Family, Finding, Status, SymptomKind};
use opinfo_reports::text::cell_name;

use super::cell::CellProbe;
use crate::run::error::OpProblem;
use crate::worker::{OpCell, PooledWorker};

/// How often the victim must fail after the culprit, and pass without it. A kernel that fails at
/// random does that at most once in 256 times.
const CONFIRMATIONS: usize = 4;
/// How many harmless cells are run in the culprit's place, to check that not just any cell will do.
const MAX_CONTROL_CELLS: usize = 16;

/// One search for a culprit.
pub struct DamageSearch<'a> {
    victim: &'a CellProbe<'a>,
    /// The victim's result on a fresh worker.
    fresh: &'a Cell,
    /// The probers of the ops that have been replayed so far.
    probers: BTreeMap<String, OpProber>,
    start: Instant,
    time_limit: Duration,
}

impl<'a> DamageSearch<'a> {
    /// Returns `None` if the device's budget for searches is used up.
    pub fn begin(victim: &'a CellProbe<'a>, fresh: &'a Cell) -> Option<Self> {
        let time_limit = victim.device.pool.retry_budget().take_search()?;
        Some(Self { victim, fresh, probers: BTreeMap::new(), start: Instant::now(), time_limit })
    }

    /// Whether a cell of `history` is why the victim's result was `failed`. If so, that cell is
    /// added to the device's culprits.
    pub fn blames_earlier_cell(
        mut self,
        history: &[OpCell],
        failed: &Cell,
        worker: &mut PooledWorker<'_>,
    ) -> Result<bool, OpProblem> {
        let confirmed = match self.shortest_failing_suffix(history, worker)? {
            Some(suffix) => {
                self.confirm(&history[..history.len() - suffix.len()], suffix, worker)?
            }
            None => None,
        };
        Ok(self.finish(confirmed, failed))
    }

    /// Whether the victim damages its own worker, so that its next run there gives `failed`.
    pub fn blames_victim(
        mut self,
        history: &[OpCell],
        failed: &Cell,
        worker: &mut PooledWorker<'_>,
    ) -> Result<bool, OpProblem> {
        let victim = [self.victim.op_cell()];
        let confirmed = self.confirm(history, &victim, worker)?;
        Ok(self.finish(confirmed, failed))
    }

    /// Charges the search to the budget, and records the culprit. Returns whether there is one.
    fn finish(self, confirmed: Option<&[OpCell]>, failed: &Cell) -> bool {
        let confirmed = confirmed.filter(|_| !self.is_out_of_time());
        let mut budget = self.victim.device.pool.retry_budget();
        budget.charge_search(self.start.elapsed());
        let Some([culprit, between @ ..]) = confirmed else { return false };
        budget.culprits.push((culprit.clone(), damage_finding(failed, between.len())));
        true
    }

    /// The fewest of the latest cells after which the victim fails. The search starts with the very
    /// latest, since damage is mostly recent, and then bisects.
    fn shortest_failing_suffix<'h>(
        &mut self,
        history: &'h [OpCell],
        worker: &mut PooledWorker<'_>,
    ) -> Result<Option<&'h [OpCell]>, OpProblem> {
        let latest = |count: usize| &history[history.len() - count..];
        let (mut too_few, mut enough) = (0, 1);
        while !self.victim_fails_after(latest(enough), worker)? {
            if enough == history.len() {
                return Ok(None);
            }
            (too_few, enough) = (enough, history.len().min(4 * enough));
        }
        while enough - too_few > 1 {
            let middle = too_few.midpoint(enough);
            match self.victim_fails_after(latest(middle), worker)? {
                true => enough = middle,
                false => too_few = middle,
            }
        }
        Ok(Some(latest(enough)))
    }

    /// Checks that the first cell of `sequence` is the culprit. If it is, returns it with the cells
    /// that must follow it before the victim fails. `before` ran earlier on the first worker.
    fn confirm<'h>(
        &mut self,
        before: &[OpCell],
        sequence: &'h [OpCell],
        worker: &mut PooledWorker<'_>,
    ) -> Result<Option<&'h [OpCell]>, OpProblem> {
        let suspect = &sequence[..1];
        let suffices_alone = sequence.len() > 1 && self.victim_fails_after(suspect, worker)?;
        let sequence = if suffices_alone { suspect } else { sequence };
        for _ in 0..CONFIRMATIONS {
            if !self.victim_fails_after(sequence, worker)?
                || self.victim_fails_after(&sequence[1..], worker)?
            {
                return Ok(None);
            }
        }
        // A victim that reads uninitialized memory fails after any cell, and is itself at fault.
        let controls = self.control_cells(before, &sequence[0]);
        let fails_after_any = !controls.is_empty() && self.victim_fails_after(&controls, worker)?;
        Ok((!fails_after_any).then_some(sequence))
    }

    /// Cells that are not known to do damage: those of other ops that ran before the suspect or, if
    /// there are none, other cells of the victim's op.
    fn control_cells(&self, before: &[OpCell], suspect: &OpCell) -> Vec<OpCell> {
        let is_harmless = |cell: &OpCell| !self.victim.must_not_follow(cell);
        let of_other_ops = before.iter().rev().filter(|cell| cell.op != suspect.op).cloned();
        let of_other_ops = Vec::from_iter(of_other_ops.filter(is_harmless).take(MAX_CONTROL_CELLS));
        if !of_other_ops.is_empty() {
            return of_other_ops;
        }
        let CellProbe { probers, device, op, key: victim_key, .. } = *self.victim;
        let keys = probers.selection.cells(&device.settings.name, op).map(|cell| cell.key());
        let keys = keys.filter(|key| key != victim_key && (op, key) != (&suspect.op, &suspect.key));
        let cells = keys.map(|key| OpCell { op: op.to_owned(), key });
        cells.filter(is_harmless).take(MAX_CONTROL_CELLS).collect()
    }

    /// Runs `cells` and then the victim on a fresh worker. Once the time is up this returns
    /// `false`, which ends the search.
    fn victim_fails_after(
        &mut self,
        cells: &[OpCell],
        worker: &mut PooledWorker<'_>,
    ) -> Result<bool, OpProblem> {
        worker.restart();
        for OpCell { op, key: (pass, signature) } in cells {
            if self.is_out_of_time() {
                return Ok(false);
            }
            self.prober_of(op)?.probe(*pass, signature, worker)?;
        }
        let cell = self.victim.probe_again(worker)?;
        let is_newly_refused =
            cell.status == Status::Refused && self.fresh.status != Status::Refused;
        Ok(self.victim.expected.fails_gate(&cell) || is_newly_refused)
    }

    fn prober_of(&mut self, op: &str) -> Result<&OpProber, OpProblem> {
        let CellProbe { probers, device, .. } = self.victim;
        Ok(match self.probers.entry(op.to_owned()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(probers.build(&device.settings, op)?),
        })
    }

    fn is_out_of_time(&self) -> bool {
        self.start.elapsed() > self.time_limit
    }
}

/// The culprit's finding. `cells_between` is how many cells had to run between it and the victim.
fn damage_finding(victim: &Cell, cells_between: usize) -> Finding {
    let between = match cells_between {
        0 => String::new(),
        number => format!(" and {number} more cells"),
    };
    let mut message = format!(
        "after it{between}, {} in {} is {} in the same worker, though not in a fresh one",
        victim.op,
        cell_name(victim.pass, &victim.signature),
        victim.status,
    );
    message.extend(victim.findings.first().map(|finding| format!(": {}", finding.message)));
    let cause = "damages its worker, so that later cells fail".into();
    let symptom = Some(SymptomKind::Damage);
    Finding { symptom, ..Finding::new(Status::Wrong, Family::Basic, message, cause) }
}
