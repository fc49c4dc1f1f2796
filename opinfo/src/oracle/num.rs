//! The number that references compute with: an exact integer, or a real with an error bound.

use std::cmp::Ordering;
use std::ops::{Add, BitOr, BitOrAssign, Div, Mul, Neg, Sub};

use super::model::Model;
use super::real::Real;
use super::tape::{self, Node, Slope};
use crate::conventions::NanInMax;
use crate::float::{is_whole, nearest_f64};

/// What befell a value on its way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Marks(u8);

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

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Integers stay exact under `+`, `-` and `*`. Anything else makes them real.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Num {
    Int(i128, Marks),
    Real(Real),
}

impl Num {
    pub const ZERO: Self = Self::int(0);
    pub const ONE: Self = Self::int(1);
    /// A result that no one defines, and that is not judged.
    pub const UNKNOWN: Self = Self::Real(Real::UNKNOWN);

    pub const fn int(value: i128) -> Self {
        Self::Int(value, Marks::NONE)
    }

    #[inline(always)]
    pub fn real(self) -> Real {
        match self {
            Self::Real(real) => real,
            Self::Int(value, marks) => Self::real_of_integer(value, marks),
        }
    }

    // Apart, so that `real` is inlined everywhere.
    #[inline(never)]
    fn real_of_integer(value: i128, marks: Marks) -> Real {
        match value.unsigned_abs() >> 53 {
            _ if marks != Marks::NONE => Real { marks, ..Real::UNKNOWN },
            0 => Real::constant(nearest_f64(value)),
            _ => Real::exact(nearest_f64(value)).rounded(1.0),
        }
    }

    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(..))
    }

    /// The true value, for choosing a branch that does not depend on rounding.
    #[inline]
    pub fn value(self) -> f64 {
        match self {
            Self::Int(value, _) => nearest_f64(value),
            Self::Real(real) => real.value,
        }
    }

    #[inline]
    pub fn marks(self) -> Marks {
        match self {
            Self::Int(_, marks) | Self::Real(Real { marks, .. }) => marks,
        }
    }

    /// Whether gradients of both go to one place, as those of a broadcast element do.
    pub fn is_same_variable(self, other: Self) -> bool {
        matches!((self, other), (Self::Real(a), Self::Real(b)) if a.node != Node::NONE && a.node == b.node)
    }

    /// The same value, through which no gradient flows.
    pub fn detached(self) -> Self {
        match self {
            Self::Real(real) => Self::Real(real.detached()),
            int => int,
        }
    }

    /// This value, with a bound that also covers another way in which good kernels compute it.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(value, marks), Self::Int(_, more)) => Self::Int(value, marks | more),
            _ => Self::Real(self.real().covering(other.real())),
        }
    }

    /// This value, where the rounding or overflow of a less careful formula is only `imprecise`.
    /// So is that of the formula's gradient.
    pub fn or_naive(self, formula: impl FnOnce() -> Self) -> Self {
        if self.is_int() || !Model::with(|model| model.naive) || !self.value().is_finite() {
            return self;
        }
        let (real, naive) = (self.real(), formula().real());
        Self::Real(match naive.marks.has(Marks::OVERFLOWED) {
            true => Real { marks: real.marks | Marks::OVERFLOWED, node: naive.node, ..real },
            false if naive.high().is_finite() => Real { node: naive.node, ..real.covering(naive) },
            false => real,
        })
    }

    /// This value, where a less careful formula for its gradient is only `imprecise`. That formula
    /// is the derivative of `stand_in`, whose own value does not count.
    pub fn or_naive_gradient(self, stand_in: impl FnOnce() -> Self) -> Self {
        match self {
            Self::Real(real) if real.node != Node::NONE && Model::with(|model| model.naive) => {
                let naive = stand_in().real();
                if naive.value.is_finite() {
                    Self::Real(Real { node: naive.node, ..real })
                } else {
                    self
                }
            }
            _ => self,
        }
    }

    /// This value where a kernel may as well take `other`, with its gradient.
    pub fn tied_with(self, other: Self) -> Self {
        Self::Real(self.real().tied_with(other.real()))
    }

    /// The same value as a real, for formulas whose steps are not integers.
    pub fn to_real(self) -> Self {
        Self::Real(self.real())
    }

    /// This value, where an intermediate may have been rounded to a whole number. The lenient model
    /// leaves that out, since it multiplies its bounds.
    pub fn rounded_midway(self) -> Self {
        let allowed = if Model::with(|model| model.naive) { 0.0 } else { 0.5 };
        self + Self::Real(Real::near(0.0, allowed))
    }

    /// This value, with a bound of no less than so many roundings.
    pub fn rounded_at_least(self, roundings: f64) -> Self {
        self.or(Self::Real(Real::exact(self.value()).rounded(roundings)))
    }

    /// This value, or NaN.
    pub fn or_nan(self) -> Self {
        let real = self.real();
        Self::Real(Real { marks: real.marks | Marks::MAY_BE_NAN, ..real })
    }

    /// The order of the true values, with NaN above everything.
    pub fn order(self, other: Self) -> Ordering {
        let (a, b) = (self.value(), other.value());
        match (self, other) {
            (Self::Int(a, _), Self::Int(b, _)) => a.cmp(&b),
            _ => a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan())),
        }
    }

    /// 1 or 0 by `test`, which gets `None` for NaN; either where rounding could change the order.
    pub fn compare(self, other: Self, test: impl Fn(Option<Ordering>) -> bool) -> Self {
        if let (Self::Int(a, left), Self::Int(b, right)) = (self, other) {
            return Self::Int(test(Some(a.cmp(&b))).into(), left | right);
        }
        let (a, b) = (self.real(), other.real());
        let blur = a.error + b.error;
        if blur == f64::INFINITY || (blur > 0.0 && (a.value - b.value).abs() <= blur) {
            return Self::Real(Real::EITHER);
        }
        test(a.value.partial_cmp(&b.value)).into()
    }

    pub fn is_true(self) -> bool {
        self.value() != 0.0
    }

    /// A continuous function that is `below` under `knot` and `above` over it.
    pub fn piecewise(self, knot: impl Into<Self>, below: Self, above: Self) -> Self {
        let (x, knot) = (self.real(), knot.into().real());
        match x.value {
            _ if x.value.is_nan() => self,
            _ if x.high() < knot.low() => below,
            _ if x.low() > knot.high() => above,
            _ if below.is_int() && above.is_int() => below,
            _ => below.tied_with(above),
        }
    }

    /// The greater value. NaN follows the backend's convention.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.extreme(other.into(), i128::max, Real::max)
    }

    /// The lesser value. NaN follows the backend's convention.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.extreme(other.into(), i128::min, |a, b| a.neg().max(b.neg()).neg())
    }

    fn extreme(
        self,
        other: Self,
        ints: fn(i128, i128) -> i128,
        reals: fn(Real, Real) -> Real,
    ) -> Self {
        if self.is_int() && other.is_int() {
            return self.on_bits(other, ints);
        }
        let (a, b) = (self.real(), other.real());
        let (nan, number) = match (a.value.is_nan(), b.value.is_nan()) {
            _ if a.is_unknown() || b.is_unknown() => return Self::UNKNOWN,
            (false, false) if self.is_same_variable(other) => {
                // Tied with itself, it gets the whole gradient, perhaps as a sum of rounded shares.
                let whole = || [Slope::Of(Real::exact(1.0).rounded(1.0))];
                return Self::Real(tape::record(a.detached(), [a], whole));
            }
            (false, false) => return Self::Real(reals(a, b)),
            (true, _) => (a, b),
            (false, true) => (b, a),
        };
        match Model::with(|model| model.nan_in_max) {
            NanInMax::Wins => Self::Real(nan),
            NanInMax::Loses if !number.value.is_nan() => Self::Real(number),
            // Among NaNs alone, a kernel that drops them may return its starting value.
            NanInMax::Loses | NanInMax::Undefined => Self::UNKNOWN,
        }
    }

    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        match (self, self.max(low).min(high)) {
            // Kernels multiply the gradient by zero outside the limits, which keeps an overflow in it.
            (Self::Real(x), Self::Real(clamped)) => {
                let slopes = || [Slope::One, Slope::Of(Real::exact(0.0))];
                Self::Real(tape::record(clamped, [clamped, x], slopes))
            }
            (_, clamped) => clamped,
        }
    }

    pub fn abs(self) -> Self {
        match self {
            Self::Int(value, marks) => Self::fitted(value.abs(), None, marks),
            Self::Real(_) => self.piecewise(0.0, -self, self),
        }
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn recip(self) -> Self {
        Self::ONE / self
    }
}

/// A literal. Whole ones stay integers, so that `x * 2.0` is exact for an integer `x`.
impl From<f64> for Num {
    #[inline]
    fn from(value: f64) -> Self {
        if is_whole(value) {
            Self::int((value as i64).into())
        } else {
            Self::Real(Real::constant(value))
        }
    }
}

impl From<usize> for Num {
    #[inline]
    fn from(value: usize) -> Self {
        Self::int(value as i128)
    }
}

impl From<bool> for Num {
    #[inline]
    fn from(value: bool) -> Self {
        Self::int(value.into())
    }
}

impl Neg for Num {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        match self {
            Self::Int(value, marks) => Self::fitted(-value, None, marks),
            Self::Real(real) => Self::Real(real.neg()),
        }
    }
}

impl<T: Into<Num>> Add<T> for Num {
    type Output = Self;

    #[inline]
    fn add(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Int(a, left), Self::Int(b, right)) => Self::fitted(a + b, None, left | right),
            (a, b) => Self::Real(a.real().add(b.real())),
        }
    }
}

impl<T: Into<Num>> Sub<T> for Num {
    type Output = Self;

    #[inline]
    fn sub(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Int(a, left), Self::Int(b, right)) => Self::fitted(a - b, None, left | right),
            (a, b) => Self::Real(a.real().add(b.real().neg())),
        }
    }
}

impl<T: Into<Num>> Mul<T> for Num {
    type Output = Self;

    #[inline]
    fn mul(self, other: T) -> Self {
        match (self, other.into()) {
            (Self::Int(a, left), Self::Int(b, right)) => {
                let (product, wrapped) = a.overflowing_mul(b);
                Self::fitted(product, wrapped.then_some(a.signum() * b.signum()), left | right)
            }
            (a, b) => Self::Real(a.real().mul(b.real())),
        }
    }
}

impl<T: Into<Num>> Div<T> for Num {
    type Output = Self;

    fn div(self, other: T) -> Self {
        Self::Real(self.real().div(other.into().real()))
    }
}
