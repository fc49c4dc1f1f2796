//! Exact integers, and what happens when they leave their dtype.

use super::array::Array;
use super::elements::Elements;
use super::marks::Marks;
use super::model::Model;
use super::real::Real;
use super::rejection::{reject, require};
use crate::backend::conventions::{DivisionByZero, Overflow};
use crate::tensor::nearest_f64;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Integer {
    pub value: i128,
    pub marks: Marks,
}

impl From<i128> for Integer {
    #[inline]
    fn from(value: i128) -> Self {
        Self { value, marks: Marks::NONE }
    }
}

impl Integer {
    /// A result for which the backend's conventions allow anything, even a crash.
    pub const UNDEFINED: Self = Self { value: 0, marks: Marks::UNDEFINED };
    /// A result that is not judged.
    pub const UNKNOWN: Self = Self { value: 0, marks: Marks::UNKNOWN };

    #[inline]
    pub(super) fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    /// The integer as a kernel has it after converting it to the model's format.
    pub(super) fn real(self) -> Real {
        match self.value.unsigned_abs() >> 53 {
            _ if self.marks != Marks::NONE => Real::UNKNOWN.marked(self.marks - Marks::UNKNOWN),
            0 => Real::constant(nearest_f64(self.value)),
            _ => Real::exact(nearest_f64(self.value)).rounded(1.0),
        }
    }

    /// The result of a step, brought into the model's range by the backend's convention.
    #[inline]
    pub(super) fn fitted(value: i128, model: &Model) -> Self {
        let (low, high) = model.integers;
        match (low..=high).contains(&value) {
            true => value.into(),
            false => Self::out_of_range(value, value < 0, model),
        }
    }

    /// `value` may have wrapped in 128 bits, so its true sign is given apart.
    fn out_of_range(value: i128, is_negative: bool, model: &Model) -> Self {
        let (low, high) = model.integers;
        let (value, marks) = match model.overflow {
            Overflow::Saturates => (if is_negative { low } else { high }, Marks::LEFT_RANGE),
            Overflow::Wraps => (wrap(value, low, high), Marks::LEFT_RANGE),
            Overflow::Undefined => (wrap(value, low, high), Marks::UNDEFINED),
        };
        Self { value, marks }
    }

    #[inline]
    pub(super) fn product(a: i128, b: i128, model: &Model) -> Self {
        if let (Ok(a), Ok(b)) = (i64::try_from(a), i64::try_from(b)) {
            return Self::fitted(i128::from(a) * i128::from(b), model);
        }
        match a.overflowing_mul(b) {
            (product, false) => Self::fitted(product, model),
            (wrapped, true) => Self::out_of_range(wrapped, (a < 0) != (b < 0), model),
        }
    }

    fn power(base: i128, mut exponent: i128, model: &Model) -> Self {
        if exponent < 0 {
            return Self::UNDEFINED;
        }
        let times =
            |a: Self, b: Self| Self::product(a.value, b.value, model).marked(a.marks | b.marks);
        let (mut base, mut power) = (Self::from(base), Self::from(1));
        while exponent > 0 {
            if exponent & 1 == 1 {
                power = times(power, base);
            }
            (base, exponent) = (times(base, base), exponent >> 1);
        }
        power
    }
}

/// Wraps a value into `low..=high`. A mask does that, since every integer dtype has a power of two
/// as its number of values.
#[inline]
pub(crate) fn wrap(value: i128, low: i128, high: i128) -> i128 {
    (value.wrapping_sub(low) & (high - low)) + low
}

impl Array {
    /// One step on two arrays of integers, which broadcast. `None` if either array holds reals.
    #[inline]
    pub(crate) fn zip_integers(
        &self,
        other: &Self,
        step: impl Fn(i128, i128) -> Integer,
    ) -> Option<Self> {
        let (shape, [a, b]) = self.aligned_integers(other)?;
        let (a, b) = (a.integers()?, b.integers()?);
        let [a_last, b_last] = [a, b].map(|integers| integers.values.len().saturating_sub(1));
        let element = |position: usize| {
            let (a, b) = (a.at(position.min(a_last)), b.at(position.min(b_last)));
            step(a.value, b.value).marked(a.marks | b.marks)
        };
        let integers = (0..shape.iter().product()).map(element).collect();
        Some(Self::of(shape, Elements::Integers(integers)))
    }

    /// The common shape, and both arrays in that shape. A single element stays as it is.
    fn aligned_integers(&self, other: &Self) -> Option<(std::rc::Rc<[usize]>, [Self; 2])> {
        self.integers().and(other.integers())?;
        let shape = Self::common_shape(&[self, other]);
        let aligned = |array: &Self| {
            if array.len() == 1 { array.clone() } else { array.broadcast_to(&shape) }
        };
        let arrays = [self, other].map(aligned);
        Some((shape, arrays))
    }

    /// An operation on two's complement bits, which wraps whatever the backend's convention for
    /// overflow is. Floats have no defined answer.
    pub(crate) fn on_bits(&self, other: &Self, operation: &dyn Fn(i128, i128) -> Integer) -> Self {
        let (low, high) = Model::current().integers;
        let wrapped = |a, b| {
            let result = operation(a, b);
            Integer { value: wrap(result.value, low, high), ..result }
        };
        let unknown = || Self::zip_reals([self, other], |_| Real::UNKNOWN);
        self.zip_integers(other, wrapped).unwrap_or_else(unknown)
    }

    /// A quotient or remainder of integers, or `None` if either array holds reals.
    pub(crate) fn integer_division(
        &self,
        divisor: &Self,
        by_zero: DivisionByZero,
        operation: fn(i128, i128) -> i128,
    ) -> Option<Self> {
        let model = Model::current();
        self.zip_integers(divisor, |a, b| match b {
            0 if by_zero == DivisionByZero::Refused => reject("an integer is divided by zero"),
            0 if by_zero == DivisionByZero::Zero => 0.into(),
            0 => Integer::UNDEFINED,
            // Dividing the least integer by -1 traps on x86, whatever the convention for overflow.
            -1 if a == model.integers.0 && a < 0 => Integer::UNDEFINED,
            _ => Integer::fitted(operation(a, b), &model),
        })
    }

    /// Integers to integer powers, or `None` if either array holds reals.
    pub(super) fn integer_power(&self, exponent: &Self) -> Option<Self> {
        let model = Model::current();
        self.zip_integers(exponent, |base, exponent| Integer::power(base, exponent, &model))
    }

    /// The elements as indices. The sample is rejected unless each is whole and below `bound`.
    pub(crate) fn indices(&self, bound: usize) -> Vec<usize> {
        let values = self.values();
        let is_index = |value: &f64| (0.0..bound as f64).contains(value) && value.fract() == 0.0;
        require(values.iter().all(is_index), "an index is out of range");
        values.iter().map(|&value| value as usize).collect()
    }
}
