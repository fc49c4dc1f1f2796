//! A real number with a bound on how far a correct kernel's value is from it.

use super::marks::Marks;
use super::model::{Emulation, Model};
use super::tape::{self, Node, Slope};
use crate::tensor::{FloatFormat, is_whole};

/// A correct kernel's value lies within `error` of `value`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Real {
    pub value: f64,
    /// Infinite where nothing is known of the kernel's value.
    pub error: f64,
    pub marks: Marks,
    pub(super) node: Node,
}

impl Real {
    pub const UNKNOWN: Self = Self::near(f64::NAN, f64::INFINITY);
    /// Anything from 0 to 1: an undecided comparison, or a slope at a kink.
    pub const EITHER: Self = Self::near(0.5, 0.5);

    #[inline(always)]
    pub const fn near(value: f64, error: f64) -> Self {
        Self { value, error, marks: Marks::NONE, node: Node::NONE }
    }

    #[inline(always)]
    pub const fn exact(value: f64) -> Self {
        Self::near(value, 0.0)
    }

    /// A value that the kernel must first round to the model's format.
    #[inline(always)]
    pub fn constant(value: f64) -> Self {
        let steps = Model::steps();
        if !value.is_finite() || steps.round(value) == value {
            Self::exact(value)
        } else {
            Self::exact(value).rounded(1.0)
        }
    }

    #[inline(always)]
    pub fn is_unknown(self) -> bool {
        self.error == f64::INFINITY
    }

    #[inline(always)]
    pub fn low(self) -> f64 {
        self.value - self.error
    }

    #[inline(always)]
    pub fn high(self) -> f64 {
        self.value + self.error
    }

    #[inline(always)]
    pub(super) fn is_whole(self) -> bool {
        self.error == 0.0 && is_whole(self.value)
    }

    #[inline(always)]
    pub(super) fn detached(self) -> Self {
        Self { node: Node::NONE, ..self }
    }

    /// Marks the value as overflowed if it is too large for the model's format. Each step calls
    /// this on its operands, since only an intermediate can overflow while the answer fits.
    #[inline(always)]
    pub(super) fn check_overflow(mut self) -> Self {
        if self.marks.intersects(Marks::PAST_F64) {
            return Self { node: self.node, marks: Marks::OVERFLOWED, ..Self::UNKNOWN };
        }
        let reach = self.value.abs() + self.error;
        Model::with(|model| {
            if reach > model.steps.max && reach.is_finite() {
                self.marks |= Marks::overflow(reach, model);
                if self.value.abs() > model.steps.max
                    && let Some(limit) = model.emulation.overflows_to(model.steps)
                {
                    (self.value, self.error) = (limit.copysign(self.value), 0.0);
                }
            } else if self.value.is_infinite() && !model.steps.has_infinity {
                self.marks |= Marks::OVERFLOWED;
            }
        });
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
        Self { value, error, marks, node: Node::NONE }
    }

    /// Adds the error of `roundings` roundings in the model's format, underflow included.
    #[inline(always)]
    pub(super) fn rounded(self, roundings: f64) -> Self {
        let steps = Model::steps();
        self.rounded_in(steps, roundings * steps.unit)
    }

    #[inline(always)]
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
    #[inline(always)]
    fn unless_underflowed(mut self, a: Self, b: Self) -> Self {
        if self.value == 0.0 && a.value != 0.0 && b.value != 0.0 && b.value.is_finite() {
            self.error = self.error.max(f64::from_bits(1));
        }
        self
    }

    /// Whole numbers add and multiply exactly while the result is small enough.
    #[inline(always)]
    fn rounded_unless_whole(self, a: Self, b: Self, steps: &FloatFormat) -> Self {
        let is_exact = a.is_whole() && b.is_whole() && self.value.abs() * steps.unit < 1.0;
        if is_exact { self } else { self.rounded_in(steps, steps.unit) }
    }

    #[inline(always)]
    pub fn neg(self) -> Self {
        let result = Self { value: -self.value, ..self.detached() };
        tape::record(result, [self], || [Slope::MinusOne])
    }

    /// Whether the value has no marks and fits the format, so that a step on it can take the fast
    /// path.
    #[inline(always)]
    pub(super) fn is_plain(self, steps: &FloatFormat) -> bool {
        self.marks == Marks::NONE && self.value.abs() + self.error <= steps.max
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        let Some(sum) = self.ordinary_sum(other) else {
            return self.out_of_line(other, Self::any_sum);
        };
        tape::record(sum, [self, other], || [Slope::One, Slope::One])
    }

    /// The fast path of a sum, without the gradient tape. `None` for operands that are marked or
    /// too large.
    #[inline(always)]
    fn ordinary_sum(self, other: Self) -> Option<Self> {
        let steps = Model::steps();
        let sum = Self::near(self.value + other.value, self.error + other.error);
        (self.is_plain(steps) && other.is_plain(steps) && sum.value.is_finite())
            .then(|| sum.rounded_unless_whole(self, other, steps))
    }

    #[inline(always)]
    fn any_sum(self, other: Self) -> Self {
        let (a, b) = (self.check_overflow(), other.check_overflow());
        let mut result = Self::step(a.value + b.value, a.error + b.error, &[a, b]);
        if !result.value.is_finite() && !a.is_unknown() && !b.is_unknown() {
            // Whatever the sign of a finite term, an infinite one decides.
            result.error = 0.0;
        }
        tape::record(result.rounded_unless_whole(a, b, Model::steps()), [a, b], || {
            [Slope::One, Slope::One]
        })
    }

    #[inline(always)]
    pub fn mul(self, other: Self) -> Self {
        self.mul_in(other, Model::steps())
    }

    /// As `mul`, for a loop that has looked up the model's format once.
    #[inline(always)]
    pub(super) fn mul_in(self, other: Self, steps: &FloatFormat) -> Self {
        let Some(product) = self.ordinary_product(other, steps) else {
            return self.out_of_line(other, Self::any_product);
        };
        tape::record(product, [self, other], || [other, self].map(|x| Slope::Of(x.detached())))
    }

    /// The fast path of a product, without the gradient tape. `None` for operands that are marked,
    /// and for a product near overflow or underflow.
    #[inline(always)]
    pub(super) fn ordinary_product(self, other: Self, steps: &FloatFormat) -> Option<Self> {
        let product = Self::near(self.value * other.value, self.carried_into_product(other));
        let is_ordinary = (2.0 * steps.min_normal..=steps.max).contains(&product.value.abs())
            || self.value == 0.0
            || other.value == 0.0;
        (self.is_plain(steps) && other.is_plain(steps) && is_ordinary)
            .then(|| product.rounded_unless_whole(self, other, steps))
    }

    #[inline(always)]
    fn carried_into_product(self, other: Self) -> f64 {
        self.value.abs() * other.error + other.value.abs() * self.error + self.error * other.error
    }

    #[inline(always)]
    fn any_product(self, other: Self) -> Self {
        let (a, b) = (self.check_overflow(), other.check_overflow());
        let carried = a.carried_into_product(b);
        let result = Self::step(a.value * b.value, carried, &[a, b]).unless_underflowed(a, b);
        let result = result.rounded_unless_whole(a, b, Model::steps());
        tape::record(result, [a, b], || [Slope::Of(b.detached()), Slope::Of(a.detached())])
    }

    #[inline(always)]
    pub fn div(self, other: Self) -> Self {
        self.out_of_line(other, Self::quotient)
    }

    /// Divides. The bound allows two roundings, since a kernel may multiply by the reciprocal.
    #[inline(always)]
    pub(super) fn quotient(self, other: Self) -> Self {
        let (a, b) = (self.check_overflow(), other.check_overflow());
        let quotient = a.value / b.value;
        let least_divisor = (b.value.abs() - b.error).max(0.0);
        let carried = (a.error + quotient.abs() * b.error) / least_divisor;
        let mut result = Self::step(quotient, carried, &[a, b]).unless_underflowed(a, b);
        Model::with(|model| {
            if model.emulation == Emulation::DivisorOverflow
                && b.marks.intersects(Marks::OVERFLOWED)
            {
                (result.value, result.error) = (0.0, 0.0);
            }
            let reciprocal = b.value.abs().recip();
            if reciprocal > model.steps.max && (b.value != 0.0 || b.error > 0.0) {
                result.marks |= Marks::OVERFLOWED;
            }
            if model.naive && reciprocal < model.steps.min_normal && quotient.is_finite() {
                result.error += a.value.abs() * model.steps.min_subnormal;
            }
        });
        let result = result.rounded(2.0);
        tape::record(result, [a, b], || {
            let divisor = b.detached();
            let of_divisor = match Model::with(|model| model.naive) {
                true => Slope::Ratio(a.detached().neg(), divisor.mul(divisor)),
                false => Slope::Of(result.div(divisor).neg()),
            };
            [Slope::Over(divisor), of_divisor]
        })
    }

    /// This value, with a bound that also covers `other`.
    #[inline(always)]
    pub fn covering(self, other: Self) -> Self {
        let same = self.value == other.value || (self.value.is_nan() && other.value.is_nan());
        let distance = if same { 0.0 } else { (self.value - other.value).abs() };
        let error = if distance.is_nan() { f64::INFINITY } else { distance + other.error };
        Self { error: self.error.max(error), marks: self.marks | other.marks, ..self }
    }

    /// This value where a kernel may as well take `other`, as at a kink or a tie.
    #[inline(always)]
    pub fn tied_with(self, other: Self) -> Self {
        let result = self.detached().covering(other);
        tape::record(result, [self, other], || [Self::EITHER; 2].map(Slope::Of))
    }

    /// The greater of two values, neither of which is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        let (winner, loser) = if self.value >= other.value { (self, other) } else { (other, self) };
        let marks = winner.marks | loser.marks;
        if winner.low() > loser.high() {
            return Self { marks, ..winner };
        }
        let error = winner.error.max(loser.high() - winner.value);
        Self { error, marks, ..winner.tied_with(loser) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_paths_give_what_the_general_ones_do() {
        let magnitudes =
            [0.0, 1e-320, 1e-160, 1e-5, 0.01, 0.3, 3.0, 300.0, 7e4, 1e160, 1e308, f64::INFINITY];
        let near = |x| [0.0, 1e-3, 500.0, f64::INFINITY].map(|error| Real::near(x, error));
        let values = || magnitudes.into_iter().flat_map(|x| [x, -x]).flat_map(near);
        let mut compared = 0;
        for steps in [&FloatFormat::F8E4M3, &FloatFormat::F16, &FloatFormat::F64] {
            Model { steps, ..Model::WIDEST }.install();
            for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
                let ways = [
                    (a.ordinary_product(b, steps), a.any_product(b)),
                    (a.ordinary_sum(b), a.any_sum(b)),
                ];
                for (short, long) in ways.into_iter().filter_map(|(s, l)| Some((s?, l))) {
                    assert_eq!(format!("{short:?}"), format!("{long:?}"));
                    compared += 1;
                }
            }
        }
        assert!(compared > 5000, "{compared}");
    }
}
