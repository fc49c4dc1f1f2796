//! One sum in progress, whose worst-case error holds for any order of addition.

use super::integer::Integer;
use super::marks::Marks;
use super::model::Model;
use super::narrow::NarrowSum;
use super::ordinary::{Ordinary, greater, pick, squared};
use super::real::Real;
use crate::backend::conventions::Overflow;
use crate::tensor::FloatFormat;

/// What the errors of a sum of reals depend on.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sum {
    pub total: f64,
    /// The sums of the finite terms above and below zero, which bound every partial sum.
    pub positive: f64,
    pub negative: f64,
    /// The sum of the squares of the terms.
    pub squares: f64,
    /// The sums of the errors and of the variances that the terms came with.
    pub carried: f64,
    pub variance: f64,
    /// Zeros add no error, so they are not counted.
    pub nonzero_terms: f64,
    pub has_fractions: bool,
    pub marks: Marks,
}

impl Sum {
    #[inline(always)]
    pub fn push(&mut self, term: Ordinary, marks: Marks, steps: &FloatFormat) {
        if !marks.intersects(Marks::PAST_F64) && term.fits(steps) {
            self.add(term, term.value);
            self.marks |= marks;
        } else {
            *self = self.with_general(Real { value: term.value, error: term.error, marks });
        }
    }

    /// The sum with one more term, which need not be ordinary.
    #[inline(never)]
    pub fn with_general(mut self, term: Real) -> Self {
        let Real { value, error, marks } = term.check_overflow();
        self.add(
            Ordinary { value, error, variance: squared(error) },
            pick(value.is_finite(), value, 0.0),
        );
        self.marks |= marks;
        self
    }

    /// `finite` is the term's value, or zero if that is not finite.
    #[inline(always)]
    fn add(&mut self, term: Ordinary, finite: f64) {
        self.total += term.value;
        self.positive += greater(finite, 0.0);
        self.negative += greater(-finite, 0.0);
        self.squares += squared(finite);
        self.carried += term.error;
        self.variance += term.variance;
        self.nonzero_terms += pick(term.reach() == 0.0, 0.0, 1.0);
        self.has_fractions = self.has_fractions || !term.is_whole();
    }

    /// Allows for parts of the sum that are rounded to `steps`, which even whole terms may need.
    #[inline]
    pub fn allow_stored_parts(&mut self, steps: &FloatFormat) {
        let roundings = (self.positive + self.negative) * steps.unit;
        if roundings > 1.0 && self.carried < roundings {
            (self.carried, self.has_fractions) = (roundings, true);
            self.variance = greater(self.variance, squared(steps.unit) * self.squares);
        }
    }

    pub fn is_zero(&self) -> bool {
        self.nonzero_terms == 0.0 && self.marks == Marks::NONE
    }

    /// The rounded sum, and its variance.
    #[inline(always)]
    pub fn finish(&self, model: &Model) -> (Real, f64) {
        let magnitude = self.positive + self.negative + self.carried;
        if magnitude == f64::INFINITY {
            return (Real::UNKNOWN.marked(self.marks), f64::INFINITY);
        }
        // If the total itself is too large, the answer overflows. An intermediate overflows only if
        // a partial sum is too large and later terms cancel it.
        let partial = greater(self.positive, self.negative);
        let cancelled = self.total.abs() < partial || !self.total.is_finite();
        let overflow = if cancelled { Marks::overflow(partial, model) } else { Marks::NONE };

        let parts = (1 + model.joined_sums) as f64;
        let exact_in =
            |format: &FloatFormat| !self.has_fractions && parts * magnitude * format.unit <= 1.0;
        let mut sum = Ordinary::exact(self.total);
        if self.total.is_finite() && !exact_in(model.sums) {
            let additions = greater(parts * self.nonzero_terms - 1.0, 0.0);
            let of_additions = additions * magnitude * model.sums.unit;
            sum.error = self.carried + of_additions;
            sum.variance = self.variance_of_terms()
                + self.variance_of_additions(additions, of_additions, model);
        }
        if model.rounds_sums && self.total.is_finite() && !exact_in(model.steps) {
            sum = sum.rounded(model.steps.unit, model.steps);
        }
        (Real { value: sum.value, error: sum.error, marks: self.marks | overflow }, sum.variance)
    }

    /// The terms' own errors add in squares. But terms may also share an error, as when all were
    /// scaled by one rounded factor, and then the total has that relative error too.
    #[inline]
    fn variance_of_terms(&self) -> f64 {
        let shared = if self.squares > 0.0 { squared(self.total) / self.squares } else { 0.0 };
        self.variance * (1.0 + shared)
    }

    /// Each addition rounds a partial sum, which is about as large as the total or as the root of
    /// the sum of squares. A running sum that is so long that it stops growing errs one way only, so
    /// toward that length the typical error becomes the `worst`.
    #[inline]
    fn variance_of_additions(&self, additions: f64, worst: f64, model: &Model) -> f64 {
        let random = additions * squared(model.sums.unit) * (squared(self.total) + self.squares);
        let drifting =
            if model.repeats_terms { 1.0 } else { (additions * model.sums.unit).min(1.0) };
        random + squared(worst * drifting)
    }
}

/// A [`Sum`] whose total is that of a narrow accumulator, if the model emulates one.
pub(super) struct Accumulator {
    pub sum: Sum,
    narrow: Option<NarrowSum>,
    pub model: Model,
}

impl Accumulator {
    pub fn new() -> Self {
        let model = Model::current();
        Self { sum: Sum::default(), narrow: NarrowSum::under(&model), model }
    }

    pub fn emulates(&self) -> bool {
        self.narrow.is_some()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.sum = Sum::default();
        self.narrow.iter_mut().for_each(NarrowSum::clear);
    }

    /// Adds a term whose typical error is not known.
    pub fn push(&mut self, term: Real) {
        self.sum = self.sum.with_general(term);
        self.narrow.iter_mut().for_each(|narrow| narrow.push(term.value));
    }

    #[inline(always)]
    pub fn extend(&mut self, terms: impl Iterator<Item = (Ordinary, Marks)>) {
        // A local copy stays in registers.
        let (mut sum, steps) = (self.sum, self.model.steps);
        for (term, marks) in terms {
            sum.push(term, marks, steps);
            if let Some(narrow) = &mut self.narrow {
                narrow.push(term.value);
            }
        }
        self.sum = sum;
    }

    /// The sum so far and its variance. More terms may follow.
    #[inline]
    pub fn finish(&self) -> (Real, f64) {
        match &self.narrow {
            Some(narrow) => Sum { total: narrow.total(), ..self.sum }.finish(&self.model),
            None => self.sum.finish(&self.model),
        }
    }
}

/// An exact sum of integers in progress.
#[derive(Default)]
pub(super) struct IntegerSum {
    above_zero: i128,
    below_zero: i128,
    marks: Marks,
}

impl IntegerSum {
    #[inline]
    pub fn push(&mut self, term: Integer) {
        self.above_zero += term.value.max(0);
        self.below_zero += term.value.min(0);
        self.marks |= term.marks;
    }

    #[inline]
    pub fn finish(&self, model: &Model) -> Integer {
        let (above, below, (low, high)) = (self.above_zero, self.below_zero, model.integers);
        // Unless integers wrap, the order of addition decides what a partial sum out of range does.
        let order_matters = model.overflow != Overflow::Wraps && above > 0 && below < 0;
        let undefined = order_matters && (above > high || below < low);
        Integer::fitted(above + below, model).marked(if undefined {
            Marks::UNDEFINED
        } else {
            self.marks
        })
    }
}
