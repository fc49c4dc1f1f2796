//! One side of a comparison: the cells of one device in one run, and what that run left out.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Family, Pass, Signature};
use opinfo_reports::results::{Results, trial_name};

/// The op, the pass and the dtypes of a cell.
pub type CellKey<'a> = (&'a str, Pass, &'a Signature);

pub struct Side<'a> {
    pub results: &'a Results,
    pub device: &'a str,
    pub cells: BTreeMap<CellKey<'a>, &'a Cell>,
    skipped: BTreeSet<CellKey<'a>>,
    /// The settings that made the run send fewer samples to each cell, such as `OPINFO_QUICK=1`.
    sample_filters: Vec<&'a str>,
}

impl<'a> Side<'a> {
    pub fn new(results: &'a Results, device: &'a str) -> Self {
        let cells = results.cells.iter().filter(|cell| cell.device == device);
        let skipped = results.skipped.iter().filter(|skip| skip.device == device);
        // `OPINFO_DTYPES` leaves out whole cells, and no samples of those that remain.
        let narrowed = results.narrowed.iter().filter(|text| !text.starts_with("OPINFO_DTYPES="));
        let sample_filters = narrowed.chain(results.limited.get(device)).map(String::as_str);
        Self {
            results,
            device,
            cells: cells.map(|cell| ((&*cell.op, cell.pass, &cell.signature), cell)).collect(),
            skipped: skipped.map(|skip| (&*skip.op, skip.pass, &skip.signature)).collect(),
            sample_filters: sample_filters.collect(),
        }
    }

    pub fn cell(&self, key: CellKey<'_>) -> Option<&'a Cell> {
        self.cells.get(&key).copied()
    }

    /// Whether the run lacks a cell only because it skipped it or did not get to it. Such a cell
    /// does not count as lost.
    pub fn left_out(&self, key: CellKey<'_>) -> bool {
        let (op, ..) = key;
        let Results { narrowed, missing, not_covered, .. } = self.results;
        let is_unbound = || not_covered.ops.iter().any(|unbound| unbound == op);
        !self.cells.contains_key(&key)
            && (self.skipped.contains(&key)
                || missing.contains(&trial_name(self.device, op))
                || !narrowed.is_empty() && !is_unbound())
    }

    /// Whether this side sent `cell` every sample of `family` that the other side sent. If not, the
    /// cell may have a defect there that this side did not see.
    pub fn got_samples_of(&self, cell: &Cell, family: Family, other: &Side<'_>) -> bool {
        let sent_as_many =
            self.sample_filters.is_empty() || self.sample_filters == other.sample_filters;
        // `works` is present exactly when all of the `basic` samples were sent.
        sent_as_many && !cell.cut_short || family == Family::Basic && cell.works.is_some()
    }

    /// Whether both sides sent the same samples to a cell, as far as their settings tell.
    pub fn sent_same_samples(&self, other: &Side<'_>) -> bool {
        let (a, b) = (self.results, other.results);
        (a.seed, a.effort, &self.sample_filters) == (b.seed, b.effort, &other.sample_filters)
    }
}
