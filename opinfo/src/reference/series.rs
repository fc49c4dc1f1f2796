//! The special functions of two variables, as sums of series in f64.

use std::f64::consts::{EULER_GAMMA, TAU};
use std::sync::LazyLock;

/// `B(2k) / (2k)!`, where `B` are Bernoulli's numbers.
const BERNOULLI: [f64; 9] = [
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30_240.0,
    -1.0 / 1_209_600.0,
    1.0 / 47_900_160.0,
    -691.0 / 1_307_674_368_000.0,
    1.0 / 74_724_249_600.0,
    -3617.0 / 10_670_622_842_880_000.0,
    43_867.0 / 5_109_094_217_170_944_000.0,
];

/// The rounded sum, and what the rounding lost.
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

/// `sum((q + k)^-s)` over all `k` from zero on, by the formula of Euler and Maclaurin. It takes an
/// `s` above 1, which must be whole for a negative `q`.
pub(super) fn hurwitz_zeta(s: f64, q: f64) -> f64 {
    if !(s > 1.0 && s.is_finite() && q.is_finite())
        || q <= 0.0 && (s.fract() != 0.0 || q.fract() == 0.0)
    {
        return f64::NAN;
    }
    if q < 0.0 {
        // The sum over all whole `k` has a period of 1.
        let (above, below) = (q - q.floor(), q.ceil() - q);
        let sign = if s % 2.0 == 0.0 { 1.0 } else { -1.0 };
        return hurwitz_zeta(s, above) + sign * hurwitz_zeta(s, below)
            - sign * hurwitz_zeta(s, 1.0 - q);
    }
    let (mut total, mut lost) = (0.0, 0.0);
    for k in 0.. {
        let (base, rest) = exact_sum(q, f64::from(k));
        let (power, is_last) = (pxfm::f_pow(base, -s), base >= 20.0 + 2.0 * s);
        if power.is_infinite() {
            return power;
        }
        let mut term = power;
        if is_last {
            let (mut factor, mut series) = (s / base, 0.5);
            for (order, coefficient) in (1..).step_by(2).map(f64::from).zip(BERNOULLI) {
                series += coefficient * factor;
                factor *= (s + order) / base * (s + order + 1.0) / base;
            }
            (term, lost) = (pxfm::f_pow(base, 1.0 - s) / (s - 1.0), lost + power * series);
        }
        let (sum, rounding) = exact_sum(total, term);
        (total, lost) = (sum, lost + rounding - term * ((s - f64::from(is_last)) * (rest / base)));
        if is_last || s > 20.0 && power <= total * 1e-22 {
            break;
        }
    }
    total + lost
}

/// The regularized incomplete gamma function, below `x` or above it.
pub(super) fn incomplete_gamma(a: f64, x: f64, is_upper: bool) -> f64 {
    match () {
        () if !(a > 0.0 && x >= 0.0 && a.is_finite() && x.is_finite()) => f64::NAN,
        () if x == 0.0 || a > 1e4 && x < a / 2.0 => is_upper.into(),
        () if x > 1e4 && x > 2.0 * a => (!is_upper).into(),
        // The series take ever more terms here.
        () if a > 1e4 => f64::NAN,
        () if is_upper && a < 1.0 && x < 1.0 => share_above_near_zero(a, x),
        () => {
            // Both expansions are evaluated from their ends, where a rounding weighs least.
            let count = if (1.0..6.0).contains(&x) { 130 } else { 40 + 12 * a.sqrt() as i32 };
            let (steps, is_below) = ((1..=count).rev().map(f64::from), x < a.max(1.0));
            let expansion = match is_below {
                true => steps.fold(1.0, |rest, k| 1.0 + rest * x / (a + k)),
                false => {
                    let step = |rest, k: f64| k * (a - k) / (x - a + 2.0 * k + 1.0 + rest);
                    a / (x - a + 1.0 + steps.fold(0.0, step))
                }
            };
            let share = gamma_factor(a, x) * expansion;
            if is_upper == is_below { 1.0 - share } else { share }
        }
    }
}

/// `x^a * exp(-x) / gamma(a + 1)`. For a large `a`, Stirling's series lets the large terms of the
/// exponent cancel before they are rounded.
fn gamma_factor(a: f64, x: f64) -> f64 {
    if a < 10.0 {
        let root = pxfm::f_exp(-x / 2.0);
        let gamma = if a < 1.0 { pxfm::f_tgamma(a + 1.0) } else { a * pxfm::f_tgamma(a) };
        return pxfm::f_pow(x, a) / gamma * root * root;
    }
    let excess = (x - a) / a;
    let gap = if excess > -0.5 { pxfm::f_log1pmx(excess) } else { pxfm::f_log(x / a) - excess };
    let (mut correction, mut power) = (0.0, 1.0 / a);
    for (order, coefficient) in (1..).step_by(2).map(f64::from).zip(BERNOULLI) {
        correction += coefficient * power;
        power *= order * (order + 1.0) / (a * a);
    }
    pxfm::f_exp(a * gap - correction) / (a * TAU).sqrt()
}

/// The share above `x`, where both operands are below 1. There 1 less the other share would cancel.
fn share_above_near_zero(a: f64, x: f64) -> f64 {
    static ZETAS: LazyLock<Vec<f64>> =
        LazyLock::new(|| (2..30).map(f64::from).map(|k| hurwitz_zeta(k, 1.0) / k).collect());
    let log_gamma = match a < 0.25 {
        true => a * (a * ZETAS.iter().rev().fold(0.0, |rest, zeta| zeta - a * rest) - EULER_GAMMA),
        false => pxfm::f_lgamma(a + 1.0),
    };
    let exponent = a * pxfm::f_log(x) - log_gamma;
    let series = (1..20).rev().map(f64::from).fold(0.0, |rest, k| -x / k * (1.0 / (a + k) + rest));
    -pxfm::f_expm1(exponent) - pxfm::f_exp(exponent) * a * series
}
