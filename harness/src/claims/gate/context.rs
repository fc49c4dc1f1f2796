//! What the gate knows apart from the measured cells.

use std::collections::BTreeSet;

use crate::claims::model::{Claims, Machine};
use crate::suite::{Catalog, CellKey};

/// The facts about a run that affect the gate's outcome.
#[derive(Clone)]
pub struct GateContext {
    pub catalog: Catalog,
    pub machine: Machine,
    /// Whether the run has another seed or effort, and so other samples, than the default.
    pub reseeded: bool,
    /// Whether a setting leaves out some cells or samples.
    pub narrowed: bool,
    /// Whether `OPINFO_WITHOUT` turns off some workaround.
    pub without_workarounds: bool,
    /// Whether the run blesses.
    pub blesses: bool,
    /// Whether the project has a `SUPPORT.md`.
    pub keeps_support: bool,
}

impl GateContext {
    /// Whether the run has all the default samples. Only such a run can tell that a defect is gone.
    pub fn is_default(&self) -> bool {
        !self.reseeded && !self.narrowed
    }

    /// Whether each sample makes the same call as the sample of that name in a default run. Only
    /// then can it be compared with the record.
    pub fn has_usual_samples(&self) -> bool {
        !self.reseeded && !self.without_workarounds
    }
}

/// Compares cells with claims.
///
/// Its methods expect cells in the order of the result file: by device, op, pass and signature.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub context: &'a GateContext,
    pub claims: &'a Claims,
}

impl<'a> Gate<'a> {
    pub fn new(context: &'a GateContext, claims: &'a Claims) -> Self {
        Self { context, claims }
    }

    pub fn catalog(self) -> &'a Catalog {
        &self.context.catalog
    }

    pub fn machine(self) -> &'a Machine {
        &self.context.machine
    }

    /// The cells of a trial that are claimed on this machine.
    pub fn claimed(self, device: &str, op: &str) -> BTreeSet<&'a CellKey> {
        self.claims.claimed(device, op, self.machine())
    }
}
