//! Finds the constraints that are no longer needed, and those that are missing.

use std::collections::BTreeSet;

use opinfo_core::{Cell, DType, Pass, Rule, Status};

use super::{Defect, Gate};
use crate::claims::file::OpConstraint;

/// A constraint whose breaking samples all come back right.
pub struct StaleConstraint {
    /// Its place in `Claims::constraints`.
    pub constraint: usize,
    /// The dtypes in which that was seen.
    pub dtypes: BTreeSet<DType>,
    /// The dtypes that it must keep.
    pub left: BTreeSet<DType>,
}

/// A constraint that would explain refusals which no known entry does.
pub struct MissingConstraint<'a> {
    pub rule: &'a Rule,
    /// `None` if it holds wherever the op runs.
    pub dtypes: Option<BTreeSet<DType>>,
    /// The cells that it was inferred in, all of one trial.
    pub cells: Vec<&'a Cell>,
}

impl MissingConstraint<'_> {
    pub fn explains(&self, defect: &Defect<'_>) -> bool {
        let has_its_dtype = |cell: &&Cell| {
            super::same_trial(cell, defect.cell)
                && cell.signature.dtype == defect.cell.signature.dtype
        };
        defect.finding.status == Status::Partial && self.cells.iter().any(has_its_dtype)
    }
}

impl Gate<'_> {
    /// As in a known entry, each listed dtype is judged by itself, and no list is one item.
    pub(super) fn stale_constraints(self, trial: &[Cell]) -> Vec<StaleConstraint> {
        let Cell { device, op, .. } = &trial[0];
        let settings = &self.conditions.catalog.devices[device];
        if !self.conditions.is_default() || settings.quick {
            return Vec::new();
        }
        let stale = |(constraint, OpConstraint { declared, .. }): (usize, &OpConstraint)| {
            let dtypes_where = |needed: bool| -> BTreeSet<DType> {
                let shows = |cell: &&Cell| {
                    let mut uses =
                        cell.constraints.iter().filter(|used| used.rule == declared.rule);
                    uses.any(|used| used.needed.map(|n| n || cell.cut_short) == Some(needed))
                };
                let dtypes = trial.iter().filter(shows).map(|cell| cell.signature.dtype);
                dtypes.filter(|&dtype| declared.covers(dtype)).collect()
            };
            let needing = dtypes_where(true);
            let dtypes = &dtypes_where(false) - &needing;
            let listed = declared.dtypes.iter().flatten().copied();
            let left = listed.filter(|dtype| !dtypes.contains(dtype)).collect();
            let is_stale = !dtypes.is_empty() && (declared.dtypes.is_some() || needing.is_empty());
            is_stale.then_some(StaleConstraint { constraint, dtypes, left })
        };
        let all = self.claims.constraints.iter().enumerate();
        all.filter(|(_, constraint)| constraint.is_of(device, op)).filter_map(stale).collect()
    }

    /// Only cells that get the samples which break a constraint can call for one: for any other,
    /// the declaration would be stale at once.
    pub(super) fn missing_constraints<'c>(
        self,
        trial: &'c [Cell],
        defects: &[Defect<'c>],
    ) -> Vec<MissingConstraint<'c>> {
        let running = trial.iter().filter(|cell| {
            let is_mixed =
                !cell.signature.with.is_empty() && self.conditions.catalog.place(cell).op_has_plain;
            cell.pass == Pass::Forward && !is_mixed && !cell.outputs.is_empty()
        });
        let running: Vec<&Cell> = running.collect();
        let mut rules: Vec<&Rule> = Vec::new();
        for defect in defects.iter().filter(|defect| defect.finding.status == Status::Partial) {
            if running.iter().any(|cell| std::ptr::eq(*cell, defect.cell)) {
                let new = defect.cell.inferred.iter().filter(|rule| !rules.contains(rule));
                rules.extend(new.collect::<Vec<_>>());
            }
        }
        let missing = |rule: &'c Rule| {
            let cells: Vec<&Cell> =
                running.iter().copied().filter(|cell| cell.inferred.contains(rule)).collect();
            let is_general = cells.len() == running.len() && !self.conditions.narrowed;
            let dtypes = cells.iter().map(|cell| cell.signature.dtype).collect();
            MissingConstraint { rule, dtypes: (!is_general).then_some(dtypes), cells }
        };
        rules.into_iter().map(missing).collect()
    }
}
