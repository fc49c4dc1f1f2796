//! One real number with its worst-case error, and the general formulas of its arithmetic. They hold
//! for any operand, even one that is infinite, unknown or too large for the dtype.

use super::marks::Marks;
use super::model::{Emulation, Model};
use crate::backend::conventions::NanInMax;
use crate::tensor::{FloatFormat, is_whole};

/// A correct kernel's value lies within `error` of `value`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Real {
    pub value: f64,
    /// Infinite where nothing is known of the kernel's value.
    pub error: f64,
    pub marks: Marks,
}

impl Real {
    pub const ZERO: Self = Self::exact(0.0);
    pub const ONE: Self = Self::exact(1.0);
    /// A result that no one defines, and that is not judged.
    pub const UNKNOWN: Self = Self::near(f64::NAN, f64::INFINITY);
    /// Anything from 0 to 1: an undecided comparison, or a slope at a kink.
    pub const EITHER: Self = Self::near(0.5, 0.5);

    #[inline]
    pub const fn near(value: f64, error: f64) -> Self {
        Self { value, error, marks: Marks::NONE }
    }

    #[inline]
    pub const fn exact(value: f64) -> Self {
        Self::near(value, 0.0)
    }

    /// A value that the kernel must first round to the model's format.
    #[inline]
    pub fn constant(value: f64) -> Self {
        if !value.is_finite() || Model::current().steps.round(value) == value {
            Self::exact(value)
        } else {
            Self::exact(value).rounded(1.0)
        }
    }

    #[inline]
    pub fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        self.error == f64::INFINITY
    }

    /// Whether every correct kernel has exactly `value` here.
    #[inline]
    pub fn is_exactly(self, value: f64) -> bool {
        self.value == value && self.error == 0.0 && self.marks == Marks::NONE
    }

    #[inline]
    pub fn low(self) -> f64 {
        self.value - self.error
    }

    #[inline]
    pub fn high(self) -> f64 {
        self.value + self.error
    }

    #[inline]
    pub(super) fn is_whole(self) -> bool {
        self.error == 0.0 && is_whole(self.value)
    }

    /// Marks the value as overflowed if it is too large for the model's format. Each step calls
    /// this on its operands, since only an intermediate can overflow while the answer fits.
    #[inline]
    pub(super) fn check_overflow(self) -> Self {
        let fits = self.value.abs() + self.error <= Model::current().steps.max;
        if fits && !self.marks.intersects(Marks::PAST_F64) { self } else { self.beyond_range() }
    }

    fn beyond_range(mut self) -> Self {
        if self.marks.intersects(Marks::PAST_F64) {
            return Self::UNKNOWN.marked(Marks::OVERFLOWED);
        }
        let (reach, model) = (self.value.abs() + self.error, Model::current());
        if reach > model.steps.max && reach.is_finite() {
            self.marks |= Marks::overflow(reach, &model);
            if self.value.abs() > model.steps.max
                && let Some(limit) = model.emulation.overflows_to(model.steps)
            {
                (self.value, self.error) = (limit.copysign(self.value), 0.0);
            }
        } else if self.value.is_infinite() && !model.steps.has_infinity() {
            self.marks |= Marks::OVERFLOWED;
        }
        self
    }

    /// The result of a step before it is rounded. `carried` is the error that the operands bring,
    /// and they must have been through [`Self::check_overflow`].
    #[inline(always)]
    pub(super) fn step(value: f64, carried: f64, operands: &[Self]) -> Self {
        let mut marks = operands.iter().fold(Marks::NONE, |marks, operand| marks | operand.marks);
        let known = !operands.iter().any(|operand| operand.is_unknown());
        let finite = operands.iter().all(|operand| operand.value.is_finite());
        // If an operand may be zero or of either sign, an infinite result could come out as
        // anything.
        let signs_sure = || operands.iter().all(|o| o.error == 0.0 || o.error < o.value.abs());
        let error = match value.is_finite() {
            true if known && !carried.is_nan() => carried,
            false if known && signs_sure() => 0.0,
            _ if operands.iter().any(|o| o.value.is_nan() && o.error == 0.0) && value.is_nan() => {
                0.0
            }
            _ => f64::INFINITY,
        };
        if value.is_infinite() && finite && operands.iter().all(|o| o.value != 0.0) {
            marks |= Marks::PAST_F64;
        }
        Self { value, error, marks }
    }

    /// Adds the error of `roundings` roundings in the model's format, underflow included.
    #[inline]
    pub fn rounded(self, roundings: f64) -> Self {
        let steps = Model::current().steps;
        self.rounded_in(steps, roundings * steps.unit)
    }

    #[inline]
    pub(super) fn rounded_in(mut self, format: &FloatFormat, relative: f64) -> Self {
        let magnitude = self.value.abs();
        let reach = magnitude + self.error;
        if reach == 0.0 || !reach.is_finite() {
            return self;
        }
        self.error += relative * reach;
        if magnitude - self.error < format.min_normal {
            // Below the normal range, flushing to zero is allowed.
            self.error = (self.error + format.min_subnormal).max(magnitude);
        }
        self
    }

    /// Gives a bound to a product or quotient that is zero only because the reference's own `f64`
    /// underflowed.
    fn unless_underflowed(mut self, a: Self, b: Self) -> Self {
        if self.value == 0.0 && a.value != 0.0 && b.value != 0.0 && b.value.is_finite() {
            self.error = self.error.max(f64::from_bits(1));
        }
        self
    }

    /// Whole numbers add and multiply exactly while the result is small enough.
    #[inline]
    pub(super) fn rounded_unless_whole(self, a: Self, b: Self) -> Self {
        let steps = Model::current().steps;
        let is_exact = a.is_whole() && b.is_whole() && self.value.abs() * steps.unit < 1.0;
        if is_exact { self } else { self.rounded_in(steps, steps.unit) }
    }

    #[inline]
    pub fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }

    pub(super) fn add(self, other: Self) -> Self {
        let (a, b) = (self.check_overflow(), other.check_overflow());
        let mut result = Self::step(a.value + b.value, a.error + b.error, &[a, b]);
        if !result.value.is_finite() && !a.is_unknown() && !b.is_unknown() {
            // Whatever the sign of a finite term, an infinite one decides.
            result.error = 0.0;
        }
        result.rounded_unless_whole(a, b)
    }

    pub(super) fn mul(self, other: Self) -> Self {
        let (a, b) = (self.check_overflow(), other.check_overflow());
        let carried = a.value.abs() * b.error + b.value.abs() * a.error + a.error * b.error;
        let result = Self::step(a.value * b.value, carried, &[a, b]).unless_underflowed(a, b);
        result.rounded_unless_whole(a, b)
    }

    /// Divides. The bound allows at least two roundings, since a kernel may multiply by the
    /// reciprocal.
    pub(super) fn div(self, other: Self) -> Self {
        let (a, b, model) = (self.check_overflow(), other.check_overflow(), Model::current());
        let quotient = a.value / b.value;
        let least_divisor = (b.value.abs() - b.error).max(0.0);
        let carried = (a.error + quotient.abs() * b.error) / least_divisor;
        let mut result = Self::step(quotient, carried, &[a, b]).unless_underflowed(a, b);
        if model.emulation == Emulation::DivisorOverflow && b.marks.intersects(Marks::OVERFLOWED) {
            (result.value, result.error) = (0.0, 0.0);
        }
        let reciprocal = b.value.abs().recip();
        if reciprocal > model.steps.max && (b.value != 0.0 || b.error > 0.0) {
            result.marks |= Marks::OVERFLOWED;
        }
        if model.naive && reciprocal < model.steps.min_normal && quotient.is_finite() {
            result.error += a.value.abs() * model.steps.min_subnormal;
        }
        result.rounded(model.division)
    }

    /// This value, with a bound that also covers `other`.
    #[inline]
    pub(super) fn covering(self, other: Self) -> Self {
        let same = self.value == other.value || (self.value.is_nan() && other.value.is_nan());
        let distance = if same { 0.0 } else { (self.value - other.value).abs() };
        let error = if distance.is_nan() { f64::INFINITY } else { distance + other.error };
        Self { error: self.error.max(error), marks: self.marks | other.marks, ..self }
    }

    /// The greater value. NaN follows the backend's convention.
    #[inline]
    pub(super) fn max(self, other: Self) -> Self {
        let (nan, number) = match (self.value.is_nan(), other.value.is_nan()) {
            _ if self.is_unknown() || other.is_unknown() => return Self::UNKNOWN,
            (true, _) => (self, other),
            (false, true) => (other, self),
            (false, false) => {
                let (winner, loser) =
                    if self.value >= other.value { (self, other) } else { (other, self) };
                let error = winner.error.max(loser.high() - winner.value);
                return Self { error, ..winner.marked(loser.marks) };
            }
        };
        match Model::current().nan_in_max {
            NanInMax::Wins => nan,
            NanInMax::Loses if !number.value.is_nan() => number,
            // Among NaNs alone, a kernel that drops them may return its starting value.
            NanInMax::Loses | NanInMax::Undefined => Self::UNKNOWN,
        }
    }

    #[inline]
    pub(super) fn min(self, other: Self) -> Self {
        self.neg().max(other.neg()).neg()
    }

    /// 1 if this value is surely above `other`, 0 if it is surely below, and either if they may
    /// tie. NaN is below every number.
    #[inline]
    pub(super) fn share_above(self, other: Self) -> Self {
        match () {
            () if self.low() > other.high() || other.value.is_nan() => Self::ONE,
            () if self.high() < other.low() || self.value.is_nan() => Self::ZERO,
            () => Self::EITHER,
        }
    }
}
