//! Skips, constraints and workarounds, each of which may come from the code or from the file.

use std::collections::BTreeSet;

use opinfo_core::conventions::Rule;
use opinfo_core::described::LimitForm;
use opinfo_core::{DeclaredConstraint, Pass, Workaround};

use super::when::When;
use crate::suite::{Catalog, CellId, Scope};

/// The reason shown for a cell that is left out by the settings of its device, not by a skip.
pub const UNPROBED_DTYPE: &str = "the device is set not to probe this dtype";

/// Cells that are not probed.
pub struct SkipEntry {
    pub reason: String,
    pub scope: Scope,
    pub when: When,
}

/// A constraint of one op on one device.
pub struct ConstraintEntry {
    pub op: String,
    pub declared: DeclaredConstraint,
    /// The index in the file's list `constraints`, or `None` for a constraint in the code.
    pub entry: Option<usize>,
}

impl ConstraintEntry {
    pub fn is_of(&self, device: &str, op: &str) -> bool {
        self.op == op && self.declared.device == device
    }
}

/// A workaround, with the ops and devices that use it.
pub struct WorkaroundEntry {
    pub workaround: Workaround,
    pub ops: BTreeSet<String>,
    pub devices: BTreeSet<String>,
    /// The `file:line` of the declaration.
    pub source: String,
    /// The index among the file's `[[workaround]]` entries, or `None` for one in the code.
    pub entry: Option<usize>,
}

impl WorkaroundEntry {
    pub fn is_of(&self, device: &str, op: &str) -> bool {
        self.ops.contains(op) && self.devices.contains(device)
    }

    pub fn covers(&self, id: CellId<'_>) -> bool {
        id.pass == Pass::Forward
            && self.is_of(id.device, id.op)
            && self.workaround.covers(id.signature)
    }

    /// Every cell that uses the workaround.
    pub fn cells<'a>(&'a self, catalog: &'a Catalog) -> impl Iterator<Item = CellId<'a>> {
        let trials = catalog.trials().filter(|(device, op)| self.is_of(device, op));
        trials.flat_map(|(device, op)| catalog.cells_of(device, op)).filter(|id| self.covers(*id))
    }
}

/// A `[[conventions]]` entry.
#[derive(Debug, Clone)]
pub struct RuleEntry {
    pub rule: Rule,
    /// They hold for each op and device of the rule.
    pub limits: Vec<LimitForm>,
}
