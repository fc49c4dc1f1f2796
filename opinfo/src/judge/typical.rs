//! Holds a whole result to its typical error.
//!
//! The worst-case bound of a long sum is wide, since it lets every rounding go the same way. On
//! randomly drawn values they do not. So an output whose errors are, in root mean square, above
//! their typical size is not right, even if each element is within its bound.

use crate::reference::Reals;

/// By chance, the root mean square of `n` errors may exceed the typical error by this many times
/// `1 / sqrt(n)`.
const CHANCE: f64 = 4.0;

/// The errors of one output so far, each divided by its typical error.
#[derive(Default)]
pub(super) struct TypicalErrors {
    count: f64,
    squares: f64,
    /// The squares that a result of all zeros would have.
    squares_of_zeros: f64,
}

/// The variance of an element, if it is one that errors can be measured by.
#[inline(always)]
pub(super) fn usable_variance(reals: &Reals, position: usize) -> Option<f64> {
    reals.variances.get(position).copied().filter(|variance| variance.is_normal())
}

impl TypicalErrors {
    #[inline(always)]
    pub fn add(&mut self, got: f64, answer: f64, variance: f64) {
        let scale = variance.recip();
        self.count += 1.0;
        self.squares += (got - answer) * (got - answer) * scale;
        self.squares_of_zeros += answer * answer * scale;
    }

    /// The root mean square of the errors, in units of the typical error times `slack`.
    pub fn ratio(&self, slack: f64) -> f64 {
        (self.squares / self.count).sqrt() / slack
    }

    /// The most that [`Self::ratio`] may be.
    pub fn limit(&self) -> f64 {
        1.0 + CHANCE / self.count.sqrt()
    }

    /// The [`Self::ratio`] that a result of all zeros would have.
    pub fn ratio_of_zeros(&self, slack: f64) -> f64 {
        Self { squares: self.squares_of_zeros, ..*self }.ratio(slack)
    }

    pub fn rejects_zeros(&self, slack: f64) -> bool {
        self.ratio_of_zeros(slack) > self.limit()
    }
}
