//! Emulates a sum whose running totals are kept in a narrow dtype.

use super::model::{Emulation, Model};
use crate::tensor::FloatFormat;

/// Running totals that take terms in turn, as the lanes of a vector register do.
pub(super) struct NarrowSum {
    format: &'static FloatFormat,
    lanes: Vec<f64>,
    terms: usize,
}

impl NarrowSum {
    /// `None` unless the model emulates narrow sums.
    #[inline(always)]
    pub fn under(model: &Model) -> Option<Self> {
        let Emulation::NarrowSums { lanes } = model.emulation else { return None };
        Some(Self { format: model.steps, lanes: vec![0.0; lanes], terms: 0 })
    }

    #[inline(never)]
    pub fn push(&mut self, term: f64) {
        let lane = self.terms % self.lanes.len();
        self.lanes[lane] = self.format.round(self.lanes[lane] + self.format.round(term));
        self.terms += 1;
    }

    pub fn total(&self) -> f64 {
        self.lanes.iter().fold(0.0, |total, lane| self.format.round(total + lane))
    }
}
