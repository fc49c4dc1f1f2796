//! Special functions, by recurrences and expansions or from those of the C library.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, TAU};

use super::gamma::digamma;
use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "logit" => |job| job["input"].map(|x| (x / (-x + 1.0)).log()),
        "ndtr" => |job| job["input"].map(ndtr),
        "erfc" => |job| job["input"].map(Number::erfc),
        "bessel_j0" => |job| job["input"].map(Number::j0),
        "bessel_j1" => |job| job["input"].map(Number::j1),
        "bessel_y0" => |job| job["input"].map(Number::y0),
        "bessel_y1" => |job| job["input"].map(Number::y1),
        "entr" => |job| job["input"].map(entr),
        "sinc" => {
            |job| widely(job, |x| if x.0 == 0.0 { x + 1.0 } else { (x * PI).sin() / (x * PI) })
        }
        "erfcx" => |job| widely(job, erfcx),
        "log_ndtr" => |job| widely(job, log_ndtr),
        "ndtri" => |job| widely(job, ndtri),
        "i0" => |job| widely(job, |x| bessel(x.abs(), 0)),
        "i1" => |job| widely(job, |x| bessel(x.abs(), 1) * x.0.signum()),
        "i0e" => |job| widely(job, |x| scaled_bessel(x.abs(), 0)),
        "i1e" => |job| widely(job, |x| scaled_bessel(x.abs(), 1) * x.0.signum()),
        _ => return None,
    })
}

/// The derivative of an op, from its operand and its saved result.
pub fn slope(op: &str) -> Option<fn(&Job<'_>, Number, Number) -> Number> {
    Some(match op {
        "logit" => |_, x, _| (x * (-x + 1.0)).recip(),
        "ndtr" => |_, x, _| density(x),
        "ndtri" => |_, _, y| density(y).recip(),
        "erfc" => |_, x, _| (-x.square()).exp() * -FRAC_2_SQRT_PI,
        "lgamma" => |job, x, _| job.step(digamma(job.wide(x.0)).0),
        "entr" => |_, x, _| -(x.log() + 1.0),
        "erfcx" => |_, x, y| x * y * 2.0 - FRAC_2_SQRT_PI,
        "log_ndtr" => |job, x, _| job.step(log_ndtr_slope(job.wide(x.0)).0),
        "i0e" => |job, x, y| (job.step(scaled_bessel(job.wide(x.0.abs()), 1).0) - y) * x.0.signum(),
        _ => return None,
    })
}

pub fn widely(job: &Job<'_>, function: fn(Number) -> Number) -> Array {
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

/// Newton's steps on the logarithm in a tail, and on `erf` in the middle, where that keeps more digits.
fn ndtri(p: Number) -> Number {
    match p.0 {
        0.0 => p.like(f64::NEG_INFINITY),
        0.75.. => -ndtri(-p + 1.0),
        0.25.. => (0..8).fold(p.like(0.0), |x, _| {
            x - ((x * FRAC_1_SQRT_2).erf() * 0.5 - (p - 0.5)) / density(x)
        }),
        _ => (0..8)
            .fold(-(p.log() * -2.0).sqrt(), |x, _| x - (log_ndtr(x) - p.log()) / log_ndtr_slope(x)),
    }
}

pub fn density(x: Number) -> Number {
    (x.square() * -0.5).exp() / TAU.sqrt()
}

/// The density over the distribution. Below zero both underflow, so their common factor is left out.
fn log_ndtr_slope(x: Number) -> Number {
    if x.0 < 0.0 {
        return erfcx(x * -FRAC_1_SQRT_2).recip() * (FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
    }
    density(x) / ndtr(x)
}

fn bessel(x: Number, order: i32) -> Number {
    if x.0.is_infinite() { x } else { scaled_bessel(x, order) * x.exp() }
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
