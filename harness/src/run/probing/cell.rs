//! Probes one cell once, on a worker that no cell is known to have damaged.

use opinfo_core::probe::{CastAttempt, OpProber, ProbeError};
use opinfo_core::{Cell, Finding, Status, SuggestedCast};

use super::expected::Expected;
use super::probers::ProberFactory;
use crate::run::error::OpProblem;
use crate::run::setup::OpenDevice;
use crate::suite::CellKey;
use crate::worker::{OpCell, PooledWorker, SHORT_LIMIT_DIVISOR};

/// One cell, with all that is needed to probe it.
pub struct CellProbe<'a> {
    pub device: &'a OpenDevice,
    pub op: &'a str,
    pub key: &'a CellKey,
    pub prober: &'a OpProber,
    pub expected: &'a Expected<'a>,
    /// A search for damage runs the cells of other ops, and so needs their probers.
    pub probers: ProberFactory<'a>,
}

impl CellProbe<'_> {
    pub fn op_cell(&self) -> OpCell {
        OpCell { op: self.op.to_owned(), key: self.key.clone() }
    }

    /// Returns `None` if the run selects no sample of the cell.
    pub fn probe_first(&self, worker: &mut PooledWorker<'_>) -> Result<Option<Cell>, OpProblem> {
        self.replace_if_damaged(worker);
        let (full_limit, is_known_to_hang) = (worker.limit, self.expected.hangs(self.key));
        if is_known_to_hang {
            worker.limit /= SHORT_LIMIT_DIVISOR;
        }
        let cell = self.probe(worker);
        worker.limit = full_limit;
        match cell? {
            // A sample that is merely slow looks like a new hang under the short limit.
            Some(cell)
                if is_known_to_hang
                    && cell.status == Status::Hung
                    && self.expected.fails_gate(&cell) =>
            {
                worker.restart();
                self.probe_again(worker).map(Some)
            }
            cell => Ok(cell),
        }
    }

    /// Probes a cell that had samples the first time.
    pub fn probe_again(&self, worker: &mut PooledWorker<'_>) -> Result<Cell, OpProblem> {
        self.probe(worker)?.ok_or(OpProblem::UnrepeatableSamples)
    }

    fn probe(&self, worker: &mut PooledWorker<'_>) -> Result<Option<Cell>, ProbeError> {
        let paths = |finding: &Finding| self.expected.shrink_paths(self.key, finding);
        self.prober.probe_with_paths(self.key.0, &self.key.1, &paths, worker)
    }

    /// Looks for a cast that would make a refused cell work. `trial` has all cells of its trial.
    pub fn suggest_cast(
        &self,
        cell: &Cell,
        trial: &[Cell],
        worker: &mut PooledWorker<'_>,
    ) -> Result<(Option<SuggestedCast>, Vec<CastAttempt>), OpProblem> {
        self.replace_if_damaged(worker);
        let mut attempts = Vec::new();
        let cast = self.prober.suggest_cast(cell, trial, worker, &mut attempts)?;
        // Each attempt ran the kernel of another cell, which may have damaged the worker.
        for CastAttempt { signature, .. } in &attempts {
            let key = (cell.pass, signature.clone());
            worker.record_cell(OpCell { op: self.op.to_owned(), key }, cell.status);
            self.replace_if_damaged(worker);
        }
        Ok((cast, attempts))
    }

    /// Whether this cell must not run on a worker that has run `earlier`.
    ///
    /// If `sum` in f16 does damage, its worker runs no other cell. A worker that has run `sum` in
    /// any other dtype is suspect too: it may go on with `sum`, but not with another op.
    pub fn must_not_follow(&self, earlier: &OpCell) -> bool {
        let budget = self.device.pool.retry_budget();
        let is_culprit = |(culprit, _): &(OpCell, _)| {
            culprit.op == earlier.op && (earlier.op != self.op || culprit.key == earlier.key)
        };
        budget.culprits.iter().any(is_culprit) || self.expected.is_damaged_after(earlier)
    }

    fn replace_if_damaged(&self, worker: &mut PooledWorker<'_>) {
        if worker.earlier_cells().last().is_some_and(|last| self.must_not_follow(last)) {
            worker.restart();
        }
    }
}
