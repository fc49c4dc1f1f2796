//! The memory layout of [`Num`], which is chosen to keep it in registers.
//!
//! An enum, or any struct of more than two words, is passed to a function through memory. It is
//! written field by field and copied whole, which stalls the processor for longer than a step of
//! arithmetic takes.

use std::fmt;

use super::marks::Marks;
use super::real::Real;
use super::tape::Node;

/// An exact integer, or a real with an error bound. Integers stay exact under `+`, `-` and `*`.
/// Anything else makes them real.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Num {
    /// A real's value, or the bits of an integer's low half.
    first: f64,
    /// The marks, the flag [`IS_INT`], and in the high half the node on the gradient tape.
    tag: u64,
    /// A real's error, or the bits of an integer's high half.
    second: f64,
}

const IS_INT: u64 = 1 << 8;

/// What a [`Num`] holds.
#[derive(Debug, Clone, Copy)]
pub(crate) enum NumKind {
    Int(i128, Marks),
    Real(Real),
}

impl Num {
    #[inline(always)]
    pub const fn marked_int(value: i128, marks: Marks) -> Self {
        let (low, high) = (value as u64, (value >> 64) as u64);
        let tag = IS_INT | marks.bits() as u64;
        Self { first: f64::from_bits(low), tag, second: f64::from_bits(high) }
    }

    #[inline(always)]
    pub const fn of(real: Real) -> Self {
        let tag = (real.node.0 as u64) << 32 | real.marks.bits() as u64;
        Self { first: real.value, tag, second: real.error }
    }

    #[inline(always)]
    pub fn kind(self) -> NumKind {
        match self.as_int() {
            Some(value) => NumKind::Int(value, self.marks()),
            None => NumKind::Real(self.known_real()),
        }
    }

    #[inline(always)]
    pub fn is_int(self) -> bool {
        self.tag & IS_INT != 0
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i128> {
        let (low, high) = (self.first.to_bits(), self.second.to_bits());
        self.is_int().then_some(i128::from(high as i64) << 64 | i128::from(low))
    }

    #[inline(always)]
    pub fn as_real(self) -> Option<Real> {
        (!self.is_int()).then_some(self.known_real())
    }

    #[inline(always)]
    pub(super) fn both_unmarked_reals(self, other: Self) -> Option<(Real, Real)> {
        let unmarked = |number: Self| Real { marks: Marks::NONE, ..number.known_real() };
        ((self.tag | other.tag) as u32 == 0).then_some((unmarked(self), unmarked(other)))
    }

    /// Whether both are the same in every bit.
    #[inline(always)]
    pub(super) fn is_copy_of(self, other: Self) -> bool {
        self.first.to_bits() == other.first.to_bits()
            && (self.tag, self.second.to_bits()) == (other.tag, other.second.to_bits())
    }

    #[inline(always)]
    pub fn marks(self) -> Marks {
        Marks::from_bits_retain(self.tag as u8)
    }

    /// The number's node on the gradient tape. An integer has none.
    #[inline(always)]
    pub(super) fn node(self) -> Node {
        Node((self.tag >> 32) as u32)
    }

    /// The same value, through which no gradient flows.
    #[inline(always)]
    pub fn detached(self) -> Self {
        Self { tag: self.tag & u64::from(u32::MAX), ..self }
    }

    #[inline(always)]
    fn known_real(self) -> Real {
        Real { value: self.first, error: self.second, marks: self.marks(), node: self.node() }
    }

    /// Runs `step` in a function that is not inlined, and passes the numbers to it in registers.
    #[inline(always)]
    pub(super) fn out_of_line(self, other: Self, step: impl FnOnce(Self, Self) -> Self) -> Self {
        #[inline(never)]
        fn call(
            (a, b): (u64, u64),
            (a_first, a_second): (f64, f64),
            (b_first, b_second): (f64, f64),
            tag: &mut u64,
            step: impl FnOnce(Num, Num) -> Num,
        ) -> (f64, f64) {
            let result = step(
                Num { first: a_first, tag: a, second: a_second },
                Num { first: b_first, tag: b, second: b_second },
            );
            *tag = result.tag;
            (result.first, result.second)
        }
        let (left, right, mut tag) = ((self.first, self.second), (other.first, other.second), 0);
        let (first, second) = call((self.tag, other.tag), left, right, &mut tag, step);
        Self { first, tag, second }
    }
}

impl Real {
    /// As [`Num::out_of_line`].
    #[inline(always)]
    pub(super) fn out_of_line(self, other: Self, step: impl FnOnce(Self, Self) -> Self) -> Self {
        let step = |a: Num, b: Num| Num::of(step(a.known_real(), b.known_real()));
        Num::of(self).out_of_line(Num::of(other), step).known_real()
    }
}

impl fmt::Debug for Num {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_keeps_every_bit_though_its_halves_look_like_nan() {
        let signalling = 0x7ff0_0000_0000_0001;
        for value in [0, -1, i128::MIN, i128::MAX, signalling, signalling << 64] {
            let passed = Num::ZERO.out_of_line(Num::marked_int(value, Marks::UNDEFINED), |_, b| b);
            assert_eq!((passed.as_int(), passed.marks()), (Some(value), Marks::UNDEFINED));
        }
    }
}
