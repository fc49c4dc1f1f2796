//! Identifies cells, whether they were measured or not.

use opinfo_core::{Cell, Pass, Signature};

/// Identifies a cell within its trial.
pub type CellKey = (Pass, Signature);

/// Identifies a cell within the whole suite.
#[derive(Debug, Clone, Copy)]
pub struct CellId<'a> {
    pub device: &'a str,
    pub op: &'a str,
    pub pass: Pass,
    pub signature: &'a Signature,
    /// Whether the op has a plain signature, in which no role has a dtype of its own. `cast` has
    /// none.
    pub op_has_unmixed_signature: bool,
}

impl CellId<'_> {
    pub fn key(&self) -> CellKey {
        (self.pass, self.signature.clone())
    }
}

pub fn cell_key(cell: &Cell) -> CellKey {
    (cell.pass, cell.signature.clone())
}

pub fn same_trial(a: &Cell, b: &Cell) -> bool {
    a.op == b.op && a.device == b.device
}
