//! Finds the constraints that are not needed any more, and those that are missing.

use std::collections::BTreeSet;
use std::ptr;

use opinfo_core::{Cell, Constraint, DType, DeclaredConstraint, Pass, Status};

use super::context::Gate;
use super::matching::UnknownDefect;
use crate::suite::same_trial;

/// A constraint that the kernel does not need: the samples that break it all get right answers.
pub struct StaleConstraint {
    /// The index in `Claims::constraints`.
    pub constraint: usize,
    /// The dtypes in which the constraint is not needed.
    pub dtypes: BTreeSet<DType>,
    /// The listed dtypes that are left without those. If none is, the whole constraint is stale.
    pub left: BTreeSet<DType>,
}

/// A constraint that would explain refusals which no known entry excuses.
pub struct MissingConstraint<'a> {
    pub constraint: &'a Constraint,
    /// `None` if the constraint holds in every dtype in which the op runs.
    pub dtypes: Option<BTreeSet<DType>>,
    /// The cells in which the constraint was inferred. They all belong to one trial.
    pub cells: Vec<&'a Cell>,
}

impl MissingConstraint<'_> {
    pub fn explains(&self, defect: &UnknownDefect<'_>) -> bool {
        let has_its_dtype = |cell: &&Cell| {
            same_trial(cell, defect.cell) && cell.signature.dtype == defect.cell.signature.dtype
        };
        defect.finding.status == Status::Partial && self.cells.iter().any(has_its_dtype)
    }
}

impl Gate<'_> {
    /// A constraint that lists dtypes is judged in each of them separately. One without a list is
    /// stale only if no dtype needs it.
    pub(super) fn stale_constraints(self, trial: &[Cell]) -> Vec<StaleConstraint> {
        let Cell { device, op, .. } = &trial[0];
        if !self.context.is_default() || self.catalog().devices[device].quick {
            return Vec::new();
        }
        let mut stale = Vec::new();
        let constraints = self.claims.constraints.iter().enumerate();
        for (constraint, entry) in constraints.filter(|(_, entry)| entry.is_of(device, op)) {
            let declared = &entry.declared;
            let needing = dtypes_where_needed_is(true, declared, trial);
            let dtypes = &dtypes_where_needed_is(false, declared, trial) - &needing;
            if !dtypes.is_empty() && (declared.dtypes.is_some() || needing.is_empty()) {
                let listed = declared.dtypes.iter().flatten().copied();
                let left = listed.filter(|dtype| !dtypes.contains(dtype)).collect();
                stale.push(StaleConstraint { constraint, dtypes, left });
            }
        }
        stale
    }

    /// The constraints that were inferred in the cells that have an unknown `partial` finding.
    pub(super) fn missing_constraints<'c>(
        self,
        trial: &'c [Cell],
        defects: &[UnknownDefect<'c>],
    ) -> Vec<MissingConstraint<'c>> {
        // Only these cells get samples that break a constraint. A constraint that was inferred in
        // any other cell would be stale as soon as it was declared.
        let tests_constraints = |cell: &&Cell| {
            let is_mixed =
                !cell.signature.with.is_empty() && self.catalog().has_unmixed_signature(&cell.op);
            cell.pass == Pass::Forward && !is_mixed && !cell.outputs.is_empty()
        };
        let tested: Vec<&Cell> = trial.iter().filter(tests_constraints).collect();
        let mut constraints: Vec<&Constraint> = Vec::new();
        for defect in defects.iter().filter(|defect| defect.finding.status == Status::Partial) {
            if tested.iter().any(|cell| ptr::eq(*cell, defect.cell)) {
                let new = defect
                    .cell
                    .inferred
                    .iter()
                    .filter(|constraint| !constraints.contains(constraint));
                constraints.extend(new.collect::<Vec<_>>());
            }
        }
        let missing = |constraint: &'c Constraint| {
            let cells: Vec<&Cell> =
                tested.iter().copied().filter(|cell| cell.inferred.contains(constraint)).collect();
            let holds_in_all = cells.len() == tested.len() && !self.context.narrowed;
            let dtypes = cells.iter().map(|cell| cell.signature.dtype).collect();
            MissingConstraint { constraint, dtypes: (!holds_in_all).then_some(dtypes), cells }
        };
        constraints.into_iter().map(missing).collect()
    }
}

/// The dtypes of the cells that showed a constraint to be needed, or to be not needed. A cell that
/// was cut short counts as needing it, because some of its samples did not run.
fn dtypes_where_needed_is(
    needed: bool,
    declared: &DeclaredConstraint,
    trial: &[Cell],
) -> BTreeSet<DType> {
    let shows_it = |cell: &&Cell| {
        let uses = cell.constraints.iter().filter(|used| used.constraint == declared.constraint);
        uses.filter_map(|used| used.needed).any(|seen| (seen || cell.cut_short) == needed)
    };
    let dtypes = trial.iter().filter(shows_it).map(|cell| cell.signature.dtype);
    dtypes.filter(|&dtype| declared.covers(dtype)).collect()
}
