//! Whether one element of a result is within its bound.

use crate::declare::Tolerance;
use crate::reference::{Marks, Number, Real};
use crate::tensor::{DType, FloatFormat, Scalar, is_whole};

/// What the elements of one output must meet to be accepted.
#[derive(Clone, Copy)]
pub(super) struct Criterion {
    pub dtype: DType,
    /// The factor by which bounds are widened.
    pub slack: f64,
    pub tolerance: Option<Tolerance>,
    pub f8_saturates: Option<bool>,
    /// Whether a subnormal answer may come back as zero, though no step of the reference rounds it.
    pub flushes: bool,
    /// How far beyond its bound a result may be, in steps between the values of its dtype.
    pub steps: f64,
}

/// Whether a result is zero, infinite or NaN, which are the only results that an overflow explains.
pub(super) fn looks_overflowed(got: Scalar) -> bool {
    matches!(got, Scalar::Float(value) if value == 0.0 || !value.is_finite())
}

impl Criterion {
    /// Whether a result is right. `None` where nothing is known of the right answer.
    pub fn accepts(&self, expected: Number, got: Scalar) -> Option<bool> {
        if expected.marks().intersects(Marks::UNDEFINED) {
            return None;
        }
        match (self.dtype.format(), expected.as_integer()) {
            (Some(format), _) => self.accepts_float(self.bounded(expected), got.to_f64(), format),
            (None, Some(value)) => {
                let is_near = |got: i128| got.abs_diff(self.stored(value)) <= self.steps as u128;
                Some(matches!(got, Scalar::Int(got) if is_near(got)))
            }
            (None, None) => self.accepts_neighbour(self.bounded(expected), got.to_f64()),
        }
    }

    /// An integer answer as the result's dtype stores it. In bool, every nonzero answer is 1.
    #[inline(always)]
    pub fn stored(&self, answer: i128) -> i128 {
        if self.dtype == DType::Bool { (answer != 0).into() } else { answer }
    }

    /// The answer, with its bound widened by the slack.
    #[inline(always)]
    pub fn bounded(&self, expected: Number) -> Real {
        let mut real = expected.real();
        real.error *= self.slack;
        if self.steps > 0.0 {
            real.error +=
                self.steps * self.dtype.format().map_or(1.0, |format| format.ulp(real.value));
        }
        real
    }

    fn accepts_float(
        &self,
        expected: Real,
        got: f64,
        format: &'static FloatFormat,
    ) -> Option<bool> {
        if expected.is_unknown() && (self.tolerance.is_none() || !expected.value.is_finite()) {
            return None;
        }
        let value = expected.value;
        let may_be_lost = Marks::OVERFLOWED_WIDE | Marks::MAY_BE_NAN;
        if !format.has_nan() && (value.is_nan() || expected.marks.intersects(may_be_lost)) {
            return None;
        }
        let excused = (expected.marks.intersects(Marks::OVERFLOWED_WIDE)
            && looks_overflowed(got.into()))
            || (expected.marks.intersects(Marks::MAY_BE_NAN) && got.is_nan());
        if excused || value.is_nan() {
            return Some(excused || got.is_nan());
        }
        let reach =
            self.tolerance.map_or(expected.error, |tolerance| tolerance.reach(value, format));
        let overflows_to = |sign: f64| value * sign + reach > format.max;
        let is_f8 = self.dtype.is_mini_float();
        let may_overflow = !is_f8 || self.f8_saturates != Some(true) || value.is_infinite();
        Some(match got {
            _ if got.is_infinite() => may_overflow && overflows_to(got.signum()),
            _ if got.is_nan() => {
                may_overflow && !format.has_infinity() && overflows_to(value.signum())
            }
            _ if is_f8
                && got.abs() == format.max
                && (self.f8_saturates != Some(false) || !format.has_nan())
                && overflows_to(got.signum()) =>
            {
                true
            }
            _ if value.is_infinite() => false,
            0.0 if self.flushes && value.abs() < format.min_normal => true,
            _ => self
                .tolerance
                .map_or((got - value).abs() <= reach, |t| t.accepts(got, value, format)),
        })
    }

    /// A real answer in an integer dtype may be rounded down, toward zero or to nearest. In
    /// bool, any fraction may be true.
    fn accepts_neighbour(&self, mut expected: Real, got: f64) -> Option<bool> {
        // A whole answer needs no rounding, so a small error bound must not let the integer below
        // it pass.
        if is_whole(expected.value) && expected.error < 0.25 {
            expected.error = 0.0;
        }
        let (low, high) = match self.steps > 0.0 {
            true => (expected.low().ceil(), expected.high().floor()),
            false => (expected.low().floor(), expected.high().round().max(expected.high().trunc())),
        };
        let (least, greatest) = self.dtype.exact_integers();
        if self.dtype == DType::Bool && high.is_finite() {
            return Some(if got == 0.0 {
                low <= 0.0 && high >= 0.0
            } else {
                got == 1.0 && (expected.value != 0.0 || expected.error >= 0.5)
            });
        }
        let fits = (least as f64..=greatest as f64).contains(&expected.value) && high.is_finite();
        fits.then_some((low..=high).contains(&got))
    }

    /// Whether the answer is far enough from zero that zero ought to be rejected.
    pub fn is_nonzero(&self, expected: Number) -> bool {
        let value = expected.value();
        value.is_nan()
            || value.abs() >= self.dtype.format().map_or(1.0, |format| 2.0 * format.min_normal)
    }

    /// The error of a finite result in ULPs, and divided by its bound.
    pub fn error(&self, expected: Number, got: Scalar) -> Option<(f64, f64)> {
        self.error_in(self.dtype.format()?, expected, got.to_f64())
    }

    /// As [`Self::error`], for a loop that has looked up the dtype's format once.
    #[inline(always)]
    pub fn error_in(
        &self,
        format: &'static FloatFormat,
        expected: Number,
        got: f64,
    ) -> Option<(f64, f64)> {
        let expected = self.bounded(expected);
        let distance = (got - expected.value).abs();
        if !distance.is_finite() || expected.is_unknown() || expected.value.abs() > format.max {
            return None;
        }
        let ulp = format.ulp(expected.value);
        let bound = self.tolerance.map_or(expected.error, |t| t.reach(expected.value, format));
        // An exact answer has no bound, so its error is held against half an ULP.
        let bound = if bound == 0.0 { (ulp / 2.0).max(f64::from_bits(1)) } else { bound };
        let finite = |ratio: f64| if ratio < f64::MAX { ratio } else { f64::MAX };
        Some((finite(distance / ulp), finite(distance / bound)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_may_lie_beside_a_fraction_but_not_beside_a_whole_answer() {
        let criterion = Criterion {
            dtype: DType::I64,
            slack: 1.0,
            tolerance: None,
            f8_saturates: None,
            flushes: true,
            steps: 0.0,
        };
        let taken = |answer| {
            let answer = Number::Real(Real::near(answer, 1e-6));
            (0..6)
                .filter(|&got| criterion.accepts(answer, Scalar::Int(got)) == Some(true))
                .collect()
        };
        let [beside_whole, beside_fraction]: [Vec<i128>; 2] = [3.0, 2.5].map(taken);
        assert_eq!((beside_whole, beside_fraction), (vec![3], vec![2, 3]));
    }
}
