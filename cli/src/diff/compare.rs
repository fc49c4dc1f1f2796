//! Compares a device of the old run with a device of the new run, cell by cell.

use std::collections::BTreeSet;

use opinfo_reports::matrix::Mark;

use super::change::{self, Change};
use super::side::{CellKey, Side};

/// The differences between two devices.
pub struct DeviceDiff<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub changed: Vec<ChangedCell<'a>>,
    /// How many cells were compared, changed or not.
    pub compared: usize,
    /// How many cells were not compared, because one side skipped them or did not run them.
    pub left_out: usize,
}

pub struct ChangedCell<'a> {
    pub key: CellKey<'a>,
    /// The old mark and the new one. A side that does not cover the cell has none.
    pub marks: [Option<Mark>; 2],
    pub change: Change,
}

impl<'a> DeviceDiff<'a> {
    pub fn new(old: Side<'a>, new: Side<'a>) -> Self {
        let keys: BTreeSet<CellKey<'a>> =
            old.cells.keys().chain(new.cells.keys()).copied().collect();
        let (left_out, compared): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|&key| old.left_out(key) || new.left_out(key));
        let changed = compared.iter().filter_map(|&key| {
            let change = change::classify(&old, &new, key)?;
            let marks = [&old, &new].map(|side| side.cell(key).map(Mark::of_cell));
            Some(ChangedCell { key, marks, change })
        });
        let changed = changed.collect();
        Self { old, new, changed, compared: compared.len(), left_out: left_out.len() }
    }
}
