//! Floats that round after every operation, as those of a real kernel do.

use std::cell::Cell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use opinfo_core::DType;

thread_local! {
    /// Set when a finite value is too large for its format.
    pub static OVERFLOWED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Debug, PartialEq)]
pub struct Format {
    precision: i32,
    min_exponent: i32,
    max: f64,
    /// What a value above `max` becomes.
    beyond: f64,
}

impl Format {
    pub const TF32: Self = Self::new(11, -126, f32::MAX as f64);

    const fn new(precision: i32, min_exponent: i32, max: f64) -> Self {
        Self { precision, min_exponent, max, beyond: f64::INFINITY }
    }

    pub fn of(dtype: DType) -> &'static Self {
        match dtype {
            DType::F8E4M3 => &const { Self { beyond: 448.0, ..Self::new(4, -6, 448.0) } },
            DType::F8E5M2 => &const { Self::new(3, -14, 57344.0) },
            DType::F16 => &const { Self::new(11, -14, 65504.0) },
            DType::BF16 => &const { Self::new(8, -126, f32::from_bits(0x7f7f_0000) as f64) },
            DType::F32 => &const { Self::new(24, -126, f32::MAX as f64) },
            _ => &const { Self::new(53, -1022, f64::MAX) },
        }
    }

    fn is_f64(&self) -> bool {
        self.precision == 53
    }

    fn quantum(&self, value: f64) -> f64 {
        let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
        f64::from_bits(((exponent.max(self.min_exponent) + 1024 - self.precision) as u64) << 52)
    }

    pub fn round(&'static self, value: f64) -> Number {
        if self.is_f64() || !value.is_finite() {
            return Number(value, self);
        }
        // Adding this pushes the fraction out of an f64, which rounds it to even.
        const SHIFT: f64 = (3u64 << 51) as f64;
        let quantum = self.quantum(value);
        let mut magnitude = (value.abs() / quantum + SHIFT - SHIFT) * quantum;
        if magnitude > self.max {
            OVERFLOWED.set(true);
            magnitude = self.beyond;
        }
        Number(magnitude.copysign(value), self)
    }

    pub fn truncate(&self, value: f64) -> f64 {
        if value.is_finite() { value - value % self.quantum(value) } else { value }
    }
}

/// A value and its format. An operation takes the format of its left operand.
#[derive(Debug, Clone, Copy)]
pub struct Number(pub f64, &'static Format);

macro_rules! operators {
    ($($trait:ident $method:ident),+) => {$(
        impl $trait for Number {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let result = self.0.$method(other.0);
                if result.is_infinite() && self.0.is_finite() && other.0.is_normal() {
                    OVERFLOWED.set(true);
                }
                self.like(result)
            }
        }

        impl $trait<f64> for Number {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.$method(self.like(other))
            }
        }
    )+};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, self.1)
    }
}

/// Narrow floats have no functions of their own, and borrow those of f32.
macro_rules! functions {
    ($($name:ident $single:ident),+) => {
        impl Number {$(
            pub fn $name(self) -> Self {
                let wide = self.1.is_f64();
                let result = if wide { libm::$name(self.0) } else { libm::$single(self.0 as f32).into() };
                if result == f64::INFINITY && self.0.is_finite() {
                    OVERFLOWED.set(true);
                }
                self.like(result)
            }
        )+}
    };
}
functions!(exp expf, expm1 expm1f, log logf, log1p log1pf, tanh tanhf, erf erff, sqrt sqrtf, cbrt cbrtf);
functions!(erfc erfcf, j0 j0f, j1 j1f, y0 y0f, y1 y1f, lgamma lgammaf, sin sinf, tan tanf, exp2 exp2f);

impl Number {
    /// Another value in this one's format.
    pub fn like(self, value: f64) -> Self {
        self.1.round(value)
    }

    pub fn mul_add(self, a: Self, b: Self) -> Self {
        self.like(a.0.mul_add(b.0, self.0))
    }

    pub fn pow(self, exponent: Self) -> Self {
        self.like(libm::pow(self.0, exponent.0))
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs(), self.1)
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn recip(self) -> Self {
        self.like(1.0) / self
    }

    /// NaN wins.
    pub fn max(self, other: f64) -> Self {
        if self.0.is_nan() || self.0 >= other { self } else { self.like(other) }
    }

    pub fn clamp(self, low: f64, high: f64) -> Self {
        -(-self.max(low)).max(-high)
    }

    pub fn sigmoid(self) -> Self {
        ((-self).exp() + 1.0).recip()
    }

    pub fn softplus(self) -> Self {
        self.max(0.0) + (-self.abs()).exp().log1p()
    }
}
