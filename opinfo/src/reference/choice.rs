//! Comparisons, and the steps that choose between two values.
//!
//! A *condition* is an array of ones and zeros. Where rounding could turn a comparison either way,
//! the condition is `Real::EITHER`, and what is chosen by it covers both choices.

use std::cmp::Ordering;

use super::array::Array;
use super::elements::Elements;
use super::gradient::Flow;
use super::model::Model;
use super::ordinary::{Ordinary, greater, pick};
use super::real::Real;

const EITHER: Ordinary = Ordinary { value: 0.5, error: 0.5, variance: 0.25 };

impl Array {
    /// `then` where `condition` is not zero, and `otherwise` elsewhere. Where rounding could change
    /// a comparison that made the condition, both are right.
    ///
    /// ```
    /// use opinfo::Array;
    ///
    /// let x = Array::new([2], &[-2.0, 3.0]);
    /// assert_eq!(*Array::select(&x.less_than(0.0), &x * 0.5, &x).values(), [-1.0, 3.0]);
    /// ```
    pub fn select(condition: &Self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        condition.choose(&then.into(), &otherwise.into())
    }

    /// 1 where `self < other`, and 0 elsewhere.
    pub fn less_than(&self, other: impl Into<Self>) -> Self {
        self.compare(&other.into(), |order| order == Some(Ordering::Less))
    }

    /// 1 where `self > other`, and 0 elsewhere.
    pub fn greater_than(&self, other: impl Into<Self>) -> Self {
        other.into().less_than(self)
    }

    /// 1 where `self == other`, and 0 elsewhere.
    pub fn equal_to(&self, other: impl Into<Self>) -> Self {
        self.compare(&other.into(), |order| order == Some(Ordering::Equal))
    }

    /// A continuous function that is `below` where this array is under `knot`, and `above` where it
    /// is over it. At the knot, the gradient of either is right.
    pub fn piecewise(
        &self,
        knot: impl Into<Self>,
        below: impl Into<Self>,
        above: impl Into<Self>,
    ) -> Self {
        let chosen = knot.into().share_above(self).choose(&below.into(), &above.into());
        match self.values().iter().any(|value| value.is_nan()) {
            true => self.test(f64::is_nan).choose(self, &chosen),
            false => chosen,
        }
    }

    /// The absolute values.
    pub fn abs(&self) -> Self {
        let model = Model::current();
        let of_integers = self.zip_integers(self, |x, _| super::Integer::fitted(x.abs(), &model));
        of_integers.unwrap_or_else(|| self.piecewise(0.0, -self, self))
    }

    /// The greater of each two elements. NaN follows the convention `nan_in_max`.
    pub fn maximum(&self, other: impl Into<Self>) -> Self {
        self.extreme(&other.into(), 1.0)
    }

    /// The lesser of each two elements. NaN follows the convention `nan_in_max`.
    pub fn minimum(&self, other: impl Into<Self>) -> Self {
        self.extreme(&other.into(), -1.0)
    }

    /// `self.maximum(low).minimum(high)`.
    pub fn clamp(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        // Kernels multiply the gradient by zero outside the limits, which keeps an overflow in it.
        self.maximum(low).minimum(high).with_slope(self, |_, _| 0.0.into())
    }

    /// A condition on the true values, for a branch that does not depend on rounding.
    #[inline]
    pub(crate) fn test(&self, holds: impl Fn(f64) -> bool) -> Self {
        Self::exact(self.shape(), self.values().iter().map(|&value| holds(value).into()).collect())
    }

    /// As [`Self::test`], on two arrays that broadcast.
    pub(crate) fn test_with(&self, other: &Self, holds: fn(f64, f64) -> bool) -> Self {
        let truth = |a, b| f64::from(holds(a, b));
        let [a, b] = [self, other].map(|array| array.with_true_values());
        Self::elementwise(
            [&a, &b],
            |[a, b]| Ordinary::exact(truth(a.value, b.value)),
            |[a, b]| Real::exact(truth(a.value, b.value)),
        )
    }

    /// Reals with the same values, which an integer that has left its range would not keep.
    fn with_true_values(&self) -> Self {
        if self.is_integer() {
            Self::exact(self.shape(), self.values().into())
        } else {
            self.detach()
        }
    }

    /// A condition on the order of each two elements. `test` gets `None` for NaN.
    pub(crate) fn compare(&self, other: &Self, test: fn(Option<Ordering>) -> bool) -> Self {
        let [less, equal, above, unordered] =
            [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None].map(test);
        let of_integers = self.zip_integers(other, |a, b| {
            i128::from(if a < b {
                less
            } else if a == b {
                equal
            } else {
                above
            })
            .into()
        });
        let truths = [less, equal, above, unordered].map(f64::from);
        let short = move |[a, b]: [Ordinary; 2]| {
            let (x, y, blur) = (a.value, b.value, a.error + b.error);
            let [less, equal, above, unordered] = truths;
            let truth = pick(x < y, less, pick(x == y, equal, pick(x > y, above, unordered)));
            let is_undecided = (blur == f64::INFINITY) | (blur > 0.0) & ((x - y).abs() <= blur);
            Ordinary::pick(is_undecided, EITHER, Ordinary::exact(truth))
        };
        of_integers.unwrap_or_else(|| Self::ignoring_marks([self, other], short))
    }

    /// The condition that this array is above `other`. It is undecided where they may tie. NaN is
    /// below every number.
    fn share_above(&self, other: &Self) -> Self {
        Self::ignoring_marks([self, other], |[a, b]| {
            let is_above = (a.value - a.error > b.value + b.error) | b.value.is_nan();
            let is_below = (a.value + a.error < b.value - b.error) | a.value.is_nan();
            Ordinary::pick(is_above | is_below, Ordinary::exact(pick(is_above, 1.0, 0.0)), EITHER)
        })
    }

    /// A step whose short formula holds for all elements, and whose result has no marks.
    #[inline(always)]
    fn ignoring_marks(
        operands: [&Self; 2],
        formula: impl Fn([Ordinary; 2]) -> Ordinary + Copy,
    ) -> Self {
        Self::elementwise(operands, formula, |reals| {
            let result = formula(
                reals.map(|real| Ordinary { error: real.error, ..Ordinary::exact(real.value) }),
            );
            Real::near(result.value, result.error)
        })
    }

    /// Chooses by this condition.
    pub(super) fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        if then.is_integer() && otherwise.is_integer() {
            return self.choose_integers(then, otherwise);
        }
        let condition = self.with_true_values();
        let short = |[condition, a, b]: [Ordinary; 3]| {
            Ordinary::pick(condition.value != 0.0, a, b).only_if(condition.error == 0.0)
        };
        let general = |[condition, a, b]: [Real; 3]| match condition.value {
            _ if condition.value.abs() <= condition.error && condition.error > 0.0 => a.covering(b),
            _ if condition.is_unknown() => Real::UNKNOWN,
            0.0 => b,
            _ => a,
        };
        Self::elementwise([&condition, then, otherwise], short, general)
            .with_rule(then, Flow::Passes, |_| condition.passing(true))
            .with_rule(otherwise, Flow::Passes, |_| condition.passing(false))
    }

    fn choose_integers(&self, then: &Self, otherwise: &Self) -> Self {
        let shape = Self::common_shape(&[self, then, otherwise]);
        let [condition, then, otherwise] =
            [self, then, otherwise].map(|array| array.broadcast_to(&shape));
        let choices = [&otherwise, &then].map(|array| array.integers().expect("it holds integers"));
        let chosen = |(at, value): (usize, &f64)| choices[usize::from(*value != 0.0)].at(at);
        let integers = condition.values().iter().enumerate().map(chosen).collect();
        Self::of(shape, Elements::Integers(integers))
    }

    /// The rule that passes a gradient on where this condition is `truth`, and any share of it
    /// where the condition is undecided.
    fn passing(&self, truth: bool) -> impl Fn(&Self) -> Self + use<> {
        let condition = self.clone();
        move |gradient| {
            let short = move |[g, condition]: [Ordinary; 2]| {
                let passes = (condition.value != 0.0) == truth;
                Ordinary::pick(passes, g, Ordinary::ZERO).only_if(condition.error == 0.0)
            };
            Self::elementwise([gradient, &condition], short, |[g, condition]| match () {
                () if condition.error > 0.0 && !g.is_exactly(0.0) => {
                    g.rounded(1.0).mul(Real::EITHER)
                }
                () if (condition.value != 0.0) == truth => g,
                () => Real::ZERO,
            })
        }
    }

    /// The maximum for a `sign` of 1, and the minimum for -1.
    fn extreme(&self, other: &Self, sign: f64) -> Self {
        let of_integers =
            self.zip_integers(other, |a, b| if sign > 0.0 { a.max(b) } else { a.min(b) }.into());
        let short = move |[a, b]: [Ordinary; 2]| {
            let (x, y) = (sign * a.value, sign * b.value);
            let best = greater(x, y);
            let rivals = [x + a.error - best, y + b.error - best];
            let winner = Ordinary::pick(x >= y, a, b);
            let loser = pick(x >= y, rivals[1], rivals[0]);
            let result = Ordinary {
                value: winner.value,
                error: greater(winner.error, loser),
                variance: pick(loser > 0.0, greater(a.variance, b.variance), winner.variance),
            };
            result.only_if(a.reach() + b.reach() <= f64::MAX)
        };
        of_integers.unwrap_or_else(|| {
            let general = |[a, b]: [Real; 2]| if sign > 0.0 { a.max(b) } else { a.min(b) };
            let result = Self::elementwise([self, other], short, general);
            if !self.is_tracked() && !other.is_tracked() {
                return result;
            }
            let first_wins = if sign > 0.0 {
                self.share_above(other)
            } else {
                (-self).share_above(&-other.to_real())
            };
            result.with_rule(self, Flow::Passes, |_| first_wins.passing(true)).with_rule(
                other,
                Flow::Passes,
                |_| first_wins.passing(false),
            )
        })
    }
}
