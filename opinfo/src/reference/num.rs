//! The arithmetic that references compute with.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::marks::Marks;
use super::model::{Emulation, Model};
use super::packed::{Num, NumKind};
use super::real::Real;
use super::tape::{self, Node, Slope};
use crate::backend::conventions::NanInMax;
use crate::tensor::{is_whole, nearest_f64};

impl Num {
    pub const ZERO: Self = Self::int(0);
    pub const ONE: Self = Self::int(1);
    /// A result that no one defines, and that is not judged.
    pub const UNKNOWN: Self = Self::of(Real::UNKNOWN);

    #[inline(always)]
    pub const fn int(value: i128) -> Self {
        Self::marked_int(value, Marks::NONE)
    }

    #[inline(always)]
    pub fn real(self) -> Real {
        /// Returns only the value and the error, so that both come back in registers.
        #[inline(never)]
        fn of_integer(value: i128, marks: Marks) -> (f64, f64) {
            let real = match value.unsigned_abs() >> 53 {
                _ if marks != Marks::NONE => Real::UNKNOWN,
                0 => Real::constant(nearest_f64(value)),
                _ => Real::exact(nearest_f64(value)).rounded(1.0),
            };
            (real.value, real.error)
        }
        match self.kind() {
            NumKind::Real(real) => real,
            // Every float format holds these small integers exactly.
            NumKind::Int(value @ -8..=8, Marks::NONE) => Real::exact((value as i32).into()),
            NumKind::Int(value, marks) => {
                let (value, error) = of_integer(value, marks);
                Real { marks, ..Real::near(value, error) }
            }
        }
    }

    /// The true value, for choosing a branch that does not depend on rounding.
    #[inline(always)]
    pub fn value(self) -> f64 {
        match self.kind() {
            NumKind::Int(value, _) => nearest_f64(value),
            NumKind::Real(real) => real.value,
        }
    }

    /// The values of two integers.
    #[inline(always)]
    pub(super) fn both_ints(self, other: Self) -> Option<(i128, i128)> {
        self.as_int().zip(other.as_int())
    }

    /// Whether both are the same node on the gradient tape, as the copies of a broadcast element
    /// are.
    #[inline(always)]
    pub fn is_same_variable(self, other: Self) -> bool {
        self.node() != Node::NONE && self.node() == other.node()
    }

    /// This value, with a bound that also covers another way in which good kernels compute it.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        self.out_of_line(other, |a, b| match a.both_ints(b) {
            Some((value, _)) => Self::marked_int(value, a.marks() | b.marks()),
            None => Self::of(a.real().covering(b.real())),
        })
    }

    /// Names a less careful formula for this value. A kernel whose result or gradient has only the
    /// rounding or the overflow of that formula is `imprecise`, and not `wrong`. An emulated fault
    /// runs through the formula.
    #[inline]
    pub fn or_naive(self, formula: impl FnOnce() -> Self) -> Self {
        if self.is_int() || !Model::with(|model| model.naive) || !self.value().is_finite() {
            return self;
        }
        if Model::with(|model| model.emulation != Emulation::None) {
            return formula();
        }
        let (real, naive) = (self.real(), formula().real());
        Self::of(match naive.marks.intersects(Marks::OVERFLOWED) {
            true => Real { marks: real.marks | Marks::OVERFLOWED, node: naive.node, ..real },
            false if naive.high().is_finite() => Real { node: naive.node, ..real.covering(naive) },
            false => real,
        })
    }

    /// Names a less careful formula for this value's gradient: the derivative of `stand_in`, whose
    /// own value does not count.
    pub fn or_naive_gradient(self, stand_in: impl FnOnce() -> Self) -> Self {
        if self.node() == Node::NONE || !Model::with(|model| model.naive) {
            return self;
        }
        let naive = stand_in().real();
        match naive.value.is_finite() {
            true => Self::of(Real { node: naive.node, ..self.real() }),
            false => self,
        }
    }

    /// This value, where a kernel may just as well take `other` and its gradient, as at a tie.
    #[inline(always)]
    pub fn tied_with(self, other: Self) -> Self {
        self.out_of_line(other, |a, b| Self::of(a.real().tied_with(b.real())))
    }

    /// The same value as a real, for formulas whose steps are not integers.
    #[inline(always)]
    pub fn to_real(self) -> Self {
        Self::of(self.real())
    }

    /// This value, with room for an intermediate that was rounded to a whole number. The lenient
    /// model adds no room, since the judge multiplies its bounds.
    pub fn rounded_in_between(self) -> Self {
        let allowed = if Model::with(|model| model.naive) { 0.0 } else { 0.5 };
        self + Self::of(Real::near(0.0, allowed))
    }

    /// This value, with a bound of no less than so many roundings.
    pub fn rounded_at_least(self, roundings: f64) -> Self {
        self.or(Self::of(Real::exact(self.value()).rounded(roundings)))
    }

    /// This value, where NaN is right too.
    pub fn or_nan(self) -> Self {
        let real = self.real();
        Self::of(Real { marks: real.marks | Marks::MAY_BE_NAN, ..real })
    }

    /// The order of the true values, with NaN above everything.
    #[inline]
    pub fn order(self, other: Self) -> Ordering {
        if let Some((a, b)) = self.both_ints(other) {
            return a.cmp(&b);
        }
        let (a, b) = (self.value(), other.value());
        a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
    }

    /// A key of at most 65 bits that sorts as [`Self::order`] does. The keys of integers cannot be
    /// compared with those of reals.
    #[inline]
    pub fn sort_key(self) -> i128 {
        let NumKind::Real(Real { value, .. }) = self.kind() else {
            return self.as_int().unwrap_or(0);
        };
        let magnitude = i128::from(value.abs().to_bits());
        match value {
            _ if value.is_nan() => i64::MAX.into(),
            ..0.0 => -magnitude,
            _ => magnitude,
        }
    }

    /// 1 or 0 by `test`, which gets `None` for NaN. Where rounding could change the order, both are
    /// right.
    #[inline]
    pub fn compare(self, other: Self, test: impl Fn(Option<Ordering>) -> bool) -> Self {
        if let Some((a, b)) = self.both_ints(other) {
            return Self::marked_int(test(Some(a.cmp(&b))).into(), self.marks() | other.marks());
        }
        let (a, b) = (self.real(), other.real());
        let blur = a.error + b.error;
        if blur == f64::INFINITY || (blur > 0.0 && (a.value - b.value).abs() <= blur) {
            return Self::of(Real::EITHER);
        }
        test(a.value.partial_cmp(&b.value)).into()
    }

    #[inline(always)]
    pub fn is_true(self) -> bool {
        self.value() != 0.0
    }

    /// A continuous function that is `below` under `knot` and `above` over it.
    #[inline(always)]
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
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.out_of_line(other.into(), Self::greater)
    }

    /// The lesser value. NaN follows the backend's convention.
    #[inline(always)]
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.out_of_line(other.into(), Self::lesser)
    }

    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        self.extreme(other, i128::max, Real::max)
    }

    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.extreme(other, i128::min, |a, b| a.neg().max(b.neg()).neg())
    }

    #[inline(always)]
    fn extreme(
        self,
        other: Self,
        ints: impl Fn(i128, i128) -> i128,
        reals: impl Fn(Real, Real) -> Real,
    ) -> Self {
        if self.is_int() && other.is_int() {
            return self.on_bits(other, ints);
        }
        let (a, b) = (self.real(), other.real());
        let (nan, number) = match (a.value.is_nan(), b.value.is_nan()) {
            _ if a.is_unknown() || b.is_unknown() => return Self::UNKNOWN,
            (false, false) if self.is_same_variable(other) => {
                // A value that ties with itself gets the whole gradient, perhaps as a sum of
                // rounded shares.
                let whole = || [Slope::Of(Real::exact(1.0).rounded(1.0))];
                return Self::of(tape::record(a.detached(), [a], whole));
            }
            (false, false) => return Self::of(reals(a, b)),
            (true, _) => (a, b),
            (false, true) => (b, a),
        };
        match Model::with(|model| model.nan_in_max) {
            NanInMax::Wins => Self::of(nan),
            NanInMax::Loses if !number.value.is_nan() => Self::of(number),
            // Among NaNs alone, a kernel that drops them may return its starting value.
            NanInMax::Loses | NanInMax::Undefined => Self::UNKNOWN,
        }
    }

    #[inline]
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        let clamped = self.max(low).min(high);
        let (Some(x), Some(result)) = (self.as_real(), clamped.as_real()) else { return clamped };
        // Kernels multiply the gradient by zero outside the limits, which keeps an overflow in it.
        Self::of(tape::record(result, [result, x], || [Slope::One, Slope::Of(Real::exact(0.0))]))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.out_of_line(self, |x, _| match x.kind() {
            NumKind::Int(value, marks) => Self::fitted(value.abs(), None, marks),
            NumKind::Real(_) => x.piecewise(0.0, -x, x),
        })
    }

    #[inline(always)]
    pub fn square(self) -> Self {
        self * self
    }

    #[inline(always)]
    pub fn recip(self) -> Self {
        Self::ONE / self
    }

    /// For speed, the arithmetic handles two unmarked reals and two integers inline, and leaves all
    /// other operands to a function of its own.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        match (self.both_unmarked_reals(other), self.both_ints(other)) {
            (Some((a, b)), _) => Self::of(a.add(b)),
            (_, Some((a, b))) => Self::fitted(a + b, None, self.marks() | other.marks()),
            _ => self.out_of_line(other, |a, b| Self::of(a.real().add(b.real()))),
        }
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        match (self.both_unmarked_reals(other), self.both_ints(other)) {
            (Some((a, b)), _) => Self::of(a.add(b.neg())),
            (_, Some((a, b))) => Self::fitted(a - b, None, self.marks() | other.marks()),
            _ => self.out_of_line(other, |a, b| Self::of(a.real().add(b.real().neg()))),
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        if let Some((a, b)) = self.both_unmarked_reals(other) {
            return Self::of(a.mul(b));
        }
        self.narrow_product(other).unwrap_or_else(|| self.out_of_line(other, Self::any_product))
    }

    /// The product of two integers of 64 bits, which cannot overflow 128.
    #[inline(always)]
    pub(super) fn narrow_product(self, other: Self) -> Option<Self> {
        let (a, b) = self.both_ints(other)?;
        let product = i128::from(i64::try_from(a).ok()?) * i128::from(i64::try_from(b).ok()?);
        Some(Self::fitted(product, None, self.marks() | other.marks()))
    }

    #[inline(always)]
    fn any_product(self, other: Self) -> Self {
        let Some((a, b)) = self.both_ints(other) else {
            return Self::of(self.real().mul(other.real()));
        };
        let (product, wrapped) = a.overflowing_mul(b);
        let sign = wrapped.then(|| a.signum() * b.signum());
        Self::fitted(product, sign, self.marks() | other.marks())
    }

    #[inline(always)]
    fn over(self, other: Self) -> Self {
        Self::of(self.real().quotient(other.real()))
    }
}

/// A literal. Whole ones stay integers, so that `x * 2.0` is exact for an integer `x`.
impl From<f64> for Num {
    #[inline(always)]
    fn from(value: f64) -> Self {
        if is_whole(value) {
            Self::int((value as i64).into())
        } else {
            Self::of(Real::constant(value))
        }
    }
}

impl From<usize> for Num {
    #[inline(always)]
    fn from(value: usize) -> Self {
        Self::int(value as i128)
    }
}

impl From<bool> for Num {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self::int(value.into())
    }
}

impl Neg for Num {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.out_of_line(self, |x, _| match x.kind() {
            NumKind::Int(value, marks) => Self::fitted(-value, None, marks),
            NumKind::Real(real) => Self::of(real.neg()),
        })
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $step:ident),+) => {$(
        impl<T: Into<Num>> $operator<T> for Num {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.out_of_line(other.into(), Self::$step)
            }
        }
    )+};
}
operators!(Add::add = plus, Sub::sub = minus, Mul::mul = times, Div::div = over);
