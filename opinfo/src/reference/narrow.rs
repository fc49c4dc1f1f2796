//! Emulates a sum whose running totals are kept in a narrow dtype.

use std::cell::Cell;

use super::model::{Emulation, Model};
use crate::tensor::FloatFormat;

thread_local! {
    static LONGEST_SUM: Cell<usize> = const { Cell::new(0) };
}

/// Runs a reference, and also returns the most terms that one of its emulated sums had.
pub(crate) fn longest_sum_in<T>(run: impl FnOnce() -> T) -> (T, usize) {
    LONGEST_SUM.set(0);
    (run(), LONGEST_SUM.get())
}

/// Counts an emulated sum for [`longest_sum_in`].
#[inline]
pub(crate) fn count_sum(terms: usize) {
    LONGEST_SUM.set(LONGEST_SUM.get().max(terms));
}

/// Running totals that take terms in turn, as the lanes of a vector register do.
pub(super) struct NarrowSum {
    format: &'static FloatFormat,
    lanes: Vec<f64>,
    /// The lane that takes the next term.
    next: usize,
    terms: usize,
}

impl NarrowSum {
    /// `None` unless the model emulates narrow sums.
    pub fn under(model: &Model) -> Option<Self> {
        let Emulation::NarrowSums { lanes } = model.emulation else { return None };
        Some(Self { format: model.steps, lanes: vec![0.0; lanes], next: 0, terms: 0 })
    }

    #[inline]
    pub fn push(&mut self, term: f64) {
        let lane = &mut self.lanes[self.next];
        *lane = stored(self.format, *lane + self.format.round(term));
        self.terms += 1;
        self.next = if self.next + 1 == self.lanes.len() { 0 } else { self.next + 1 };
    }

    pub fn clear(&mut self) {
        self.lanes.iter_mut().take(self.terms).for_each(|lane| *lane = 0.0);
        (self.next, self.terms) = (0, 0);
    }

    pub fn total(&self) -> f64 {
        count_sum(self.terms);
        self.lanes
            .iter()
            .take(self.terms)
            .fold(0.0, |total, lane| stored(self.format, total + lane))
    }
}

/// A total as the format keeps it. One that has no code for an overflow stops at its largest value.
#[inline]
fn stored(format: &FloatFormat, total: f64) -> f64 {
    let rounded = format.round(total);
    if rounded.is_infinite() && !format.has_nan() { format.max.copysign(total) } else { rounded }
}
