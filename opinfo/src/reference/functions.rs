//! Mathematical functions, each with its error and its derivative.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::array::Array;
use super::gradient::Flow;
use super::model::{Emulation, Model};
use super::ordinary::{Ordinary, greater, squared};
use super::real::Real;

/// What a library function may lose beyond one rounding, in units of the wide format.
const FUNCTION_UNITS: f64 = 8.0;

/// log(abs(gamma(x))). `pxfm` gives NaN for the largest arguments, so those use the leading term of
/// Stirling's series, which is exact in f64 there.
fn lgamma(x: f64) -> f64 {
    if x > 1e30 { x * (pxfm::f_log(x) - 1.0) } else { pxfm::f_lgamma(x) }
}

/// Adds the error of a library function to a result, which already has the error of its operands.
pub(super) fn approximated(mut result: Real) -> Real {
    let model = Model::current();
    if result.value.is_finite() {
        result.error += model.function_error * result.value.abs().max(1.0);
        // The reference's own f64 may have underflowed to an exact zero.
        result.error = result.error.max(f64::from_bits(1));
    }
    result.rounded_in(model.steps, function_rounding(&model))
}

pub(super) fn function_rounding(model: &Model) -> f64 {
    model.steps.unit + FUNCTION_UNITS * model.wide().unit
}

/// How far a monotonic or convex `function` moves from `value` over the operand's bound. NaN where
/// it leaves its domain.
#[inline]
fn spread(x: Real, value: f64, function: impl Fn(f64) -> f64) -> f64 {
    if x.error == 0.0 {
        return 0.0;
    }
    let [low, high] =
        [x.low().next_down(), x.high().next_up()].map(|end| (function(end) - value).abs());
    if low.is_nan() || high.is_nan() { f64::NAN } else { low.max(high) }
}

/// Gives [`spread`], or a little more, from an inexact operand and the result. `None` says that it
/// has no short formula there.
pub(super) type Spread = fn(Real, f64) -> Option<f64>;

/// The derivative, from the operand and the result.
pub(super) type Derivative = fn(&Array, &Array) -> Array;

/// At least `exp(error) - 1`, which is the share by which `exp` grows over a small error.
#[inline]
fn growth(error: f64) -> Option<f64> {
    (error <= 1.0).then_some(error * (1.0 + error * (0.5 + 0.25 * error)))
}

impl Array {
    /// A library function that is monotonic or convex.
    pub(super) fn function(&self, function: fn(f64) -> f64, derivative: Derivative) -> Self {
        self.approximate(function, |_, _| None).with_derivative(self, derivative)
    }

    /// `short_spread` is a [`Spread`], which the loop inlines.
    pub(super) fn approximate(
        &self,
        function: fn(f64) -> f64,
        short_spread: impl Fn(Real, f64) -> Option<f64>,
    ) -> Self {
        let model = Model::current();
        let (steps, relative) = (*model.steps, function_rounding(&model));
        let carried = |x: Real, value| match x.error {
            0.0 => 0.0,
            _ => short_spread(x, value).unwrap_or_else(|| spread(x, value, function)),
        };
        // Long samples mostly repeat one value.
        let latest = std::cell::Cell::new((f64::NAN.to_bits(), f64::NAN));
        let evaluate = |x: f64| {
            if latest.get().0 != x.to_bits() {
                latest.set((x.to_bits(), function(x)));
            }
            latest.get().1
        };
        let short = |[x]: [Ordinary; 1]| {
            let value = evaluate(x.value);
            let carried = carried(Real::near(x.value, x.error), value);
            let own = model.function_error * greater(value.abs(), 1.0);
            let slope = if x.error == 0.0 { 0.0 } else { carried / x.error };
            let variance = squared(slope) * x.variance + squared(own);
            let result =
                Ordinary { value, error: greater(carried + own, f64::from_bits(1)), variance };
            let is_ordinary = x.fits(&steps) && value.abs() + carried <= f64::MAX;
            result.rounded(relative, &steps).only_if(is_ordinary)
        };
        Self::arithmetic([self], short, |[x]| {
            let x = x.check_overflow();
            let value = function(x.value);
            let carried = if value.is_finite() { carried(x, value) } else { f64::NAN };
            approximated(Real::step(value, carried, &[x]))
        })
    }

    pub(super) fn with_derivative(self, operand: &Self, derivative: Derivative) -> Self {
        self.with_slope(operand, move |x, y| match y.elements.marks().is_empty() {
            true => derivative(x, y),
            // An overflow inside the function that did not spoil the result does not excuse a wrong
            // gradient.
            false => {
                let x = x.map_to_reals(Real::check_overflow);
                derivative(&x, &Self::zip_reals([&x, y], |[x, y]| Real { marks: x.marks, ..y }))
            }
        })
    }

    /// Widens the bounds by the absolute error of polynomial approximations, which matters near a
    /// function's zeros. It is at most `share` of the value.
    pub(super) fn with_absolute_error(&self, share: f64) -> Self {
        let most = FUNCTION_UNITS * Model::current().wide().unit;
        let absolute = move |value: f64| most.min(share * value.abs());
        let short = move |[x]: [Ordinary; 1]| {
            let (error, variance) =
                (x.error + absolute(x.value), x.variance + squared(absolute(x.value)));
            Ordinary { error, variance, ..x }.only_if(x.reach() <= f64::MAX)
        };
        let general = |[x]: [Real; 1]| match x.value.is_finite() {
            true => Real { error: x.error + absolute(x.value), ..x },
            false => x,
        };
        Self::elementwise([self], short, general).with_gradient_of(self)
    }

    /// `e^self`.
    pub fn exp(&self) -> Self {
        let result = self.approximate(pxfm::f_exp, |x, y| Some(y * growth(x.error)?));
        result.with_derivative(self, |_, y| y.clone())
    }

    /// `2^self`.
    pub fn exp2(&self) -> Self {
        self.function(pxfm::f_exp2, |_, y| y * LN_2)
    }

    /// `exp(self) - 1`, accurate near zero.
    pub fn expm1(&self) -> Self {
        self.function(pxfm::f_expm1, |_, y| y + 1.0)
    }

    /// The natural logarithm.
    pub fn ln(&self) -> Self {
        self.function(pxfm::f_log, |x, _| x.recip())
    }

    /// The logarithm to base 2.
    pub fn log2(&self) -> Self {
        self.function(pxfm::f_log2, |x, _| (x * LN_2).recip())
    }

    /// The logarithm to base 10.
    pub fn log10(&self) -> Self {
        self.function(pxfm::f_log10, |x, _| (x * LN_10).recip())
    }

    /// `ln(1 + self)`, accurate near zero.
    pub fn log1p(&self) -> Self {
        let steepest =
            |x: Real, _| (x.error < 0.1 && x.low() > -0.5).then(|| x.error / (1.0 + x.low()));
        self.approximate(pxfm::f_log1p, steepest).with_derivative(self, |x, _| (x + 1.0).recip())
    }

    /// The sine, of an angle in radians.
    pub fn sin(&self) -> Self {
        self.approximate(pxfm::f_sin, |x, _| Some(x.error)).with_derivative(self, |x, _| x.cos())
    }

    /// The cosine, of an angle in radians.
    pub fn cos(&self) -> Self {
        self.approximate(pxfm::f_cos, |x, _| Some(x.error)).with_derivative(self, |x, _| -x.sin())
    }

    /// The tangent, of an angle in radians.
    pub fn tan(&self) -> Self {
        // An integer that is rounded to a float may cross a pole.
        let at_pole: Spread = |x, _| {
            let rises = x.error < 1.0 && pxfm::f_tan(x.low()) <= pxfm::f_tan(x.high());
            (!rises).then_some(f64::NAN)
        };
        self.approximate(pxfm::f_tan, at_pole).with_derivative(self, |_, y| y.square() + 1.0)
    }

    /// The inverse sine.
    pub fn asin(&self) -> Self {
        self.function(pxfm::f_asin, |x, _| (1.0 - x.square()).rsqrt())
    }

    /// The inverse cosine.
    pub fn acos(&self) -> Self {
        self.function(pxfm::f_acos, |x, _| -(1.0 - x.square()).rsqrt())
    }

    /// The inverse tangent.
    pub fn atan(&self) -> Self {
        self.function(pxfm::f_atan, |x, _| (x.square() + 1.0).recip())
    }

    /// The hyperbolic sine.
    pub fn sinh(&self) -> Self {
        self.function(pxfm::f_sinh, |x, _| x.cosh())
    }

    /// The hyperbolic cosine.
    pub fn cosh(&self) -> Self {
        self.function(pxfm::f_cosh, |x, _| x.sinh())
    }

    /// The hyperbolic tangent.
    pub fn tanh(&self) -> Self {
        // The slope is 1 - y^2, and it changes by at most exp(2 * distance).
        let steepest = |x: Real, y: f64| Some((1.0 - y * y) * growth(2.0 * x.error)? / 2.0);
        // The gradient comes from the rounded result, so 0 is right once the result rounds to 1.
        self.approximate(pxfm::f_tanh, steepest).with_derivative(self, |_, y| 1.0 - y.square())
    }

    /// The inverse hyperbolic sine.
    pub fn asinh(&self) -> Self {
        self.function(pxfm::f_asinh, |x, _| (x.square() + 1.0).rsqrt())
    }

    /// The inverse hyperbolic cosine.
    pub fn acosh(&self) -> Self {
        self.function(pxfm::f_acosh, |x, _| (x.square() - 1.0).rsqrt())
    }

    /// The inverse hyperbolic tangent.
    pub fn atanh(&self) -> Self {
        self.function(pxfm::f_atanh, |x, _| (1.0 - x.square()).recip())
    }

    /// The error function.
    pub fn erf(&self) -> Self {
        self.exact_erf().with_absolute_error(f64::INFINITY)
    }

    /// The error function as a result of its own. Near zero, a polynomial's absolute error must
    /// leave it some right digits.
    pub(crate) fn erf_with_digits(&self) -> Self {
        self.exact_erf().with_absolute_error(1.0 / 16.0)
    }

    fn exact_erf(&self) -> Self {
        let steepest = |x: Real, _| {
            let nearest = greater(x.value.abs() - x.error, 0.0);
            (x.error < 0.1).then(|| x.error * FRAC_2_SQRT_PI * pxfm::f_exp(-squared(nearest)))
        };
        let result = self.approximate(pxfm::f_erf, steepest);
        result.with_derivative(self, |x, _| (-x.square()).exp() * FRAC_2_SQRT_PI)
    }

    /// `1 - erf(self)`, accurate far above zero.
    pub fn erfc(&self) -> Self {
        self.function(pxfm::f_erfc, |x, _| (-x.square()).exp() * -FRAC_2_SQRT_PI)
    }

    /// The inverse error function.
    pub fn erfinv(&self) -> Self {
        self.function(pxfm::f_erfinv, |_, y| y.square().exp() / FRAC_2_SQRT_PI)
    }

    /// `ln(abs(gamma(self)))`.
    pub fn lgamma(&self) -> Self {
        self.function(lgamma, |x, _| x.digamma()).with_absolute_error(f64::INFINITY)
    }

    /// `1 / (1 + exp(-self))`.
    // The stable form would hide the overflow that explains f16 results. The gradient comes from
    // the rounded result, since differentiating this form gives NaN far below zero.
    pub fn sigmoid(&self) -> Self {
        /// Below this argument, exp(-x) overflows the reference's own f64, and the result is
        /// subnormal anyway.
        const FLOOR: f64 = -709.0;
        let negated = Self::elementwise(
            [self],
            |[x]| x.neg().only_if(x.value + x.error >= FLOOR),
            |[x]| match x.high() < FLOOR && x.value.is_finite() {
                true => Real::exact(-FLOOR).marked(x.marks),
                false => x.neg(),
            },
        );
        (negated.exp() + 1.0).recip().with_derivative(self, |_, y| y * (1.0 - y))
    }

    /// The square root.
    pub fn sqrt(&self) -> Self {
        let model = Model::current();
        // Vector libraries and GPUs promise one ULP of the wide format, not correct rounding.
        let (steps, relative) =
            (*model.steps, model.steps.unit + model.wide().unit + model.function_error);
        let short = move |[x]: [Ordinary; 1]| {
            let value = x.value.sqrt();
            // The root is steepest toward the low end of the bound.
            let slope = (value + (x.value - x.error).sqrt()).recip();
            let root =
                Ordinary { value, error: x.error * slope, variance: x.variance * squared(slope) };
            root.rounded(relative, &steps).only_if(x.fits(&steps) & (slope <= f64::MAX))
        };
        let root = Self::elementwise([self], short, |[x]| {
            let x = x.check_overflow();
            let value = x.value.sqrt();
            // A sum of squares cannot come out below zero, however wide its bound.
            let carried = spread(x, value, |end| end.max(0.0).sqrt());
            Real::step(value, carried, &[x]).rounded_in(&steps, relative)
        });
        root.with_derivative(self, |_, y| (y * 2.0).recip())
    }

    /// `1 / sqrt(self)`.
    pub fn rsqrt(&self) -> Self {
        let divided = self.detach().sqrt().recip();
        let result = self.function(|x| x.sqrt().recip(), |x, y| y / x * -0.5).or(&divided);
        match Model::current().emulation {
            Emulation::DivisorOverflow => divided.choose_exactly(&result, &divided),
            _ => result,
        }
    }

    /// The values rounded down to integers. Where rounding could cross an integer, either side is
    /// right.
    pub fn floor(&self) -> Self {
        self.stepped(f64::floor)
    }

    /// The values rounded to the nearest integers, and halves to even ones. Where rounding could
    /// cross a half, either side is right.
    pub fn round(&self) -> Self {
        self.stepped(f64::round_ties_even)
    }

    /// A rising function with steps. Where the bound straddles one, either side passes.
    pub(crate) fn stepped(&self, function: fn(f64) -> f64) -> Self {
        if self.is_integer() {
            return self.clone();
        }
        let steps = Model::current().steps;
        let short = |[x]: [Ordinary; 1]| {
            Ordinary::exact(function(x.value)).only_if(x.error == 0.0 && x.fits(steps))
        };
        Self::elementwise([self], short, |[x]| {
            let x = x.check_overflow();
            let value = function(x.value);
            let spread = (function(x.high()) - value).max(value - function(x.low()));
            Real::step(value, spread, &[x])
        })
    }

    /// `self^exponent`.
    pub fn pow(&self, exponent: impl Into<Self>) -> Self {
        self.power(&exponent.into())
    }

    fn power(&self, exponent: &Self) -> Self {
        self.integer_power(exponent).unwrap_or_else(|| {
            let (base, by) = (self.detach(), exponent.detach().to_real());
            self.function_of_two(exponent, pxfm::f_pow, approximated)
                .with_slope(self, move |base, _| {
                    by.choose_exactly(&(&by * base.power(&(&by - 1.0))), &0.0.into())
                })
                .with_slope(exponent, move |exponent, power| {
                    // A power of zero stays as it is, unless the exponent is negative.
                    let is_flat = base.test_with(exponent, |base, by| base == 0.0 && by >= 0.0);
                    is_flat.choose(&0.0.into(), &(power * base.ln()))
                })
        })
    }

    /// The angle of the point whose y is `self`.
    pub(crate) fn atan2(&self, x: &Self) -> Self {
        let slope = |above: Self| {
            let (y, x) = (self.detach(), x.detach());
            move |_: &Self, _: &Self| &above / (x.square() + y.square())
        };
        let angle = self.function_of_two(x, pxfm::f_atan2, approximated);
        angle.with_slope(self, slope(x.detach())).with_slope(x, slope(-self.detach()))
    }

    pub(crate) fn hypot(&self, other: &Self) -> Self {
        let rule = |side: &Self, length: &Self| {
            let (side, length) = (side.detach(), length.detach());
            move |gradient: &Self| gradient.scaled_by_ratio(&side, &length)
        };
        self.function_of_two(other, pxfm::f_hypot, approximated)
            .with_rule(self, Flow::Scales, |length| rule(self, length))
            .with_rule(other, Flow::Scales, |length| rule(other, length))
    }

    /// The remainder with the dividend's sign, which is exact.
    pub(crate) fn fmod(&self, divisor: &Self) -> Self {
        let dividend = self.detach();
        self.function_of_two(divisor, |a, b| a % b, |result| result.rounded(0.0))
            .with_rule(self, Flow::Passes, |_| Self::clone)
            .with_slope(divisor, move |divisor, _| -(&dividend / divisor).stepped(f64::trunc))
    }

    /// A library function of two operands. `finish` adds the function's own error.
    pub(super) fn function_of_two(
        &self,
        other: &Self,
        function: fn(f64, f64) -> f64,
        finish: fn(Real) -> Real,
    ) -> Self {
        Self::zip_reals([self, other], |[a, b]| {
            let (a, b) = (a.check_overflow(), b.check_overflow());
            let value = function(a.value, b.value);
            let along_a = spread(a, value, |end| function(end, b.value));
            let along_b = spread(b, value, |end| function(a.value, end));
            let second_order =
                if along_a * along_b > 0.0 { along_a * along_b / value.abs() } else { 0.0 };
            finish(Real::step(value, along_a + along_b + second_order, &[a, b]))
        })
    }

    /// `then` where the true value of this array is not zero, whatever its error.
    fn choose_exactly(&self, then: &Self, otherwise: &Self) -> Self {
        self.test(|value| value != 0.0).choose(then, otherwise)
    }
}

#[cfg(test)]
mod tests {
    use super::Array;

    #[test]
    fn a_power_is_right_where_an_intermediate_would_leave_the_range() {
        let two_to = |exponent: f64| exponent.exp2();
        let cases = [
            (two_to(1010.0), -0.5, two_to(-505.0)),
            (two_to(520.0), -2.0, f64::MIN_POSITIVE * two_to(-18.0)),
            (f64::NAN, 0.0, 1.0),
            (1.0, f64::NAN, 1.0),
        ];
        for (base, exponent, power) in cases {
            assert_eq!(Array::from(base).pow(exponent).values()[..], [power], "{base}^{exponent}");
        }
    }
}
