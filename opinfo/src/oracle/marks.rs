//! What a number remembers of the steps that made it.

use std::ops::{BitOr, BitOrAssign};

use super::model::Model;

/// What befell a value on its way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Marks(pub(super) u8);

impl Marks {
    pub const NONE: Self = Self(0);
    /// An intermediate was too large for the dtype.
    pub const OVERFLOWED: Self = Self(1);
    /// An intermediate was too large for a careful kernel too.
    pub const OVERFLOWED_WIDE: Self = Self(2);
    /// The value is infinite only because the reference's own `f64` overflowed.
    pub const PAST_F64: Self = Self(4);
    /// The value is a limit that the usual formula gives as NaN.
    pub const MAY_BE_NAN: Self = Self(8);
    /// An integer wrapped or saturated.
    pub const LEFT_RANGE: Self = Self(16);
    /// The backend's conventions allow anything here, even a crash.
    pub const UNDEFINED: Self = Self(32);

    #[inline]
    pub fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    #[inline]
    pub(super) fn overflow(reach: f64, model: &Model) -> Self {
        match reach {
            _ if reach > model.wide().max => Self::OVERFLOWED | Self::OVERFLOWED_WIDE,
            _ if reach > model.steps.max => Self::OVERFLOWED,
            _ => Self::NONE,
        }
    }
}

impl BitOr for Marks {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
