//! The four operators and negation, with their gradient rules.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::array::Array;
use super::elements::{Elements, Reals};
use super::gradient::Flow;
use super::integer::Integer;
use super::model::Model;
use super::real::Real;

impl Array {
    /// `self * self`.
    pub fn square(&self) -> Self {
        self.times(self)
    }

    /// `1 / self`.
    pub fn recip(&self) -> Self {
        1.0 / self
    }

    fn plus(&self, other: &Self) -> Self {
        let model = Model::current();
        let sum = self.zip_integers(other, |a, b| Integer::fitted(a + b, &model));
        sum.unwrap_or_else(|| {
            let steps = *model.steps;
            Self::arithmetic([self, other], move |[a, b]| a.add(b, &steps), |[a, b]| a.add(b))
                .with_rule(self, Flow::Passes, |_| Self::clone)
                .with_rule(other, Flow::Passes, |_| Self::clone)
        })
    }

    fn minus(&self, other: &Self) -> Self {
        let model = Model::current();
        let difference = self.zip_integers(other, |a, b| Integer::fitted(a - b, &model));
        difference.unwrap_or_else(|| {
            let steps = *model.steps;
            Self::arithmetic(
                [self, other],
                move |[a, b]| a.add(b.neg(), &steps),
                |[a, b]| a.add(b.neg()),
            )
            .with_rule(self, Flow::Passes, |_| Self::clone)
            .with_rule(other, Flow::Passes, |_| Self::negated)
        })
    }

    fn negated(&self) -> Self {
        let Elements::Reals(reals) = &*self.elements else { return Self::from(0.0).minus(self) };
        let Reals { values, errors, variances, marks } = reals;
        let negated = Reals {
            values: values.iter().map(|value| -value).collect(),
            errors: errors.clone(),
            variances: variances.clone(),
            marks: marks.clone(),
        };
        let negated = Self::of(self.shape.clone(), Elements::Reals(negated));
        negated.with_rule(self, Flow::Passes, |_| Self::negated)
    }

    fn times(&self, other: &Self) -> Self {
        let model = Model::current();
        let by = |factor: &Self| {
            let factor = factor.detach();
            move |gradient: &Self| gradient.scaled_by(&factor)
        };
        self.zip_integers(other, |a, b| Integer::product(a, b, &model)).unwrap_or_else(|| {
            self.product(other, Real::mul).with_rule(self, Flow::Scales, |_| by(other)).with_rule(
                other,
                Flow::Scales,
                |_| by(self),
            )
        })
    }

    fn over(&self, divisor: &Self) -> Self {
        self.quotient(divisor, Real::div)
            .with_rule(self, Flow::Scales, |_| {
                let divisor = divisor.detach();
                move |gradient| gradient.divided_by(&divisor)
            })
            .with_rule(divisor, Flow::Scales, |result| {
                let (dividend, divisor, result) =
                    (self.detach(), divisor.detach(), result.detach());
                move |gradient| match Model::current().naive {
                    true => gradient.scaled_by_ratio(&-dividend.to_real(), &divisor.square()),
                    false => gradient.scaled_by(&-(&result / &divisor)),
                }
            })
    }

    fn product(&self, other: &Self, general: fn(Real, Real) -> Real) -> Self {
        let steps = *Model::current().steps;
        Self::arithmetic([self, other], move |[a, b]| a.mul(b, &steps), |[a, b]| general(a, b))
    }

    fn quotient(&self, other: &Self, general: fn(Real, Real) -> Real) -> Self {
        let Model { steps: &steps, division, .. } = Model::current();
        Self::arithmetic(
            [self, other],
            move |[a, b]| a.div(b, &steps, division),
            |[a, b]| general(a, b),
        )
    }

    /// A gradient times a slope. Where no gradient flows, the slope need not be a number.
    pub(super) fn scaled_by(&self, slope: &Self) -> Self {
        self.product(slope, |g, slope| if g.is_exactly(0.0) { g } else { g.mul(slope) })
    }

    /// A gradient over a divisor. The reciprocal is never computed alone, since it may overflow.
    fn divided_by(&self, divisor: &Self) -> Self {
        self.quotient(divisor, |g, divisor| if g.is_exactly(0.0) { g } else { g.div(divisor) })
    }

    /// A gradient times `above / below`. A kernel may multiply the gradient by `above` first.
    pub(super) fn scaled_by_ratio(&self, above: &Self, below: &Self) -> Self {
        self.scaled_by(&(above / below)).or(self.scaled_by(above).divided_by(below))
    }

    /// The array after a kernel has rounded it once more, to store it.
    pub(super) fn stored(&self) -> Self {
        let steps = *Model::current().steps;
        Self::arithmetic(
            [self],
            move |[x]| x.rounded_unless_whole(x, x, &steps).only_if(x.reach() <= f64::MAX),
            |[x]| x.rounded_unless_whole(x, x),
        )
    }
}

impl Neg for &Array {
    type Output = Array;

    fn neg(self) -> Array {
        self.negated()
    }
}

impl Neg for Array {
    type Output = Self;

    fn neg(self) -> Self {
        self.negated()
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $step:ident),+) => {$(
        impl<T: Into<Array>> $operator<T> for &Array {
            type Output = Array;

            fn $method(self, other: T) -> Array {
                self.$step(&other.into())
            }
        }

        impl<T: Into<Array>> $operator<T> for Array {
            type Output = Array;

            fn $method(self, other: T) -> Array {
                self.$step(&other.into())
            }
        }

        impl $operator<&Array> for f64 {
            type Output = Array;

            fn $method(self, other: &Array) -> Array {
                Array::from(self).$step(other)
            }
        }

        impl $operator<Array> for f64 {
            type Output = Array;

            fn $method(self, other: Array) -> Array {
                Array::from(self).$step(&other)
            }
        }
    )+};
}
operators!(Add::add = plus, Sub::sub = minus, Mul::mul = times, Div::div = over);
