//! Exact integers, and what happens when they leave their dtype.

use super::model::Model;
use super::num::{Marks, Num};
use super::real::Real;
use super::reference::require;
use crate::conventions::{DivisionByZero, Overflow};

impl Num {
    /// The result of an integer step, brought into the model's range by the backend's convention.
    ///
    /// `value` may have wrapped in 128 bits, as `wrapped_sign` then says with the true sign.
    #[inline]
    pub(super) fn fitted(value: i128, wrapped_sign: Option<i128>, marks: Marks) -> Self {
        let ((low, high), overflow) = Model::with(|model| (model.integers, model.overflow));
        if wrapped_sign.is_none() && (low..=high).contains(&value) {
            return Self::Int(value, marks);
        }
        match overflow {
            Overflow::Saturates => {
                let limit = if wrapped_sign.unwrap_or(value) < 0 { low } else { high };
                Self::Int(limit, marks | Marks::LEFT_RANGE)
            }
            Overflow::Wraps => Self::Int(wrap(value, low, high), marks | Marks::LEFT_RANGE),
            Overflow::Undefined => Self::Int(wrap(value, low, high), marks | Marks::UNDEFINED),
        }
    }

    /// The value modulo the size of the model's range, whatever the convention: bits are bits.
    pub fn wrapped(self) -> Self {
        let (low, high) = Model::with(|model| model.integers);
        self.on_bits(self, |value, _| wrap(value, low, high))
    }

    /// An operation on two's complement bits. Floats have no defined answer.
    pub fn on_bits(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        match (self, other) {
            (Self::Int(a, left), Self::Int(b, right)) => Self::Int(operation(a, b), left | right),
            _ => Self::Real(Real::UNKNOWN),
        }
    }

    /// A quotient or remainder of two integers, or `None` if either is not one.
    pub fn integer_division(
        self,
        divisor: Self,
        by_zero: DivisionByZero,
        operation: impl Fn(i128, i128) -> i128,
    ) -> Option<Self> {
        let (Self::Int(a, left), Self::Int(b, right)) = (self, divisor) else { return None };
        require(b != 0 || by_zero != DivisionByZero::Refused, "an integer is divided by zero");
        Some(match b {
            0 if by_zero == DivisionByZero::Zero => Self::Int(0, left | right),
            0 => Self::Int(0, Marks::UNDEFINED),
            // The least integer over -1 traps on x86, whatever other overflows do.
            -1 if a == Model::with(|model| model.integers.0) && a < 0 => {
                Self::Int(0, Marks::UNDEFINED)
            }
            _ => Self::fitted(operation(a, b), None, left | right),
        })
    }

    /// An integer to an integer power, or `None` if either is not one.
    pub fn integer_power(self, exponent: Self) -> Option<Self> {
        let (Self::Int(..), Self::Int(mut exponent, marks)) = (self, exponent) else { return None };
        if exponent < 0 {
            return Some(Self::Int(0, Marks::UNDEFINED));
        }
        let (mut base, mut power) = (self, Self::Int(1, marks));
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = power * base;
            }
            (base, exponent) = (base * base, exponent >> 1);
        }
        Some(power)
    }

    /// The value of an index operand, which must be below `bound`.
    pub fn index(self, bound: usize) -> usize {
        let index = match self {
            Self::Int(value, _) => usize::try_from(value).ok().filter(|index| *index < bound),
            Self::Real(_) => None,
        };
        require(index.is_some(), "an index is out of range");
        index.unwrap_or_default()
    }
}

fn wrap(value: i128, low: i128, high: i128) -> i128 {
    value.wrapping_sub(low).rem_euclid(high - low + 1) + low
}
