//! Special functions, by recurrences and expansions or from those of the C library.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, TAU};

use super::{Array, Forward, Job, Number};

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
        "logit" => |job| job["input"].map(|x| (x / (-x + 1.0)).log()),
        "ndtr" => |job| job["input"].map(ndtr),
        "erfc" => |job| job["input"].map(Number::erfc),
        "lgamma" => |job| job["input"].map(Number::lgamma),
        "bessel_j0" => |job| job["input"].map(Number::j0),
        "bessel_j1" => |job| job["input"].map(Number::j1),
        "bessel_y0" => |job| job["input"].map(Number::y0),
        "bessel_y1" => |job| job["input"].map(Number::y1),
        "entr" => |job| job["input"].map(entr),
        "sinc" => {
            |job| widely(job, |x| if x.0 == 0.0 { x + 1.0 } else { (x * PI).sin() / (x * PI) })
        }
        "digamma" => |job| widely(job, digamma),
        "erfcx" => |job| widely(job, erfcx),
        "log_ndtr" => |job| widely(job, log_ndtr),
        "i0e" => |job| widely(job, |x| scaled_bessel(x.abs(), 0)),
        "i1e" => |job| widely(job, |x| scaled_bessel(x.abs(), 1) * x.0.signum()),
        "zeta" => |job| job["input"].zip(&job["other"], |s, q| zeta(job.wide(s.0), job.wide(q.0))),
        _ => return None,
    })
}

/// The derivative of an op, from its operand and its saved result.
pub fn slope(op: &str) -> Option<fn(&Job<'_>, Number, Number) -> Number> {
    Some(match op {
        "logit" => |_, x, _| (x * (-x + 1.0)).recip(),
        "ndtr" => |_, x, _| (x.square() * -0.5).exp() / TAU.sqrt(),
        "erfc" => |_, x, _| (-x.square()).exp() * -FRAC_2_SQRT_PI,
        "lgamma" => |job, x, _| job.step(digamma(job.wide(x.0)).0),
        "entr" => |_, x, _| -(x.log() + 1.0),
        "erfcx" => |_, x, y| x * y * 2.0 - FRAC_2_SQRT_PI,
        "log_ndtr" => |job, x, _| job.step(log_ndtr_slope(job.wide(x.0)).0),
        "i0e" => |job, x, y| (job.step(scaled_bessel(job.wide(x.0.abs()), 1).0) - y) * x.0.signum(),
        _ => return None,
    })
}

fn widely(job: &Job<'_>, function: fn(Number) -> Number) -> Array {
    job["input"].map(|x| function(job.wide(x.0)))
}

fn ndtr(x: Number) -> Number {
    (x * -FRAC_1_SQRT_2).erfc() * 0.5
}

fn entr(x: Number) -> Number {
    match x.0 {
        0.0 => x.like(0.0),
        ..0.0 => x.like(f64::NEG_INFINITY),
        _ => -x * x.log(),
    }
}

/// Reflects a negative operand, steps up to 10, and takes Stirling's series there.
fn digamma(x: Number) -> Number {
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

/// Laplace's continued fraction takes over where the square in the exponent would cost digits.
fn erfcx(x: Number) -> Number {
    if x.0 < 2.0 {
        return x.erfc() * x.square().exp();
    }
    let fraction = (1..=80).rev().fold(x, |rest, k| x + x.like(f64::from(k) / 2.0) / rest);
    x.like(PI.sqrt().recip()) / fraction
}

fn log_ndtr(x: Number) -> Number {
    let t = x * -FRAC_1_SQRT_2;
    if x.0 < -1.0 { (erfcx(t) * 0.5).log() - t.square() } else { (-ndtr(-x)).log1p() }
}

/// The density over the distribution. Below zero both underflow, so their common factor is left out.
fn log_ndtr_slope(x: Number) -> Number {
    if x.0 < 0.0 {
        return erfcx(x * -FRAC_1_SQRT_2).recip() * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    }
    (x.square() * -0.5).exp() / TAU.sqrt() / ndtr(x)
}

/// `exp(-x)` times the modified Bessel function, by its power series or by its expansion at infinity.
fn scaled_bessel(x: Number, order: i32) -> Number {
    let (one, n) = (x.like(1.0), f64::from(order));
    let nested = |ratio: &dyn Fn(f64) -> Number, count: i32| {
        (1..=count).rev().fold(one, |rest, k| one.mul_add(rest, ratio(k.into())))
    };
    if x.0 > 20.0 {
        let ratio = |k: f64| x.like(((2.0 * k - 1.0).powi(2) - 4.0 * n) / (8.0 * k)) / x;
        return nested(&ratio, 30) / x.sqrt() / TAU.sqrt();
    }
    let series = nested(&|k| x * 0.5 / k * (x * 0.5 / (k + n)), 45) * (-x).exp();
    if order == 0 { series } else { series * x * 0.5 }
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
