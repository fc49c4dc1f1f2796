//! The arithmetic of *ordinary* numbers, which are finite, have no marks and fit the dtype.
//!
//! The formulas have no branches, so a loop over them vectorizes. They give the values and the
//! worst-case errors that those of `real.rs` give, and the typical errors too.

use crate::tensor::{FloatFormat, power_of_two};

#[derive(Debug, Clone, Copy)]
pub(super) struct Ordinary {
    pub value: f64,
    /// The worst-case error. NaN says that the step was not ordinary, and must be done again by
    /// its general formula.
    pub error: f64,
    /// The square of the typical error, so that independent errors simply add.
    pub variance: f64,
}

#[inline(always)]
pub(super) fn pick(condition: bool, then: f64, otherwise: f64) -> f64 {
    if condition { then } else { otherwise }
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(super) fn greater(a: f64, b: f64) -> f64 {
    pick(a > b, a, b)
}

#[inline(always)]
pub(super) fn squared(x: f64) -> f64 {
    x * x
}

impl Ordinary {
    pub const ZERO: Self = Self::exact(0.0);

    #[inline(always)]
    pub const fn exact(value: f64) -> Self {
        Self { value, error: 0.0, variance: 0.0 }
    }

    #[inline(always)]
    pub fn pick(condition: bool, then: Self, otherwise: Self) -> Self {
        Self {
            value: pick(condition, then.value, otherwise.value),
            error: pick(condition, then.error, otherwise.error),
            variance: pick(condition, then.variance, otherwise.variance),
        }
    }

    /// This result if the step was ordinary, and else one that asks for the general formula.
    #[inline(always)]
    pub fn only_if(self, is_ordinary: bool) -> Self {
        Self { error: pick(is_ordinary, self.error, f64::NAN), ..self }
    }

    /// The largest magnitude that a kernel may have here.
    #[inline(always)]
    pub fn reach(self) -> f64 {
        self.value.abs() + self.error
    }

    #[inline(always)]
    pub fn fits(self, format: &FloatFormat) -> bool {
        self.reach() <= format.max
    }

    #[inline(always)]
    pub fn is_whole(self) -> bool {
        // Adding 2^52 to a smaller value rounds that value to an integer.
        const ANCHOR: f64 = power_of_two(52);
        let size = self.value.abs();
        (self.error == 0.0) & ((size + ANCHOR) - ANCHOR == size)
    }

    /// Adds a rounding of this relative size, underflow included.
    #[inline(always)]
    pub fn rounded(self, relative: f64, format: &FloatFormat) -> Self {
        let (size, is_nonzero) = (self.value.abs(), self.reach() != 0.0);
        let error = self.error + relative * self.reach();
        // Below the normal range, flushing to zero is allowed.
        let may_flush = is_nonzero & (size - error < format.min_normal);
        let is_tiny = is_nonzero & (size < 2.0 * format.min_normal);
        Self {
            value: self.value,
            error: pick(may_flush, greater(error + format.min_subnormal, size), error),
            variance: self.variance
                + squared(relative * size)
                + pick(is_tiny, squared(format.min_normal), 0.0),
        }
    }

    /// Whole numbers add and multiply exactly while the result is small enough.
    #[inline(always)]
    pub fn rounded_unless_whole(self, a: Self, b: Self, format: &FloatFormat) -> Self {
        let is_exact = a.is_whole() & b.is_whole() & (self.value.abs() * format.unit < 1.0);
        Self::pick(is_exact, self, self.rounded(format.unit, format))
    }

    #[inline(always)]
    pub fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }

    #[inline(always)]
    pub fn add(self, other: Self, format: &FloatFormat) -> Self {
        let sum = Self {
            value: self.value + other.value,
            error: self.error + other.error,
            variance: self.variance + other.variance,
        };
        let is_ordinary = self.fits(format) & other.fits(format) & (sum.reach() <= f64::MAX);
        sum.rounded_unless_whole(self, other, format).only_if(is_ordinary)
    }

    #[inline(always)]
    pub fn mul(self, other: Self, format: &FloatFormat) -> Self {
        let (a, b) = (self, other);
        let product = Self {
            value: a.value * b.value,
            error: a.value.abs() * b.error + b.value.abs() * a.error + a.error * b.error,
            variance: squared(a.value) * b.variance + (squared(b.value) + b.variance) * a.variance,
        };
        let has_underflowed = (product.value == 0.0) & (a.value != 0.0) & (b.value != 0.0);
        let is_ordinary =
            a.fits(format) & b.fits(format) & (product.reach() <= f64::MAX) & !has_underflowed;
        product.rounded_unless_whole(a, b, format).only_if(is_ordinary)
    }

    #[inline(always)]
    pub fn div(self, other: Self, format: &FloatFormat, roundings: f64) -> Self {
        let (a, b) = (self, other);
        let (value, least_divisor) = (a.value / b.value, b.value.abs() - b.error);
        let scale = least_divisor.recip();
        let quotient = Self {
            value,
            error: (a.error + value.abs() * b.error) * scale,
            variance: (a.variance + squared(value) * b.variance) * squared(scale),
        };
        let has_normal_reciprocal =
            (scale > 0.0) & (scale <= format.max) & (b.value.abs() * format.min_normal <= 1.0);
        let has_underflowed = (value == 0.0) & (a.value != 0.0);
        let is_ordinary = a.fits(format)
            & b.fits(format)
            & (quotient.reach() <= f64::MAX)
            & has_normal_reciprocal
            & !has_underflowed;
        quotient.rounded(roundings * format.unit, format).only_if(is_ordinary)
    }

    /// This value, with errors that also cover `other`.
    #[inline(always)]
    pub fn covering(self, other: Self) -> Self {
        let distance = (self.value - other.value).abs();
        let covering = Self {
            value: self.value,
            error: greater(self.error, distance + other.error),
            variance: greater(self.variance, squared(distance) + other.variance),
        };
        covering.only_if(distance <= f64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::super::model::Model;
    use super::super::real::Real;
    use super::*;

    #[test]
    fn the_short_formulas_give_what_the_general_ones_do() {
        let magnitudes =
            [0.0, 1e-320, 1e-160, 1e-5, 0.01, 0.3, 3.0, 300.0, 7e4, 1e160, 1e308, f64::INFINITY];
        let near = |x| [0.0, 1e-3, 500.0, f64::INFINITY].map(|error| Real::near(x, error));
        let values = || magnitudes.into_iter().flat_map(|x| [x, -x]).flat_map(near);
        let mut compared = 0;
        for steps in [&FloatFormat::F8E4M3, &FloatFormat::F16, &FloatFormat::F64] {
            Model { steps, naive: true, ..Model::WIDEST }.install();
            for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
                let [x, y] = [a, b]
                    .map(|real| Ordinary { error: real.error, ..Ordinary::exact(real.value) });
                let ways = [
                    (x.add(y, steps), a.add(b)),
                    (x.mul(y, steps), a.mul(b)),
                    (x.div(y, steps, 2.0), a.div(b)),
                    (x.covering(y), a.covering(b)),
                ];
                for (short, general) in ways.into_iter().filter(|way| !way.0.error.is_nan()) {
                    assert_eq!((short.value, general.marks.bits()), (general.value, 0));
                    let is_alike = approx::ulps_eq!(short.error, general.error, epsilon = 0.0);
                    assert!(is_alike, "{a:?} {b:?}: {short:?} {general:?}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 10_000, "{compared}");
    }
}
