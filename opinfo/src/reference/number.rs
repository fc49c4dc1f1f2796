//! One element of an array, as the judge reads it.

use super::integer::Integer;
use super::marks::Marks;
use super::real::Real;
use crate::tensor::nearest_f64;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    Integer(Integer),
    Real(Real),
}

impl Number {
    /// The true value.
    #[inline]
    pub fn value(self) -> f64 {
        match self {
            Self::Integer(integer) => nearest_f64(integer.value),
            Self::Real(real) => real.value,
        }
    }

    #[inline]
    pub fn marks(self) -> Marks {
        match self {
            Self::Integer(integer) => integer.marks,
            Self::Real(real) => real.marks,
        }
    }

    #[inline]
    pub fn as_integer(self) -> Option<i128> {
        if let Self::Integer(integer) = self { Some(integer.value) } else { None }
    }

    /// The number in the model's float format. An integer may have to be rounded.
    #[inline]
    pub fn real(self) -> Real {
        match self {
            Self::Integer(integer) => integer.real(),
            Self::Real(real) => real,
        }
    }

    /// A key of at most 65 bits that sorts as the values do, with NaN above everything. The keys of
    /// integers cannot be compared with those of reals.
    #[inline]
    pub fn sort_key(self) -> i128 {
        let magnitude = |value: f64| i128::from(value.abs().to_bits());
        match self {
            Self::Integer(integer) => integer.value,
            Self::Real(real) if real.value.is_nan() => i64::MAX.into(),
            Self::Real(real) if real.value < 0.0 => -magnitude(real.value),
            Self::Real(real) => magnitude(real.value),
        }
    }
}
