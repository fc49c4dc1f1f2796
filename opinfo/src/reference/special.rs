//! Special functions, each with its error and its derivative.
//!
//! No library keeps its relative accuracy at the zeros and poles of these. So a result is also right
//! if it belongs to an operand that is two roundings of f32, or of f64, away.

use std::f64::consts::{FRAC_2_SQRT_PI, PI, SQRT_2, TAU};

use super::array::Array;
use super::functions::{Derivative, Spread, approximated};
use super::model::Model;
use super::real::Real;
use super::series::{hurwitz_zeta, incomplete_gamma};

/// About how many terms of a series for the incomplete gamma function weigh in its sum.
const SERIES_STEPS: f64 = 4.0;

fn erfcx(x: f64) -> f64 {
    // Intermediates of pxfm overflow at both ends.
    match x {
        -27.0..-26.0 => pxfm::f_exp(x * x) * (2.0 + 2.0 * x.mul_add(x, -(x * x))),
        1e18.. => FRAC_2_SQRT_PI / 2.0 / x,
        _ => pxfm::f_erfcx(x),
    }
}

fn ndtri(p: f64) -> f64 {
    -SQRT_2 * pxfm::f_erfcinv(2.0 * p)
}

/// Whether a pole of the gamma function lies within a bound.
fn spans_pole(x: Real) -> bool {
    x.low() <= 0.0 && x.low().ceil() <= x.high()
}

/// Far from zero, a Bessel function is a wave of this height.
const WAVE: Spread = |x, _| (x.value.abs() > 4.0).then(|| x.error.min(2.0) / x.value.abs().sqrt());

impl Array {
    /// The operand of a special function, with the error of two roundings.
    fn loosened(&self) -> Self {
        let share = 2.0 * Model::current().wide().unit;
        let loosened = |x: Real| match x.value.abs() * (1.0 + share) <= Model::current().steps.max {
            true => Real { error: x.error + share * x.value.abs(), ..x },
            // Roundings of the greatest number could overflow.
            false if x.value.is_finite() => Real::UNKNOWN,
            false => x,
        };
        self.map_to_reals(loosened)
    }

    fn special(&self, function: fn(f64) -> f64, spread: Spread, derivative: Derivative) -> Self {
        self.loosened().approximate(function, spread).with_derivative(self, derivative)
    }

    /// These values, which are not judged at the poles of `gamma(x)`.
    fn beside_poles(&self, x: &Self) -> Self {
        self.unknown_where(&x.loosened().map_to_reals(|x| Real::exact(spans_pole(x).into())))
    }

    pub(crate) fn digamma(&self) -> Self {
        let result = self.special(pxfm::f_digamma, |_, _| None, |x, _| x.polygamma(1));
        // Libraries subtract a sum of reciprocals from a logarithm, and each has its own error.
        let result = result.with_absolute_error(f64::INFINITY).with_absolute_error(f64::INFINITY);
        result.beside_poles(self)
    }

    /// The derivative of `digamma` of this order, which is at least 1.
    pub(crate) fn polygamma(&self, order: usize) -> Self {
        let factor = -(1..=order).map(|k| -(k as f64)).product::<f64>();
        let zeta =
            Self::from(order + 1).function_of_two(&self.loosened(), hurwitz_zeta, approximated);
        let result = (zeta * factor).with_slope(self, move |x, _| x.polygamma(order + 1));
        result.beside_poles(self).unknown_where(&self.test(f64::is_infinite))
    }

    /// `sum((q + k)^-self)`. It is judged only where the series converges and `q` is positive.
    pub(crate) fn zeta(&self, q: &Self) -> Self {
        let s = self.detach();
        let result = s.loosened().function_of_two(&q.loosened(), hurwitz_zeta, approximated);
        let is_outside = self.test_with(q, |s, q| s <= 1.0 || q <= 0.0 || (s + q).is_infinite());
        result.with_slope(q, move |q, _| -&s * (&s + 1.0).zeta(q)).unknown_where(&is_outside)
    }

    /// The share of `gamma(self)` that the integral has below `x`, or above it.
    pub(crate) fn igamma(&self, x: &Self, is_upper: bool) -> Self {
        let function: fn(f64, f64) -> f64 = match is_upper {
            true => |a, x| incomplete_gamma(a, x, true),
            false => |a, x| incomplete_gamma(a, x, false),
        };
        let a = self.detach();
        let share = a.loosened().function_of_two(&x.loosened(), function, approximated);
        // Kernels take the factor `x^a * exp(-x) / gamma(a)` through its logarithm, and multiply it by a
        // series or a continued fraction, each of whose steps rounds.
        let of_factor = Self::zip_reals([&share, &a, x], |[share, a, x]| {
            let terms = (a.value * x.value.ln()).abs() + x.value + pxfm::f_lgamma(a.value).abs();
            let roundings = share.value.min(1.0 - share.value) * terms + share.value * SERIES_STEPS;
            // A factor that would be subnormal is taken for zero.
            let error = roundings * 2.0 * Model::current().wide().unit + f64::MIN_POSITIVE;
            Real { error: share.error + if error.is_finite() { error.abs() } else { 0.0 }, ..share }
        });
        let is_open =
            share.test_with(&(&a + x.detach()), |share, sum| share.is_nan() && !sum.is_nan());
        let result = of_factor.with_slope(x, move |x, _| {
            let density = ((&a - 1.0) * x.ln() - x - a.lgamma()).exp();
            if is_upper { -density } else { density }
        });
        result.unknown_where(&is_open)
    }

    pub(crate) fn i0(&self) -> Self {
        self.special(pxfm::f_i0, |_, _| None, |x, _| x.i1())
    }

    pub(crate) fn i0e(&self) -> Self {
        self.special(pxfm::f_i0e, |_, _| None, |x, y| x.i1e() - x.piecewise(0.0, -y, y))
    }

    pub(crate) fn i1(&self) -> Self {
        self.special(pxfm::f_i1, |_, _| None, |x, y| x.i0() - y.over_or_half(x))
    }

    pub(crate) fn i1e(&self) -> Self {
        self.special(pxfm::f_i1e, |_, _| None, |x, y| x.i0e() - y.abs() - y.over_or_half(x))
    }

    /// `self / x` for a Bessel function of order 1, whose limit at zero is a half.
    fn over_or_half(&self, x: &Self) -> Self {
        (self / x).replaced_where(&x.test(|x| x == 0.0), || 0.5.into())
    }

    pub(crate) fn bessel_j0(&self) -> Self {
        self.special(pxfm::f_j0, WAVE, |x, _| -x.bessel_j1())
    }

    pub(crate) fn bessel_j1(&self) -> Self {
        self.special(pxfm::f_j1, WAVE, |x, y| x.bessel_j0() - y.over_or_half(x))
    }

    pub(crate) fn bessel_y0(&self) -> Self {
        self.special(pxfm::f_y0, WAVE, |x, _| -x.bessel_y1())
    }

    pub(crate) fn bessel_y1(&self) -> Self {
        self.special(pxfm::f_y1, WAVE, |x, y| x.bessel_y0() - y / x)
    }

    pub(crate) fn erfcx(&self) -> Self {
        self.special(
            erfcx,
            |_, _| None,
            |x, y| (x * y * 2.0).or_naive(|| x * 2.0 * y) - FRAC_2_SQRT_PI,
        )
    }

    pub(crate) fn ndtri(&self) -> Self {
        self.function(ndtri, |_, y| (y.square() * 0.5).exp() * TAU.sqrt())
    }

    pub(crate) fn sinc(&self) -> Self {
        let wave: Spread =
            |x, _| (x.value.abs() > 1.0).then(|| x.error.min(1.0) * 1.5 / x.value.abs());
        let result = self.special(pxfm::f_sincpi, wave, |x, y| {
            (((x * PI).cos() - y) / x).replaced_where(&x.test(|x| x == 0.0), || 0.0.into())
        });
        let angle = self.detach() * PI;
        let plain = Self::select(&self.test(|x| x == 0.0), 1.0, angle.sin() / &angle);
        result.or(plain).unknown_where(&self.test(f64::is_infinite))
    }
}
