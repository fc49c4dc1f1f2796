//! Finds the parts of known entries whose defect does not occur any more.
//!
//! An entry is judged unit by unit; see [`Scope`]. A unit is stale if no finding matches it,
//! although all its cells ran with all their samples.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Family};
use opinfo_reports::results::trial_name;

use super::context::Gate;
use crate::claims::model::KnownEntry;
use crate::suite::{CellId, Scope, same_trial};

/// The units of one known entry that no finding matches.
pub struct StaleEntry {
    /// The index in `Claims::known`.
    pub entry: usize,
    /// In sorted order.
    pub units: Vec<Scope>,
}

/// A unit that spans several trials, and that no finding of this run matches. It is stale if the
/// other parts of a split run say the same about the remaining trials.
pub struct PossiblyStaleUnit {
    /// The entry, with only this unit.
    pub stale: StaleEntry,
    /// The unit's trials that ran in full here, as `device::op`.
    pub trials: BTreeSet<String>,
    /// How many trials the unit spans.
    pub total_trials: usize,
}

impl Gate<'_> {
    pub(super) fn stale_entries(self, cells: &[Cell]) -> Vec<StaleEntry> {
        retain_units(self.unmatched_entries(cells), |entry, unit| {
            let known = &self.claims.known[entry];
            self.probed_cells(known, unit).all(|id| self.ran_in_full(known, id, cells))
        })
    }

    /// The stale units that span several trials, which no single trial could report.
    ///
    /// `cells` are those of the whole run. Only units that contain one of this process's
    /// `own_cells` are returned.
    pub fn stale_across_trials(self, cells: &[Cell], own_cells: &[Cell]) -> Vec<StaleEntry> {
        retain_units(self.stale_entries(cells), |entry, unit| {
            let ids = self.probed_cells(&self.claims.known[entry], unit);
            let mut trials = ids.map(|id| (id.device, id.op));
            let first = trials.next();
            trials.any(|trial| Some(trial) != first)
                && own_cells.iter().any(|cell| unit.contains(self.catalog().id_of(cell)))
        })
    }

    /// What one part of a split run knows about the units that span several trials.
    pub fn possibly_stale_units(self, cells: &[Cell]) -> Vec<PossiblyStaleUnit> {
        let mut found = Vec::new();
        for StaleEntry { entry, units } in self.unmatched_entries(cells) {
            let known = &self.claims.known[entry];
            for unit in units {
                let mut ran_in_full = BTreeMap::<_, bool>::new();
                for id in self.probed_cells(known, &unit) {
                    let is_full = ran_in_full.entry((id.device, id.op)).or_insert(true);
                    *is_full = *is_full && self.ran_in_full(known, id, cells);
                }
                let full = ran_in_full.iter().filter(|(_, is_full)| **is_full);
                let trials: BTreeSet<_> =
                    full.map(|((device, op), _)| trial_name(device, op)).collect();
                let total_trials = ran_in_full.len();
                if total_trials > 1 && !trials.is_empty() {
                    let stale = StaleEntry { entry, units: vec![unit] };
                    found.push(PossiblyStaleUnit { stale, trials, total_trials });
                }
            }
        }
        found
    }

    /// For each entry that can be stale, the units that contain some of `cells` and match no
    /// finding in them. Other cells of those units may not have run.
    fn unmatched_entries(self, cells: &[Cell]) -> Vec<StaleEntry> {
        if !self.context.is_default() {
            return Vec::new();
        }
        let trials: Vec<&[Cell]> = cells.chunk_by(same_trial).collect();
        let entries = self.claims.known.iter().enumerate();
        entries
            .filter(|(_, known)| known.can_be_stale() && known.when.holds(self.machine()))
            .map(|(entry, known)| StaleEntry { entry, units: self.unmatched_units(known, &trials) })
            .collect()
    }

    fn unmatched_units(self, known: &KnownEntry, trials: &[&[Cell]]) -> Vec<Scope> {
        let trials = trials.iter().filter(|t| known.scope.has_trial(&t[0].device, &t[0].op));
        let mut is_matched = BTreeMap::<Scope, bool>::new();
        for cell in trials.copied().flatten() {
            let id = self.catalog().id_of(cell);
            let matches = || cell.findings.iter().any(|finding| self.matches(known, cell, finding));
            if known.scope.contains(id) {
                *is_matched.entry(known.unit_of(id)).or_default() |= !known.disclaimed && matches();
            }
            // A `disclaimed` entry is matched through the cell's disclaimed dtypes, which may be
            // those of its roles.
            if known.disclaimed && matches() {
                is_matched.extend(known.disclaimed_units(cell).map(|unit| (unit, true)));
            }
        }
        is_matched.into_iter().filter(|(_, is_matched)| !is_matched).map(|(unit, _)| unit).collect()
    }

    /// The cells of a unit that must all have run before the unit can be called stale.
    ///
    /// Skipped cells do not count for a `disclaimed` entry. Such an entry spans a whole device, and
    /// nearly every device has a skipped cell, so the entry could otherwise never be stale.
    fn probed_cells<'s>(
        &'s self,
        known: &'s KnownEntry,
        unit: &'s Scope,
    ) -> impl Iterator<Item = CellId<'s>> {
        self.catalog().cells_in(unit).filter(move |&id| {
            self.catalog().probes_dtype(id)
                && !(known.disclaimed && self.claims.skip_reason(id, self.machine()).is_some())
        })
    }

    /// Whether a cell is among `cells`, and had every sample of the entry's families.
    fn ran_in_full(self, known: &KnownEntry, id: CellId<'_>, cells: &[Cell]) -> bool {
        let device = &self.catalog().devices[id.device];
        let is_left_out =
            |&family| known.names_family(family) && !device.families.contains(&family);
        let names_huge = known.families.as_ref().is_some_and(|named| named.contains(&Family::Huge));
        if device.quick || names_huge || Family::USUAL.iter().any(is_left_out) {
            return false;
        }
        let wanted = (id.device, id.op, id.pass, id.signature);
        match cells.binary_search_by(|c| (&*c.device, &*c.op, c.pass, &c.signature).cmp(&wanted)) {
            Ok(index) => !cells[index].cut_short,
            // If its trial ran, a missing cell is one that has no samples at all.
            Err(_) => {
                known.disclaimed && cells.iter().any(|c| c.device == id.device && c.op == id.op)
            }
        }
    }
}

/// Keeps the units that `keep` accepts, and drops the entries that have none left. `keep` is given
/// the index of the entry.
fn retain_units(
    mut stale: Vec<StaleEntry>,
    keep: impl Fn(usize, &Scope) -> bool,
) -> Vec<StaleEntry> {
    stale.retain_mut(|StaleEntry { entry, units }| {
        units.retain(|unit| keep(*entry, unit));
        !units.is_empty()
    });
    stale
}
