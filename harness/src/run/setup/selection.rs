//! Decides which trials run and which cells they probe.

use std::collections::BTreeSet;

use crate::claims::gate::Gate;
use crate::claims::model::UNPROBED_DTYPE;
use crate::claims::support;
use crate::config::{Config, Shard};
use crate::suite::{Catalog, CellId};

/// Applies filters, the shard, the narrowing variables and the skips of the claims.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub config: &'a Config,
    pub gate: Gate<'a>,
    /// The names of the trials that belong to other shards.
    pub other_shards: &'a BTreeSet<String>,
}

impl<'a> Selection<'a> {
    /// Whether the filters and the shard include the trial of this name.
    pub fn includes(self, trial: &str) -> bool {
        self.config.flags.selects(trial) && !self.other_shards.contains(trial)
    }

    pub fn includes_op_trial(self, device: &str, op: &str) -> bool {
        self.includes(&self.gate.catalog().trial_name(device, op))
    }

    pub fn includes_support_trial(self) -> bool {
        self.includes(&support_trial_name(self.gate.catalog()))
    }

    /// The device and the op of each included trial that has a cell to probe.
    pub fn trials(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.gate.catalog().trials();
        all.filter(move |(device, op)| {
            self.includes_op_trial(device, op) && self.has_cells(device, op)
        })
    }

    /// The cells that a trial probes.
    pub fn cells(self, device: &'a str, op: &'a str) -> impl Iterator<Item = CellId<'a>> {
        self.requested_cells(device, op).filter(move |cell| self.skip_reason(*cell).is_none())
    }

    pub fn has_cells(self, device: &str, op: &str) -> bool {
        self.cells(device, op).next().is_some()
    }

    /// The cells of a trial that the narrowing variables leave in, whether they are skipped or not.
    pub fn requested_cells(self, device: &'a str, op: &'a str) -> impl Iterator<Item = CellId<'a>> {
        let all = self.gate.catalog().cells_of(device, op);
        all.filter(move |cell| self.config.settings.selects(cell.pass, cell.signature))
    }

    /// Why a cell is never probed on this machine, if it is not.
    pub fn skip_reason(self, cell: CellId<'_>) -> Option<&'a str> {
        let by_device = || (!self.gate.catalog().probes_dtype(cell)).then_some(UNPROBED_DTYPE);
        self.gate.claims.skip_reason(cell, self.gate.machine()).or_else(by_device)
    }
}

pub fn support_trial_name(catalog: &Catalog) -> String {
    format!("{}::{}", catalog.backend, support::FILE_NAME)
}

/// The names of the trials that a shard leaves to the others.
pub fn trials_of_other_shards(shard: Shard, catalog: &Catalog) -> BTreeSet<String> {
    let op_trials = catalog.trials().map(|(device, op)| catalog.trial_name(device, op)).enumerate();
    // The trial of SUPPORT.md shares the index of the first op, so it is in the first shard.
    let all = op_trials.chain([(0, support_trial_name(catalog))]);
    all.filter(|(index, _)| !shard.has_trial(*index)).map(|(_, name)| name).collect()
}
