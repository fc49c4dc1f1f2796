//! Exact integers, and what happens when they leave their dtype.

use super::answer::require;
use super::marks::Marks;
use super::model::Model;
use super::packed::Num;
use crate::backend::conventions::{DivisionByZero, Overflow};

impl Num {
    /// The result of an integer step, brought into the model's range by the backend's convention.
    ///
    /// If `value` has wrapped in 128 bits, `wrapped_sign` holds its true sign.
    #[inline(always)]
    pub(super) fn fitted(value: i128, wrapped_sign: Option<i128>, marks: Marks) -> Self {
        let ((low, high), overflow) = Model::with(|model| (model.integers, model.overflow));
        if wrapped_sign.is_none() && (low..=high).contains(&value) {
            return Self::marked_int(value, marks);
        }
        match overflow {
            Overflow::Saturates => {
                let limit = if wrapped_sign.unwrap_or(value) < 0 { low } else { high };
                Self::marked_int(limit, marks | Marks::LEFT_RANGE)
            }
            Overflow::Wraps => Self::marked_int(wrap(value, low, high), marks | Marks::LEFT_RANGE),
            Overflow::Undefined => {
                Self::marked_int(wrap(value, low, high), marks | Marks::UNDEFINED)
            }
        }
    }

    /// The value wrapped into the model's range. Bitwise ops wrap whatever the backend's convention
    /// for overflow is.
    pub fn wrapped(self) -> Self {
        let (low, high) = Model::with(|model| model.integers);
        self.on_bits(self, |value, _| wrap(value, low, high))
    }

    /// An operation on two's complement bits. Floats have no defined answer.
    #[inline(always)]
    pub fn on_bits(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let Some((a, b)) = self.both_ints(other) else { return Self::UNKNOWN };
        Self::marked_int(operation(a, b), self.marks() | other.marks())
    }

    /// A quotient or remainder of two integers, or `None` if either is not one.
    pub fn integer_division(
        self,
        divisor: Self,
        by_zero: DivisionByZero,
        operation: impl Fn(i128, i128) -> i128,
    ) -> Option<Self> {
        let ((a, b), marks) = (self.both_ints(divisor)?, self.marks() | divisor.marks());
        require(b != 0 || by_zero != DivisionByZero::Refused, "an integer is divided by zero");
        Some(match b {
            0 if by_zero == DivisionByZero::Zero => Self::marked_int(0, marks),
            0 => Self::marked_int(0, Marks::UNDEFINED),
            // Dividing the least integer by -1 traps on x86, whatever the convention for overflow.
            -1 if a == Model::with(|model| model.integers.0) && a < 0 => {
                Self::marked_int(0, Marks::UNDEFINED)
            }
            _ => Self::fitted(operation(a, b), None, marks),
        })
    }

    /// An integer to an integer power, or `None` if either is not one.
    pub fn integer_power(self, exponent: Self) -> Option<Self> {
        let (marks, (_, mut exponent)) = (exponent.marks(), self.both_ints(exponent)?);
        if exponent < 0 {
            return Some(Self::marked_int(0, Marks::UNDEFINED));
        }
        let (mut base, mut power) = (self, Self::marked_int(1, marks));
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = power * base;
            }
            (base, exponent) = (base * base, exponent >> 1);
        }
        Some(power)
    }

    /// The value of an index operand, which must be below `bound`.
    #[inline]
    pub fn index(self, bound: usize) -> usize {
        let index = self.as_int().and_then(|value| usize::try_from(value).ok());
        let index = index.filter(|index| *index < bound);
        require(index.is_some(), "an index is out of range");
        index.unwrap_or_default()
    }
}

/// Wraps a value into `low..=high`. A mask does that, since every integer dtype has a power of two
/// as its number of values.
#[inline]
pub(crate) fn wrap(value: i128, low: i128, high: i128) -> i128 {
    (value.wrapping_sub(low) & (high - low)) + low
}
