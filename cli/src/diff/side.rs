//! One device of one run, and what its silence on a cell or a defect is worth.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Family, Pass, Signature};
use opinfo_reports::Results;

pub type Key<'a> = (&'a str, Pass, &'a Signature);

pub struct Side<'a> {
    pub results: &'a Results,
    pub device: &'a str,
    pub cells: BTreeMap<Key<'a>, &'a Cell>,
    skipped: BTreeSet<Key<'a>>,
    /// The settings that left samples out of its cells.
    thinning: Vec<&'a str>,
}

impl<'a> Side<'a> {
    pub fn new(results: &'a Results, device: &'a str) -> Self {
        let cells = results.cells.iter().filter(|cell| cell.device == device);
        let skipped = results.skipped.iter().filter(|skip| skip.device == device);
        let narrowed =
            results.narrowed.iter().filter(|setting| !setting.starts_with("OPINFO_DTYPES="));
        Self {
            results,
            device,
            cells: cells.map(|cell| ((&*cell.op, cell.pass, &cell.signature), cell)).collect(),
            skipped: skipped.map(|skip| (&*skip.op, skip.pass, &skip.signature)).collect(),
            thinning: narrowed.chain(results.limited.get(device)).map(String::as_str).collect(),
        }
    }

    /// Whether a cell that it lacks may exist, and just was not run.
    pub fn left_out(&self, key: Key<'a>) -> bool {
        let Results { narrowed, missing, not_covered, .. } = self.results;
        let is_unbound = not_covered.ops.iter().any(|op| op == key.0);
        self.skipped.contains(&key)
            || missing.contains(&format!("{}::{}", self.device, key.0))
            || !narrowed.is_empty() && !is_unbound
    }

    /// Whether a cell of this side would have shown a defect that the other side has in a family.
    pub fn would_show(&self, cell: &Cell, family: Family, other: &Self) -> bool {
        let ran_all = self.thinning.is_empty() || self.thinning == other.thinning;
        !cell.cut_short && ran_all || family == Family::Basic && cell.works.is_some()
    }

    /// Whether the two sent the same samples to a cell, as far as their settings tell.
    pub fn samples_like(&self, other: &Self) -> bool {
        let (a, b) = (self.results, other.results);
        (a.seed, a.effort, &self.thinning) == (b.seed, b.effort, &other.thinning)
    }

    pub fn is_same_library(&self, other: &Self) -> bool {
        self.results.backend == other.results.backend
    }
}
