//! Arrays of complex numbers, as two arrays of parts, and their arithmetic.
//!
//! A gradient is that of the two parts, which is PyTorch's convention: the gradient that an analytic
//! function passes on is multiplied by the conjugate of its derivative.

use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

use super::array::Array;
use super::elements::Reals;
use super::gradient::Flow;
use super::marks::Marks;
use super::ordinary::{Ordinary, squared};
use super::point::Point;
use super::real::Real;

/// An array of complex numbers, or of reals, so that one reference can serve both.
#[derive(Clone)]
pub(crate) struct Complex {
    pub real: Array,
    /// `None` for reals, whose arithmetic then has no further roundings.
    pub imaginary: Option<Array>,
}

/// An element that plain code has computed, with the errors that each of its parts may have.
#[derive(Clone, Copy)]
pub(crate) struct Estimate {
    pub value: Point,
    /// If it is not finite, the element is not judged.
    pub error: f64,
    pub typical: f64,
    pub marks: Marks,
}

impl Estimate {
    /// An element whose typical error is not known.
    pub fn new(value: Point, error: f64) -> Self {
        Self { value, error, typical: error, marks: Marks::NONE }
    }
}

impl Complex {
    pub fn new(real: Array, imaginary: Array) -> Self {
        let shape = Array::common_shape(&[&real, &imaginary]);
        Self { real: real.broadcast_to(&shape), imaginary: Some(imaginary.broadcast_to(&shape)) }
    }

    /// The numbers whose parts lie along the last axis. If that has length 1, they are reals.
    pub fn of_parts(parts: &Array) -> Self {
        let last = parts.rank() - 1;
        let part = |index| parts.narrow(last, index, 1).squeeze([last]);
        Self { real: part(0), imaginary: (parts.dim(last) == 2).then(|| part(1)) }
    }

    /// The first `count` parts along one more axis.
    pub fn in_parts(&self, count: usize) -> Array {
        let last = self.real.rank();
        let parts = self.parts().map(|part| part.unsqueeze(last));
        Array::concat(&parts.each_ref()[..count], last)
    }

    pub fn parts(&self) -> [Array; 2] {
        let zeros = || Array::exact(self.shape(), vec![0.0; self.real.len()]);
        [self.real.clone(), self.imaginary.clone().unwrap_or_else(zeros)]
    }

    pub fn shape(&self) -> &[usize] {
        self.real.shape()
    }

    pub fn is_complex(&self) -> bool {
        self.imaginary.is_some()
    }

    /// Does the same to each part, which is right for moves and sums.
    pub fn map(&self, step: impl Fn(&Array) -> Array) -> Self {
        Self { real: step(&self.real), imaginary: self.imaginary.as_ref().map(step) }
    }

    pub fn detach(&self) -> Self {
        self.map(Array::detach)
    }

    pub fn conj(&self) -> Self {
        Self { real: self.real.clone(), imaginary: self.imaginary.as_ref().map(|part| -part) }
    }

    pub fn abs(&self) -> Array {
        self.imaginary.as_ref().map_or_else(|| self.real.abs(), |part| self.real.hypot(part))
    }

    pub fn abs_squared(&self) -> Array {
        let square = self.real.square();
        self.imaginary.as_ref().map_or(square.clone(), |part| square + part.square())
    }

    /// A condition on the true values of both parts.
    pub fn test(&self, holds: fn(f64, f64) -> bool) -> Array {
        let [real, imaginary] = self.parts();
        real.test_with(&imaginary, holds)
    }

    /// 1 where a number is not zero, and 0 elsewhere.
    pub fn is_nonzero(&self) -> Array {
        self.test(|a, b| a != 0.0 || b != 0.0)
    }

    pub fn select(condition: &Array, then: &Self, otherwise: &Self) -> Self {
        let ([a, b], [c, d]) = (then.parts(), otherwise.parts());
        let is_complex = then.is_complex() || otherwise.is_complex();
        let imaginary = is_complex.then(|| Array::select(condition, b, d));
        Self { real: Array::select(condition, a, c), imaginary }
    }

    /// NaN in place of each complex number that is not finite, since libraries differ on those.
    pub fn finite_or_nan(&self) -> Self {
        let is_spoiled = self.test(|a, b| !a.is_finite() || !b.is_finite());
        self.map(|part| part.replaced_where(&is_spoiled, || f64::NAN.into()))
    }

    /// Names a less careful formula, as [`Array::or_naive`] does.
    pub fn or_naive(&self, formula: impl FnOnce() -> Self) -> Self {
        if !super::Model::current().naive {
            return self.clone();
        }
        let ([a, b], [c, d]) = (self.parts(), formula().normwise().parts());
        Self::new(a.or_naive(|| c), b.or_naive(|| d))
    }

    /// Gives each part the error of the whole number. A kernel that takes other steps has errors of
    /// the same size, but in other directions.
    pub fn normwise(&self) -> Self {
        let Some(imaginary) = self.imaginary.as_ref().filter(|part| !part.is_integer()) else {
            return self.clone();
        };
        let widened = |own: &Array, other: &Array| {
            let short = |[a, b]: [Ordinary; 2]| Ordinary {
                value: a.value,
                error: a.error + b.error,
                variance: a.variance + b.variance,
            };
            let general = |[a, b]: [Real; 2]| {
                Real::near(a.value, a.error + b.error).marked(a.marks | b.marks)
            };
            Array::elementwise([own, other], short, general).with_gradient_of(own)
        };
        Self::new(widened(&self.real, imaginary), widened(imaginary, &self.real))
    }

    /// Says that each imaginary part is an angle, to which a kernel may add whole turns.
    pub fn up_to_turns(&self) -> Self {
        let marked =
            |part: &Array| part.map_to_reals(|x| x.marked(Marks::ANGLE)).with_gradient_of(part);
        Self { real: self.real.clone(), imaginary: self.imaginary.as_ref().map(marked) }
    }

    /// The running products along `axis`, by doubling the distance between the factors.
    pub fn cumprod(&self, axis: usize) -> Self {
        let (mut products, length, mut distance) = (self.clone(), self.real.dim(axis), 1);
        while distance < length {
            let piece = |start, length| products.map(|part| part.narrow(axis, start, length));
            let later = piece(0, length - distance) * piece(distance, length - distance);
            let ([a, b], [c, d]) = (piece(0, distance).parts(), later.parts());
            products = Self::new(Array::concat(&[&a, &c], axis), Array::concat(&[&b, &d], axis));
            distance *= 2;
        }
        // A running product does not come back from an overflow.
        let is_large = products.test(|a, b| a.abs() + b.abs() > super::Model::current().steps.max);
        let is_lost = is_large.cummax(axis);
        products.normwise().map(|part| part.unknown_where(&is_lost))
    }

    /// The elements, for plain code to compute on.
    pub fn estimates(&self) -> Vec<Estimate> {
        let parts = self.parts();
        let [real, imaginary] = parts.each_ref().map(Array::reals);
        let estimate = |at| {
            let [a, b] = [&real, &imaginary].map(|part| part.at(at).check_overflow());
            let variance = real.ordinary(at).variance + imaginary.ordinary(at).variance;
            let (value, error) = (Point(a.value, b.value), a.error + b.error);
            Estimate { value, error, typical: variance.sqrt(), marks: a.marks | b.marks }
        };
        (0..self.real.len()).map(estimate).collect()
    }

    pub fn of_estimates(shape: &[usize], is_complex: bool, estimates: &[Estimate]) -> Self {
        let part = |value: fn(Point) -> f64| {
            let mut reals = Reals::with_capacity(estimates.len());
            for &Estimate { value: point, error, typical, marks } in estimates {
                match error.is_finite() {
                    true => {
                        reals.push(Real { value: value(point), error, marks }, squared(typical))
                    }
                    false => reals.push_worst(Real::UNKNOWN.marked(marks)),
                }
            }
            Array::of_reals(shape, reals)
        };
        Self { real: part(|z| z.0), imaginary: is_complex.then(|| part(|z| z.1)) }
    }

    /// These values, whose gradient reaches each operand by `rule`. That gets the gradient and the
    /// index of the operand.
    pub fn with_rules(
        &self,
        operands: &[&Self],
        rule: impl Fn(&Self, usize) -> Self + 'static,
    ) -> Self {
        let is_tracked =
            |z: &&Self| z.real.is_tracked() || z.imaginary.iter().any(Array::is_tracked);
        if !operands.iter().any(is_tracked) {
            return self.clone();
        }
        let count = |z: &Self| 1 + usize::from(z.is_complex());
        let (mut result, rule) = (self.detach().in_parts(count(self)), Rc::new(rule));
        for (index, operand) in operands.iter().enumerate() {
            let (rule, count) = (Rc::clone(&rule), count(operand));
            result = result.with_rule(&operand.in_parts(count), Flow::Scales, |_| {
                move |gradient| rule(&Self::of_parts(gradient), index).in_parts(count)
            });
        }
        Self::of_parts(&result)
    }

    fn plus(&self, other: &Self) -> Self {
        let real = &self.real + &other.real;
        match (&self.imaginary, &other.imaginary) {
            (None, None) => real.into(),
            (Some(a), Some(b)) => Self::new(real, a + b),
            (Some(only), None) | (None, Some(only)) => Self::new(real, only.clone()),
        }
    }

    fn minus(&self, other: &Self) -> Self {
        match other.is_complex() || self.is_complex() {
            true => self.plus(&-other),
            false => (&self.real - &other.real).into(),
        }
    }

    fn times(&self, other: &Self) -> Self {
        let (a, c) = (&self.real, &other.real);
        match (&self.imaginary, &other.imaginary) {
            (Some(b), Some(d)) => Self::new(a * c - b * d, a * d + b * c),
            (_, None) => self.map(|part| part * c),
            (None, _) => other.map(|part| a * part),
        }
    }

    fn over(&self, divisor: &Self) -> Self {
        if !divisor.is_complex() {
            return self.map(|part| part / &divisor.real);
        }
        let below = divisor.detach().finite_or_nan();
        let quotient = smith_quotient(self.detach().parts(), below.parts());
        let result = quotient.clone();
        quotient.with_rules(&[self, divisor], move |gradient, index| match index {
            0 => gradient / below.conj(),
            _ => -(gradient * (&result / &below).conj()),
        })
    }
}

/// Smith's method, which does not square the divisor as the textbook's formula does.
fn smith_quotient([a, b]: [Array; 2], [c, d]: [Array; 2]) -> Complex {
    // Both numbers are turned by a quarter where that makes the divisor's real part the larger.
    let turns = c.test_with(&d, |c, d| c.abs() < d.abs());
    let turned = |x: &Array, y: &Array| {
        [Array::select(&turns, y, x), Array::select(&turns, -x.to_real(), y)]
    };
    let ([a, b], [c, d]) = (&turned(&a, &b), &turned(&c, &d));
    let ratio = d / c;
    let (divisor, squared) = (c + d * &ratio, || c * c + d * d);
    Complex::new(
        ((a + b * &ratio) / &divisor).or_naive(|| (a * c + b * d) / squared()),
        ((b - a * &ratio) / &divisor).or_naive(|| (b * c - a * d) / squared()),
    )
}

impl<T: Into<Array>> From<T> for Complex {
    fn from(real: T) -> Self {
        Self { real: real.into(), imaginary: None }
    }
}

impl From<&Complex> for Complex {
    fn from(other: &Complex) -> Self {
        other.clone()
    }
}

impl Neg for &Complex {
    type Output = Complex;

    fn neg(self) -> Complex {
        self.map(|part| -part)
    }
}

impl Neg for Complex {
    type Output = Self;

    fn neg(self) -> Self {
        -&self
    }
}

macro_rules! operators {
    ($($operator:ident::$method:ident = $step:ident),+) => {$(
        impl<T: Into<Complex>> $operator<T> for &Complex {
            type Output = Complex;

            fn $method(self, other: T) -> Complex {
                self.$step(&other.into())
            }
        }

        impl<T: Into<Complex>> $operator<T> for Complex {
            type Output = Complex;

            fn $method(self, other: T) -> Complex {
                self.$step(&other.into())
            }
        }
    )+};
}
operators!(Add::add = plus, Sub::sub = minus, Mul::mul = times, Div::div = over);
