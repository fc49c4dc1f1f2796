//! A complex number in plain `f64`, and its elementary functions.
//!
//! On a branch cut, the sign of a zero part says which side is meant, as in C. The inverse functions
//! use the formulas of Kahan's "Branch Cuts for Complex Elementary Functions".

use std::f64::consts::{FRAC_PI_2, LN_2};
use std::ops::{Add, Div, Mul, Neg, Sub};

use pxfm::{f_asinh, f_atan2, f_cosh, f_exp, f_expm1, f_log, f_log1p, f_sincos, f_sinh};

use crate::tensor::power_of_two;

/// A point of the complex plane: a real part and an imaginary one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Point(pub f64, pub f64);

impl Point {
    pub const ZERO: Self = Self(0.0, 0.0);
    pub const ONE: Self = Self(1.0, 0.0);

    #[inline]
    pub fn conj(self) -> Self {
        Self(self.0, -self.1)
    }

    #[inline]
    pub fn abs(self) -> f64 {
        if self.1 == 0.0 { self.0.abs() } else { pxfm::f_hypot(self.0, self.1) }
    }

    #[inline]
    pub fn abs_squared(self) -> f64 {
        self.0 * self.0 + self.1 * self.1
    }

    pub fn is_finite(self) -> bool {
        self.0.is_finite() && self.1.is_finite()
    }

    /// The point on the unit circle in the same direction. That of zero is 1.
    pub fn direction(self) -> Self {
        match self.abs() {
            0.0 => Self::ONE,
            size => Self(self.0 / size, self.1 / size),
        }
    }

    /// `i * self`, which keeps the signs of zeros.
    pub fn turned(self) -> Self {
        Self(-self.1, self.0)
    }

    /// `-i * self`.
    pub fn turned_back(self) -> Self {
        Self(self.1, -self.0)
    }

    pub fn sqrt(self) -> Self {
        let scale = if self.0.abs().max(self.1.abs()) > 1.0 { 0.25 } else { power_of_two(108) };
        let scaled = self * scale;
        let larger = ((scaled.0.abs() + scaled.abs()) / 2.0).sqrt() / scale.sqrt();
        let smaller = if larger == 0.0 { 0.0 } else { self.1.abs() / larger / 2.0 };
        match self.0 < 0.0 {
            true => Self(smaller, larger.copysign(self.1)),
            false => Self(larger, smaller.copysign(self.1)),
        }
    }

    pub fn exp(self) -> Self {
        let (sin, cos) = f_sincos(self.1);
        Self(cos, sin) * f_exp(self.0)
    }

    pub fn expm1(self) -> Self {
        let ((sin, cos), half) = (f_sincos(self.1), pxfm::f_sin(self.1 / 2.0));
        Self(f_expm1(self.0) * cos - 2.0 * half * half, f_exp(self.0) * sin)
    }

    pub fn ln(self) -> Self {
        let exponent = match self.abs() {
            size if size > 1e300 => -2,
            size if size < 1e-300 => 60,
            _ => 0,
        };
        let real = f_log((self * power_of_two(exponent)).abs()) - f64::from(exponent) * LN_2;
        Self(real, f_atan2(self.1, self.0))
    }

    pub fn log1p(self) -> Self {
        let Self(a, b) = self;
        match self.abs() < 0.5 {
            true => Self(f_log1p(a * (2.0 + a) + b * b) / 2.0, f_atan2(b, 1.0 + a)),
            false => Self(1.0 + a, b).ln(),
        }
    }

    pub fn sinh(self) -> Self {
        let (sin, cos) = f_sincos(self.1);
        Self(f_sinh(self.0) * cos, f_cosh(self.0) * sin)
    }

    pub fn cosh(self) -> Self {
        let (sin, cos) = f_sincos(self.1);
        Self(f_cosh(self.0) * cos, f_sinh(self.0) * sin)
    }

    pub fn tanh(self) -> Self {
        if self.0.abs() > 40.0 {
            return Self(self.0.signum(), 0.0);
        }
        let (tan, sinh) = (pxfm::f_tan(self.1), f_sinh(self.0));
        let secant = 1.0 + tan * tan;
        Self(secant * f_cosh(self.0) * sinh, tan) * (1.0 + secant * sinh * sinh).recip()
    }

    pub fn asin(self) -> Self {
        let (below, above) =
            (Self(1.0 - self.0, -self.1).sqrt(), Self(1.0 + self.0, self.1).sqrt());
        Self(f_atan2(self.0, (below * above).0), f_asinh((below.conj() * above).1))
    }

    pub fn acos(self) -> Self {
        let (below, above) =
            (Self(1.0 - self.0, -self.1).sqrt(), Self(1.0 + self.0, self.1).sqrt());
        Self(2.0 * f_atan2(below.0, above.0), f_asinh((above.conj() * below).1))
    }

    pub fn acosh(self) -> Self {
        let (below, above) = (Self(self.0 - 1.0, self.1).sqrt(), Self(self.0 + 1.0, self.1).sqrt());
        Self(f_asinh((below.conj() * above).0), 2.0 * f_atan2(below.1, above.0))
    }

    pub fn atanh(self) -> Self {
        let Self(a, b) = self;
        if self.abs() > 1e150 {
            return Self((Self::ONE / self).0, FRAC_PI_2.copysign(b));
        }
        let real = f_log1p(4.0 * a.abs() / Self(1.0 - a.abs(), b).abs_squared()) / 4.0;
        Self(real.copysign(a), f_atan2(2.0 * b, (1.0 - a) * (1.0 + a) - b * b) / 2.0)
    }
}

impl From<f64> for Point {
    fn from(real: f64) -> Self {
        Self(real, 0.0)
    }
}

impl Neg for Point {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul for Point {
    type Output = Self;

    #[inline]
    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0 - self.1 * other.1, self.0 * other.1 + self.1 * other.0)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor)
    }
}

impl Div for Point {
    type Output = Self;

    fn div(self, divisor: Self) -> Self {
        let (turned, size) = (self * divisor.direction().conj(), divisor.abs());
        Self(turned.0 / size, turned.1 / size)
    }
}
