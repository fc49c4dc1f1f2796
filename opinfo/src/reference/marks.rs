//! Flags that an element keeps about the steps that computed it.

use super::model::Model;

bitflags::bitflags! {
    /// What happened in the steps that computed a value. A result inherits its operands' marks.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Marks: u8 {
        /// An intermediate was too large for the dtype.
        const OVERFLOWED = 1;
        /// An intermediate was too large even for a kernel that computes in f32 or wider.
        const OVERFLOWED_WIDE = 1 << 1;
        /// The value is infinite only because the reference's own `f64` overflowed.
        const PAST_F64 = 1 << 2;
        /// The value is a limit that the usual formula gives as NaN.
        const MAY_BE_NAN = 1 << 3;
        /// An integer wrapped or saturated.
        const LEFT_RANGE = 1 << 4;
        /// The backend's conventions allow anything here, even a crash.
        const UNDEFINED = 1 << 5;
        /// Nothing is known of this integer. A real says so by an infinite error.
        const UNKNOWN = 1 << 6;
        /// The value is an angle, to which a kernel may add whole turns.
        const ANGLE = 1 << 7;
    }
}

impl Marks {
    pub const NONE: Self = Self::empty();

    /// The marks of an intermediate that may be as large as `magnitude`.
    #[inline]
    pub(super) fn overflow(magnitude: f64, model: &Model) -> Self {
        match magnitude {
            _ if magnitude > model.wide().max => Self::OVERFLOWED | Self::OVERFLOWED_WIDE,
            _ if magnitude > model.steps.max => Self::OVERFLOWED,
            _ => Self::NONE,
        }
    }
}
