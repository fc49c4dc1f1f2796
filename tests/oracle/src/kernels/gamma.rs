//! The relatives of the gamma function, by recurrences, series and continued fractions.

use std::f64::consts::{EULER_GAMMA, PI};
use std::sync::LazyLock;

use opinfo_core::DType;

use super::special::widely;
use super::{Array, Format, Forward, Job, Number};

/// Bernoulli's numbers of even order, from the second on.
const BERNOULLI: [f64; 8] = [
    1.0 / 6.0,
    -1.0 / 30.0,
    1.0 / 42.0,
    -1.0 / 30.0,
    5.0 / 66.0,
    -691.0 / 2730.0,
    7.0 / 6.0,
    -3617.0 / 510.0,
];

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "lgamma" => |job| job["input"].map(Number::lgamma),
        "digamma" => |job| widely(job, digamma),
        "polygamma" => |job| job["input"].map(|x| polygamma(job.wide(x.0), job.size("n"))),
        "zeta" => |job| of_pairs(job, zeta),
        "igamma" => |job| of_pairs(job, |a, x| incomplete(a, x).0),
        "igammac" => |job| of_pairs(job, |a, x| incomplete(a, x).1),
        _ => return None,
    })
}

fn of_pairs(job: &Job<'_>, function: fn(Number, Number) -> Number) -> Array {
    job["input"].zip(&job["other"], |a, b| function(job.wide(a.0), job.wide(b.0)))
}

/// Reflects a negative operand, steps up to 10, and takes Stirling's series there.
pub fn digamma(x: Number) -> Number {
    if x.0 < 0.0 {
        return digamma(-x + 1.0) - ((x - x.0.round()) * PI).tan().recip() * PI;
    }
    let (mut x, mut steps) = (x, x.like(0.0));
    while x.0 < 10.0 {
        (x, steps) = (x + 1.0, steps + x.recip());
    }
    let (small, terms) = (x.recip().square(), BERNOULLI.iter().enumerate().rev());
    let series = terms.fold(x.like(0.0), |rest, (k, b)| (rest + b / (2 * k + 2) as f64) * small);
    x.log() - x.recip() * 0.5 - series - steps
}

/// Twelve terms of the sum, and the rest by the formula of Euler and Maclaurin.
fn zeta(s: Number, q: Number) -> Number {
    let (end, mut terms) = (q + 12.0, Vec::from_iter((0..12).map(|k| (q + f64::from(k)).pow(-s))));
    let mut factor = end.pow(-s);
    terms.extend([end.pow(-s + 1.0) / (s - 1.0), factor * 0.5]);
    for (k, b) in (1..).step_by(2).map(f64::from).zip(BERNOULLI) {
        factor = factor * (s + (k - 1.0)) / end / (k + 1.0);
        terms.push(factor * b);
        factor = factor * (s + k) / end / (k + 2.0);
    }
    terms.into_iter().rev().fold(s.like(0.0), |total, term| total + term)
}

/// A sum of inverse powers. Below zero, the terms are added up to the first positive base.
fn polygamma(x: Number, order: usize) -> Number {
    let (power, factor) = (x.like(order as f64 + 1.0), (1..=order).map(|k| -(k as f64)));
    let count = if x.0 < 0.0 { -x.0.floor() } else { 0.0 };
    let terms = (count as usize).saturating_sub(1000)..count as usize;
    let below = terms.fold(x.like(0.0), |total, k| total + (x + k as f64).pow(-power));
    (below + zeta(power, x + count)) * -factor.product::<f64>()
}

/// `lgamma(1 + a)`, by Taylor's series where that sum would lose the digits of `a`.
fn lgamma_1p(a: Number) -> Number {
    if a.0 > 0.25 {
        return (a + 1.0).lgamma();
    }
    static COEFFICIENTS: LazyLock<Vec<f64>> = LazyLock::new(|| {
        let exact = |k: i32| Format::of(DType::F64).round(k.into());
        (2..30).map(|k| (zeta(exact(k), exact(1)) / exact(k)).0).collect()
    });
    let rest = COEFFICIENTS.iter().rev().fold(a.like(0.0), |rest, &c| (-rest + c) * a);
    (rest - EULER_GAMMA) * a
}

/// The lower and the upper share of the gamma function: by series below the peak, and by Legendre's
/// continued fraction above it.
fn incomplete(a: Number, x: Number) -> (Number, Number) {
    // The logarithm of `x^a / gamma(1 + a)`. Both of its terms overflow for the greatest `a`.
    let exponent = if a.0 > 1e30 && x.0 < a.0 / 2.0 {
        a.like(f64::NEG_INFINITY)
    } else {
        a * x.log() - lgamma_1p(a)
    };
    let (one, weight) = (a.like(1.0), (exponent - x).exp());
    let count = if weight.0 > 0.0 { 100 + 10 * a.0.sqrt().min(1e4) as u32 } else { 1 };
    let steps = (1..=count).rev().map(f64::from);
    if x.0 >= a.0.max(1.0) {
        let upper =
            weight * a / steps.fold(x, |rest, k| x - a + (2.0 * k - 1.0) + (a - k) * k / rest);
        return (one - upper, upper);
    }
    let lower = weight * steps.clone().fold(one, |rest, k| one.mul_add(rest, x / (a + k)));
    if a.0 >= 1.0 {
        return (lower, one - lower);
    }
    // For a small `a`, the difference from 1 would cancel.
    let alternating = steps.fold(a.like(0.0), |rest, k| ((a + k).recip() - rest) * x / k);
    (lower, exponent.exp() * a * alternating - exponent.expm1())
}
