//! Functions of complex arrays, each with its error and its derivative.
//!
//! Libraries compute the two parts together, so each part's error is a share of the whole number. A
//! result is also right if it belongs to an operand that is two roundings away.

use super::complex::{Complex, Estimate};
use super::functions::function_rounding;
use super::model::Model;
use super::point::Point;
use crate::tensor::power_of_two;

/// The derivative, from the operand and the result.
type Derivative = fn(&Complex, &Complex) -> Complex;

/// How far `function` moves from `value`, if its operand moves by its error and by `roundings` of
/// itself.
fn carried(function: fn(Point) -> Point, z: Estimate, value: Point, roundings: f64) -> f64 {
    let (size, distance) = (z.value.abs(), |z| (function(z) - value).abs());
    // Stretching the operand keeps it on its side of a cut.
    let stretch = (power_of_two(-12) / size).clamp(power_of_two(-44), power_of_two(-26));
    let along = distance(z.value * (1.0 - stretch)) / stretch * roundings;
    if z.error == 0.0 {
        return along;
    }
    let steps = [Point(0.0, z.error), Point(0.0, -z.error), Point(z.error, 0.0)];
    let furthest = steps.map(|step| distance(z.value + step)).into_iter().fold(0.0, f64::max);
    // A step of several radians may come back to where it started.
    if z.error > 0.25 && furthest > 0.25 * value.abs() { f64::INFINITY } else { along + furthest }
}

impl Complex {
    fn analytic(&self, function: fn(Point) -> Point, derivative: Derivative) -> Self {
        let model = Model::current();
        let estimate = |z: Estimate| {
            let value = function(z.value);
            let (size, carried) =
                (value.abs(), carried(function, z, value, 2.0 * model.steps.unit));
            let own = function_rounding(&model) * size + model.function_error * size.max(1.0);
            let is_judged = z.value.is_finite() && z.error.is_finite() && size <= model.steps.max;
            let error =
                if is_judged { own + carried + model.steps.min_normal } else { f64::INFINITY };
            Estimate { marks: z.marks, ..Estimate::new(value, error) }
        };
        let estimates = Vec::from_iter(self.estimates().into_iter().map(estimate));
        let result = Self::of_estimates(self.shape(), true, &estimates);
        let (z, y) = (self.detach(), result.clone());
        result.with_rules(&[self], move |gradient, _| gradient * derivative(&z, &y).conj())
    }

    pub fn recip(&self) -> Self {
        Self::from(1.0) / self
    }

    pub fn square(&self) -> Self {
        self * self
    }

    /// `i * self`.
    fn turned(&self) -> Self {
        let [real, imaginary] = self.parts();
        Self::new(-imaginary, real)
    }

    pub fn sqrt(&self) -> Self {
        self.analytic(Point::sqrt, |_, y| (y * 2.0).recip())
    }

    pub fn rsqrt(&self) -> Self {
        self.analytic(|z| Point::ONE / z.sqrt(), |_, y| y.square() * y * -0.5)
    }

    pub fn exp(&self) -> Self {
        self.analytic(Point::exp, |_, y| y.clone())
    }

    pub fn expm1(&self) -> Self {
        self.analytic(Point::expm1, |_, y| y + 1.0).or_naive(|| self.exp() - 1.0)
    }

    pub fn ln(&self) -> Self {
        self.analytic(Point::ln, |z, _| z.recip())
    }

    pub fn log1p(&self) -> Self {
        self.analytic(Point::log1p, |z, _| (z + 1.0).recip()).or_naive(|| (self + 1.0).ln())
    }

    pub fn pow(&self, exponent: &Self) -> Self {
        (exponent * self.ln()).exp()
    }

    pub fn sinh(&self) -> Self {
        self.analytic(Point::sinh, |z, _| z.cosh())
    }

    pub fn cosh(&self) -> Self {
        self.analytic(Point::cosh, |z, _| z.sinh())
    }

    pub fn tanh(&self) -> Self {
        self.analytic(Point::tanh, |_, y| -y.square() + 1.0)
    }

    pub fn sin(&self) -> Self {
        -self.turned().sinh().turned()
    }

    pub fn cos(&self) -> Self {
        self.turned().cosh()
    }

    pub fn tan(&self) -> Self {
        -self.turned().tanh().turned()
    }

    pub fn asin(&self) -> Self {
        self.analytic(Point::asin, |z, _| (-z.square() + 1.0).rsqrt())
    }

    pub fn acos(&self) -> Self {
        self.analytic(Point::acos, |z, _| -(-z.square() + 1.0).rsqrt())
    }

    pub fn atan(&self) -> Self {
        let careful =
            self.analytic(|z| z.turned().atanh().turned_back(), |z, _| (z.square() + 1.0).recip());
        careful.or_naive(|| ((-self.turned() + 1.0) / (self.turned() + 1.0)).ln().turned() * 0.5)
    }

    pub fn asinh(&self) -> Self {
        -self.turned().asin().turned()
    }

    pub fn acosh(&self) -> Self {
        self.analytic(Point::acosh, |z, _| (z - 1.0).rsqrt() * (z + 1.0).rsqrt())
    }

    pub fn atanh(&self) -> Self {
        self.analytic(Point::atanh, |z, _| (-z.square() + 1.0).recip())
    }

    pub fn sigmoid(&self) -> Self {
        let careful = |z: Point| match z.0 < 0.0 {
            true => z.exp() / (z.exp() + Point::ONE),
            false => Point::ONE / ((-z).exp() + Point::ONE),
        };
        self.analytic(careful, |_, y| y * (-y + 1.0)).or_naive(|| ((-self).exp() + 1.0).recip())
    }
}
