//! Activations, and arithmetic that can be written in more than one way.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, SQRT_2};

use super::{Array, Forward, Job, Number, Quirk};

pub const ROOT_OF_2_OVER_PI: f64 = 0.797_884_560_802_865_4;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;
const SELU_SCALE: f64 = 1.050_700_987_355_480_5;

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "exp" => |job| map(job, Number::exp),
        "tanh" => |job| map(job, Number::tanh),
        "rsqrt" => |job| map(job, |x| x.sqrt().recip()),
        "sigmoid" => |job| map(job, |x| sigmoid(job, x)),
        "silu" => |job| map(job, |x| silu(job, x)),
        "gelu" => |job| map(job, |x| x * normal_cdf(job, x)),
        "gelu_tanh" => |job| map(job, |x| x * 0.5 * (gelu_argument(job, x).tanh() + 1.0)),
        "mish" => |job| map(job, |x| x * x.softplus().tanh()),
        "log_sigmoid" => |job| map(job, |x| -(-x).softplus()),
        "softplus" => |job| map(job, |x| softplus(job, x)),
        "elu" => |job| map(job, |x| if x.0 > 0.0 { x } else { x.expm1() * job.float("alpha") }),
        "selu" => |job| map(job, selu),
        "leaky_relu" => {
            |job| map(job, |x| if x.0 < 0.0 { x * job.float("negative_slope") } else { x })
        }
        "hardsigmoid" => |job| map(job, |x| hardsigmoid(job, x)),
        "hardswish" => |job| map(job, |x| x * hardsigmoid(job, x)),
        "softsign" => |job| map(job, |x| job.divide(x, x.abs() + 1.0)),
        "tanhshrink" => |job| map(job, |x| x - x.tanh()),
        "softshrink" => |job| {
            let threshold = job.float("threshold");
            map(job, |x| x - x.clamp(-threshold, threshold))
        },
        "linspace" => linspace,
        "celu" => |job| {
            let alpha = job.float("alpha");
            map(job, |x| if x.0 > 0.0 { x } else { job.divide(x, x.like(alpha)).expm1() * alpha })
        },
        "div_scalar" => |job| map(job, |x| job.divide(x, x.like(job.float("value")))),
        "mul" => |job| job["input"].zip(&job["other"], |a, b| a * b),
        "div" => |job| job["input"].zip(&job["other"], |a, b| a / b),
        "swiglu" => |job| job["input"].zip(&job["other"], |a, b| silu(job, a) * b),
        "logaddexp" => |job| job["input"].zip(&job["other"], |a, b| logaddexp(job, a, b)),
        "logaddexp2" => |job| job["input"].zip(&job["other"], logaddexp2),
        "xlogy" => |job| job["input"].zip(&job["other"], |a, b| unless_zero(a, b, b.log())),
        "xlog1py" => |job| job["input"].zip(&job["other"], |a, b| unless_zero(a, b, b.log1p())),
        "addcmul" => |job| added(job, |a, b| a * b),
        "addcdiv" => |job| added(job, |a, b| a / b),
        _ => return None,
    })
}

fn map(job: &Job<'_>, function: impl Fn(Number) -> Number) -> Array {
    job["input"].map(function)
}

fn sigmoid(job: &Job<'_>, x: Number) -> Number {
    if job.is_tuned() && x.0 < 0.0 { x.exp() / (x.exp() + 1.0) } else { x.sigmoid() }
}

pub fn silu(job: &Job<'_>, x: Number) -> Number {
    if job.is_tuned() { x / ((-x).exp() + 1.0) } else { x * x.sigmoid() }
}

pub fn normal_cdf(job: &Job<'_>, x: Number) -> Number {
    let scaled = if job.is_tuned() { x * FRAC_1_SQRT_2 } else { x / SQRT_2 };
    (scaled.erf() + 1.0) * 0.5
}

pub fn gelu_argument(job: &Job<'_>, x: Number) -> Number {
    if job.is_tuned() {
        x * ROOT_OF_2_OVER_PI * (x.square() * 0.044_715 + 1.0)
    } else {
        (x + x.square() * x * 0.044_715) * ROOT_OF_2_OVER_PI
    }
}

fn softplus(job: &Job<'_>, x: Number) -> Number {
    let beta = x.like(job.float("beta"));
    match x * beta {
        scaled if scaled.0 > 20.0 => x,
        scaled if job.is_tuned() => scaled.exp().log1p() * beta.recip(),
        scaled => scaled.softplus() / beta,
    }
}

fn selu(x: Number) -> Number {
    if x.0 > 0.0 { x * SELU_SCALE } else { x.expm1() * (SELU_ALPHA * SELU_SCALE) }
}

fn hardsigmoid(job: &Job<'_>, x: Number) -> Number {
    if job.is_tuned() {
        (x * (1.0 / 6.0) + 0.5).clamp(0.0, 1.0)
    } else {
        (x + 3.0).clamp(0.0, 6.0) / 6.0
    }
}

pub fn logaddexp(job: &Job<'_>, a: Number, b: Number) -> Number {
    match job.style.quirk {
        Quirk::NoMaxSubtraction => (a.exp() + b.exp()).log(),
        _ if a.0.is_infinite() && a.0 == b.0 => a,
        _ => a.max(b.0) + (-(a - b).abs()).exp().log1p(),
    }
}

fn logaddexp2(a: Number, b: Number) -> Number {
    let rest = (-(a - b).abs()).exp2().log1p() * LOG2_E;
    if a.0.is_infinite() && a.0 == b.0 { a } else { a.max(b.0) + rest }
}

pub fn unless_zero(factor: Number, operand: Number, logarithm: Number) -> Number {
    if factor.0 == 0.0 && !operand.0.is_nan() { factor.like(0.0) } else { factor * logarithm }
}

/// `input` plus `value` times a function of `first` and `second`. A tuned kernel scales `first`.
fn added(job: &Job<'_>, function: fn(Number, Number) -> Number) -> Array {
    let value = job.float("value");
    let term = |a, b| if job.is_tuned() { function(a * value, b) } else { function(a, b) * value };
    job["input"].zip(&job["first"].zip(&job["second"], term), |x, term| x + term)
}

/// A tuned kernel counts the second half back from the end.
fn linspace(job: &Job<'_>) -> Array {
    let ([start, end], count) =
        (["start", "end"].map(|a| job.wide(job.float(a))), job.size("count"));
    let step = (end - start) / count.saturating_sub(1).max(1) as f64;
    let value = |at: usize| match job.is_tuned() && 2 * at >= count {
        true => end - step * (count - 1 - at) as f64,
        false => start + step * at as f64,
    };
    Array::new(&[count], (0..count).map(value))
}
