//! Mathematical functions on [`Num`], each with its error and its derivative.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::model::{Emulation, Model};
use super::packed::Num;
use super::real::Real;
use super::tape::{self, Node, Slope};

/// What a library function may lose beyond one rounding, in units of the wide format.
const FUNCTION_UNITS: f64 = 8.0;

/// log(abs(gamma(x))). `pxfm` gives NaN for the largest arguments, so those use the leading term of
/// Stirling's series, which is exact in f64 there.
fn lgamma(x: f64) -> f64 {
    if x > 1e30 { x * (pxfm::f_log(x) - 1.0) } else { pxfm::f_lgamma(x) }
}

/// In IEEE 754, `pow(1, y)` and `pow(x, 0)` are 1 even if the other operand is NaN. `pxfm` gives
/// NaN for those.
fn pow(base: f64, exponent: f64) -> f64 {
    if base == 1.0 || exponent == 0.0 { 1.0 } else { pxfm::f_pow(base, exponent) }
}

/// Adds the error of a library function to a result, which already has the error of its operands.
#[inline(always)]
fn approximated(mut result: Real) -> Real {
    let model = Model::with(|model| *model);
    if result.value.is_finite() {
        result.error += model.function_error * result.value.abs().max(1.0);
        // The reference's own f64 may have underflowed to an exact zero.
        result.error = result.error.max(f64::from_bits(1));
    }
    result.rounded_in(model.steps, model.steps.unit + FUNCTION_UNITS * model.wide().unit)
}

/// How far `function` moves from `value` over the operand's bound. NaN where it leaves its domain.
#[inline(always)]
fn spread(x: Real, value: f64, function: impl Fn(f64) -> f64) -> f64 {
    if x.error == 0.0 {
        return 0.0;
    }
    let [low, high] =
        [x.low().next_down(), x.high().next_up()].map(|end| (function(end) - value).abs());
    if low.is_nan() || high.is_nan() { f64::NAN } else { low.max(high) }
}

impl Num {
    /// A library function that is monotonic or convex. `slope` gets the operand and the result.
    #[inline(always)]
    fn function(self, function: fn(f64) -> f64, slope: impl FnOnce(Self, Self) -> Self) -> Self {
        self.spread_through(function).sloped(self, slope)
    }

    #[inline(always)]
    fn spread_through(self, function: fn(f64) -> f64) -> Self {
        self.out_of_line(self, move |x, _| {
            let x = x.real().check_overflow();
            let value = function(x.value);
            Self::of(approximated(Real::step(value, spread(x, value, function), &[x])))
        })
    }

    /// A library function whose slope is at most 1.
    fn sinusoid(self, function: fn(f64) -> f64, slope: impl FnOnce(Self, Self) -> Self) -> Self {
        let x = self.real().check_overflow();
        Self::of(approximated(Real::step(function(x.value), x.error, &[x]))).sloped(self, slope)
    }

    /// Records on the gradient tape that this result is a function of `operand`, if a gradient
    /// reaches `operand`.
    #[inline(always)]
    fn sloped(self, operand: Self, slope: impl FnOnce(Self, Self) -> Self) -> Self {
        if operand.node() == Node::NONE {
            return self;
        }
        self.out_of_line(operand, |y, x| y.real().sloped(x.real().check_overflow(), slope))
    }

    /// Widens the bound by the absolute error of polynomial approximations, which matters near a
    /// function's zeros.
    #[inline]
    fn with_absolute_error(self) -> Self {
        let real = self.real();
        let absolute = FUNCTION_UNITS * Model::with(|model| model.wide().unit);
        if real.value.is_finite() {
            Self::of(Real { error: real.error + absolute, ..real })
        } else {
            self
        }
    }

    #[inline]
    pub fn exp(self) -> Self {
        self.function(pxfm::f_exp, |_, y| y)
    }

    #[inline]
    pub fn exp2(self) -> Self {
        self.function(pxfm::f_exp2, |_, y| y * LN_2)
    }

    #[inline]
    pub fn expm1(self) -> Self {
        self.function(pxfm::f_expm1, |_, y| y + 1.0)
    }

    #[inline]
    pub fn ln(self) -> Self {
        self.function(pxfm::f_log, |x, _| x.recip())
    }

    #[inline]
    pub fn log2(self) -> Self {
        self.function(pxfm::f_log2, |x, _| (x * LN_2).recip())
    }

    #[inline]
    pub fn log10(self) -> Self {
        self.function(pxfm::f_log10, |x, _| (x * LN_10).recip())
    }

    #[inline]
    pub fn log1p(self) -> Self {
        self.function(pxfm::f_log1p, |x, _| (x + 1.0).recip())
    }

    pub fn sin(self) -> Self {
        self.sinusoid(pxfm::f_sin, |x, _| x.cos())
    }

    pub fn cos(self) -> Self {
        self.sinusoid(pxfm::f_cos, |x, _| -x.sin())
    }

    pub fn tan(self) -> Self {
        let x = self.real();
        let rises = || x.error < 1.0 && pxfm::f_tan(x.low()) <= pxfm::f_tan(x.high());
        // An integer that is rounded to a float may cross a pole.
        if x.error > 0.0 && !rises() {
            return Self::UNKNOWN;
        }
        self.function(pxfm::f_tan, |_, y| y.square() + 1.0)
    }

    #[inline]
    pub fn asin(self) -> Self {
        self.function(pxfm::f_asin, |x, _| (Self::ONE - x.square()).rsqrt())
    }

    #[inline]
    pub fn acos(self) -> Self {
        self.function(pxfm::f_acos, |x, _| -(Self::ONE - x.square()).rsqrt())
    }

    #[inline]
    pub fn atan(self) -> Self {
        self.function(pxfm::f_atan, |x, _| (x.square() + 1.0).recip())
    }

    #[inline]
    pub fn sinh(self) -> Self {
        self.function(pxfm::f_sinh, |x, _| x.cosh())
    }

    #[inline]
    pub fn cosh(self) -> Self {
        self.function(pxfm::f_cosh, |x, _| x.sinh())
    }

    /// The gradient comes from the rounded result, so 0 is right once the result rounds to 1.
    #[inline]
    pub fn tanh(self) -> Self {
        self.function(pxfm::f_tanh, |_, y| Self::ONE - y.square())
    }

    #[inline]
    pub fn asinh(self) -> Self {
        self.function(pxfm::f_asinh, |x, _| (x.square() + 1.0).rsqrt())
    }

    #[inline]
    pub fn acosh(self) -> Self {
        self.function(pxfm::f_acosh, |x, _| (x.square() - 1.0).rsqrt())
    }

    #[inline]
    pub fn atanh(self) -> Self {
        self.function(pxfm::f_atanh, |x, _| (Self::ONE - x.square()).recip())
    }

    #[inline]
    pub fn erf(self) -> Self {
        self.function(pxfm::f_erf, |x, _| (-x.square()).exp() * FRAC_2_SQRT_PI)
            .with_absolute_error()
    }

    #[inline]
    pub fn erfc(self) -> Self {
        self.function(pxfm::f_erfc, |x, _| (-x.square()).exp() * -FRAC_2_SQRT_PI)
    }

    #[inline]
    pub fn erfinv(self) -> Self {
        self.function(pxfm::f_erfinv, |_, y| y.square().exp() / FRAC_2_SQRT_PI)
    }

    pub fn lgamma(self) -> Self {
        let digamma =
            |x: Self, _| x.detached().function(pxfm::f_digamma, |_, y| y).with_absolute_error();
        self.function(lgamma, digamma).with_absolute_error()
    }

    /// Written as 1 / (1 + exp(-x)), since the stable form would hide the overflow that explains
    /// f16 results. The gradient comes from the rounded result, since differentiating this form
    /// gives NaN far below zero.
    pub fn sigmoid(self) -> Self {
        /// Below this argument, exp(-x) overflows the reference's own f64, and the result is
        /// subnormal anyway.
        const FLOOR: f64 = -709.0;
        let x = self.real();
        let floored = x.high() < FLOOR && x.value.is_finite();
        let argument =
            if floored { Real { marks: x.marks, ..Real::exact(FLOOR) } } else { x.detached() };
        let result = (Self::of(argument.neg()).exp() + 1.0).recip();
        result.real().sloped(x, |_, y| y * (Self::ONE - y))
    }

    pub fn sqrt(self) -> Self {
        let x = self.real().check_overflow();
        let value = x.value.sqrt();
        // A sum of squares cannot come out below zero, however wide its bound.
        let carried = spread(x, value, |end| end.max(0.0).sqrt());
        // Vector libraries and GPUs promise one ULP of the wide format, not correct rounding.
        let model = Model::with(|model| *model);
        let relative = model.steps.unit + model.wide().unit + model.function_error;
        let root = Real::step(value, carried, &[x]).rounded_in(model.steps, relative);
        root.sloped(x, |_, y| (y * 2.0).recip())
    }

    pub fn rsqrt(self) -> Self {
        let divided = self.detached().sqrt().recip();
        if Model::with(|model| model.emulation == Emulation::DivisorOverflow) && !divided.is_true()
        {
            return divided;
        }
        self.function(|x| x.sqrt().recip(), |x, y| y / x * -0.5).or(divided)
    }

    /// A function with steps, such as floor. Where the bound straddles one, either side passes.
    pub fn stepped(self, function: fn(f64) -> f64) -> Self {
        let Some(x) = self.as_real() else { return self };
        let x = x.check_overflow();
        let value = function(x.value);
        let is_exact = x.error == 0.0 && value.is_finite();
        let spread = || (function(x.high()) - value).max(value - function(x.low()));
        let carried = if is_exact { 0.0 } else { spread() };
        Self::of(Real::step(value, carried, &[x]))
    }

    pub fn pow(self, exponent: Self) -> Self {
        let slopes = |base: Self, exponent: Self, power: Self| {
            let by_base =
                if exponent.is_true() { exponent * base.pow(exponent - 1.0) } else { Self::ZERO };
            [by_base, power * base.ln()].map(Slope::of)
        };
        let real = || self.function_of_two(exponent, pow, approximated, slopes);
        self.integer_power(exponent).unwrap_or_else(real)
    }

    pub fn atan2(self, x: Self) -> Self {
        self.function_of_two(x, pxfm::f_atan2, approximated, |y, x, _| {
            let squares = x.square() + y.square();
            [x / squares, -y / squares].map(Slope::of)
        })
    }

    pub fn hypot(self, other: Self) -> Self {
        self.function_of_two(other, pxfm::f_hypot, approximated, |a, b, length| {
            [a, b].map(|side| Slope::Ratio(side.real(), length.real()))
        })
    }

    /// The remainder with the dividend's sign, which is exact.
    pub fn fmod(self, divisor: Self) -> Self {
        let flushed = |result: Real| result.rounded(0.0);
        self.function_of_two(
            divisor,
            |a, b| a % b,
            flushed,
            |a, b, _| [Slope::One, Slope::of(-(a / b).stepped(f64::trunc))],
        )
    }

    /// This value, whose slope by each operand is given and not derived from its steps.
    pub fn with_slopes(self, operands: &[Self], slope: impl Fn(Self) -> Self) -> Self {
        let link = |result: Real, operand: &Self| {
            let slopes = || [Slope::One, Slope::Of(slope(operand.detached()).real())];
            tape::record(result, [result, operand.real()], slopes)
        };
        Self::of(operands.iter().fold(self.real().detached(), link))
    }

    /// The value after a cast: it gains no rounding error, but may be flushed to zero if it is
    /// subnormal.
    #[inline]
    pub fn flushable(self) -> Self {
        Self::of(self.real().rounded(0.0))
    }

    /// A library function of two operands. `finish` adds the function's own error, and `slopes`
    /// gets both operands and the result.
    fn function_of_two(
        self,
        other: Self,
        function: fn(f64, f64) -> f64,
        finish: fn(Real) -> Real,
        slopes: impl FnOnce(Self, Self, Self) -> [Slope; 2],
    ) -> Self {
        let (a, b) = (self.real().check_overflow(), other.real().check_overflow());
        let value = function(a.value, b.value);
        let along_a = spread(a, value, |end| function(end, b.value));
        let along_b = spread(b, value, |end| function(a.value, end));
        let second_order =
            if along_a * along_b > 0.0 { along_a * along_b / value.abs() } else { 0.0 };
        let result = finish(Real::step(value, along_a + along_b + second_order, &[a, b]));
        let detached = |real: Real| Self::of(real.detached());
        let slopes = || slopes(detached(a), detached(b), detached(result));
        Self::of(tape::record(result, [a, b], slopes))
    }
}

impl Real {
    #[inline(always)]
    fn sloped(self, operand: Self, slope: impl FnOnce(Num, Num) -> Num) -> Num {
        // An overflow inside the function that did not spoil the result does not excuse a wrong
        // gradient.
        let result = Self { marks: operand.marks, ..self };
        let slope = || [Slope::of(slope(Num::of(operand.detached()), Num::of(result)))];
        Num::of(tape::record(self, [operand], slope))
    }
}
