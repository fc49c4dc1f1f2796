//! Elementwise functions of one operand.

use std::f64::consts::{LN_2, LN_10};

use super::StandardOp;
use super::kinds::{map, map_with};
use crate::backend::conventions::Halves;
use crate::op::Yields::{Bool, Float, Same};
use crate::op::{ComplexRule, Op, Operand, Output};
use crate::reference::{Array, Complex, Inputs, Real};
use crate::tensor::{DType, power_of_two};

const GROUP: &str = "unary";

/// A function that takes integers to integers.
fn exact(name: &str, formula: fn(&Array) -> Array) -> Op {
    map(name, GROUP, Same, formula).exact()
}

fn float(name: &str, formula: fn(&Array) -> Array) -> Op {
    map(name, GROUP, Float, formula)
}

fn positive(name: &str, formula: fn(&Array) -> Array) -> Op {
    float(name, formula).changing("input", Operand::positive)
}

fn predicate(name: &str, formula: fn(&Array) -> Array) -> Op {
    map(name, GROUP, Bool, formula).exact()
}

/// The absolute value, which for a zero of either sign is the positive one.
pub(super) fn magnitude(x: &Array) -> Array {
    let size = x.abs();
    size.replaced_where(&size.test(|x| x == 0.0 && x.is_sign_negative()), || -&size)
        .with_gradient_of(&size)
}

fn with_numbers_only(x: &Array, args: &Inputs) -> Array {
    x.replaced_where(&x.test(f64::is_nan), || args.scalar("nan"))
        .replaced_where(&x.test(|x| x == f64::INFINITY), || args.scalar("posinf"))
        .replaced_where(&x.test(|x| x == f64::NEG_INFINITY), || args.scalar("neginf"))
}

/// The least `e` for which `abs(x) < 2^e`. It is 0 for zero, and for what is not finite.
fn binary_exponent(x: f64) -> i32 {
    match x.classify() {
        std::num::FpCategory::Normal => (x.abs().to_bits() >> 52) as i32 - 1022,
        std::num::FpCategory::Subnormal => binary_exponent(x * power_of_two(64)) - 64,
        _ => 0,
    }
}

/// `x * 2^exponent`, in two steps, since `f64` may not hold that power.
pub(super) fn shifted(x: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2044, 2044);
    x * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

/// The absolute value of `input`.
pub const ABS: StandardOp = StandardOp(|| {
    exact("abs", magnitude)
        .works_on_signs()
        .signs_zeros()
        .changing_output(Output::real)
        .complex_function(|z| z.abs().into())
});
/// `-input`. A bool has no negative, so its result is not judged.
pub const NEG: StandardOp = StandardOp(|| {
    let op = map_with("neg", GROUP, Same, |x, args| match args.dtype() {
        DType::Bool => x.unknown_where(&Array::from(1.0)),
        _ => -x,
    });
    op.exact().works_on_signs().complex(ComplexRule::ByParts).signs_zeros()
});
/// -1, 0 or 1 by the sign of `input`. NaN gives 0 or NaN.
pub const SIGN: StandardOp = StandardOp(|| {
    exact("sign", |x| {
        let sign = x.test(|x| x > 0.0) - x.test(|x| x < 0.0);
        if x.is_integer() { sign.to_integers() } else { sign.or_nan_where(&x.test(f64::is_nan)) }
    })
    .works_on_signs()
});
/// `1 / input`.
pub const RECIPROCAL: StandardOp = StandardOp(|| {
    float("reciprocal", Array::recip)
        .changing("input", Operand::nonzero)
        .complex_function(Complex::recip)
        .signs_zeros()
});
/// `input * input`.
pub const SQUARE: StandardOp =
    StandardOp(|| exact("square", Array::square).complex_function(Complex::square));
/// The square root of `input`.
pub const SQRT: StandardOp =
    StandardOp(|| positive("sqrt", Array::sqrt).signs_zeros().complex_function(Complex::sqrt));
/// `1 / sqrt(input)`.
pub const RSQRT: StandardOp =
    StandardOp(|| positive("rsqrt", Array::rsqrt).complex_function(Complex::rsqrt));
/// `e^input`.
pub const EXP: StandardOp = StandardOp(|| float("exp", Array::exp).complex_function(Complex::exp));
/// `2^input`.
pub const EXP2: StandardOp = StandardOp(|| {
    float("exp2", |x| x.exp2().or_naive(|| (x * LN_2).exp())).complex_function(|z| (z * LN_2).exp())
});
/// `exp(input) - 1`, accurate near zero.
pub const EXPM1: StandardOp =
    StandardOp(|| float("expm1", Array::expm1).signs_zeros().complex_function(Complex::expm1));
/// The natural logarithm of `input`.
pub const LOG: StandardOp = StandardOp(|| positive("log", Array::ln).complex_function(Complex::ln));
/// The logarithm of `input` to base 2.
pub const LOG2: StandardOp = StandardOp(|| {
    positive("log2", |x| x.log2().or(x.ln() / LN_2)).complex_function(|z| z.ln() / LN_2)
});
/// The logarithm of `input` to base 10.
pub const LOG10: StandardOp = StandardOp(|| {
    positive("log10", |x| x.log10().or(x.ln() / LN_10)).complex_function(|z| z.ln() / LN_10)
});
/// `log(1 + input)`, accurate near zero.
pub const LOG1P: StandardOp = StandardOp(|| {
    float("log1p", Array::log1p).within(-0.75, 6.0).signs_zeros().complex_function(Complex::log1p)
});
/// `sin(input)`, with the angle in radians.
pub const SIN: StandardOp =
    StandardOp(|| float("sin", Array::sin).signs_zeros().complex_function(Complex::sin));
/// `cos(input)`, with the angle in radians.
pub const COS: StandardOp = StandardOp(|| float("cos", Array::cos).complex_function(Complex::cos));
/// `tan(input)`, with the angle in radians.
pub const TAN: StandardOp = StandardOp(|| {
    float("tan", |x| x.tan().or_naive(|| x.sin() / x.cos()))
        .signs_zeros()
        .complex_function(Complex::tan)
});
/// The inverse sine of `input`.
pub const ASIN: StandardOp = StandardOp(|| {
    float("asin", Array::asin).within(-1.0, 1.0).signs_zeros().complex_function(Complex::asin)
});
/// The inverse cosine of `input`.
pub const ACOS: StandardOp =
    StandardOp(|| float("acos", Array::acos).within(-1.0, 1.0).complex_function(Complex::acos));
/// The inverse tangent of `input`.
pub const ATAN: StandardOp =
    StandardOp(|| float("atan", Array::atan).signs_zeros().complex_function(Complex::atan));
/// `(exp(input) - exp(-input)) / 2`.
pub const SINH: StandardOp = StandardOp(|| {
    float("sinh", |x| x.sinh().or_naive(|| (x.exp() - (-x).exp()) * 0.5))
        .signs_zeros()
        .complex_function(Complex::sinh)
});
/// `(exp(input) + exp(-input)) / 2`.
pub const COSH: StandardOp = StandardOp(|| {
    float("cosh", |x| x.cosh().or_naive(|| (x.exp() + (-x).exp()) * 0.5))
        .complex_function(Complex::cosh)
});
/// `sinh(input) / cosh(input)`.
pub const TANH: StandardOp =
    StandardOp(|| float("tanh", Array::tanh).signs_zeros().complex_function(Complex::tanh));
/// `log(input + sqrt(input^2 + 1))`.
pub const ASINH: StandardOp = StandardOp(|| {
    float("asinh", |x| {
        let sign = || Array::select(&x.test(f64::is_sign_negative), -1.0, 1.0);
        x.asinh().or_naive(|| (x.abs() + (x.square() + 1.0).sqrt()).ln() * sign())
    })
    .signs_zeros()
    .complex_function(Complex::asinh)
});
/// `log(input + sqrt(input^2 - 1))`.
pub const ACOSH: StandardOp = StandardOp(|| {
    float("acosh", |x| x.acosh().or_naive(|| (x + (x.square() - 1.0).sqrt()).ln()))
        .within(1.0, 8.0)
        .complex_function(Complex::acosh)
});
/// `log((1 + input) / (1 - input)) / 2`.
pub const ATANH: StandardOp = StandardOp(|| {
    float("atanh", |x| x.atanh().or_naive(|| ((x + 1.0) / (1.0 - x)).ln() * 0.5))
        .within(-0.9, 0.9)
        .signs_zeros()
        .complex_function(Complex::atanh)
});
/// `2 / sqrt(pi)` times the integral of `exp(-t^2)` from 0 to `input`.
pub const ERF: StandardOp = StandardOp(|| float("erf", Array::erf_with_digits));
/// `1 - erf(input)`.
pub const ERFC: StandardOp = StandardOp(|| float("erfc", |x| x.erfc().or_naive(|| 1.0 - x.erf())));
/// The `y` for which `erf(y) = input`.
pub const ERFINV: StandardOp = StandardOp(|| float("erfinv", Array::erfinv).within(-0.9, 0.9));
/// `log(abs(gamma(input)))`.
pub const LGAMMA: StandardOp = StandardOp(|| {
    // For large arguments kernels use Stirling's series, whose term x * ln(x) overflows a little
    // before the result does.
    positive("lgamma", |x| {
        let result = x.lgamma();
        result.replaced_where(&x.test(|x| x > 1e30), || result.or_naive(|| x * x.ln() - x))
    })
});
/// `input` rounded down to an integer.
pub const FLOOR: StandardOp = StandardOp(|| exact("floor", Array::floor).signs_zeros());
/// `input` rounded up to an integer.
pub const CEIL: StandardOp = StandardOp(|| exact("ceil", |x| x.stepped(f64::ceil)).signs_zeros());
/// `input` rounded to the nearest integer. Ties follow the convention `halves`.
pub const ROUND: StandardOp = StandardOp(|| {
    let round = map_with("round", GROUP, Same, |x, args| match args.conventions.halves {
        Halves::ToEven => x.round(),
        Halves::AwayFromZero => x.stepped(f64::round),
    });
    round.exact().signs_zeros()
});
/// `input` rounded toward zero.
pub const TRUNC: StandardOp =
    StandardOp(|| exact("trunc", |x| x.stepped(f64::trunc)).signs_zeros());
/// Whether `input` is NaN.
pub const ISNAN: StandardOp = StandardOp(|| {
    predicate("isnan", |x| x.test(f64::is_nan))
        .complex_function(|z| z.test(|a, b| a.is_nan() || b.is_nan()).into())
});
/// Whether `input` is infinite.
pub const ISINF: StandardOp = StandardOp(|| {
    predicate("isinf", |x| x.test(f64::is_infinite))
        .complex_function(|z| z.test(|a, b| a.is_infinite() || b.is_infinite()).into())
});
/// Whether `input` is neither NaN nor infinite.
pub const ISFINITE: StandardOp = StandardOp(|| {
    predicate("isfinite", |x| x.test(f64::is_finite))
        .complex_function(|z| z.test(|a, b| a.is_finite() && b.is_finite()).into())
});
/// `input == 0`.
pub const LOGICAL_NOT: StandardOp = StandardOp(|| {
    predicate("logical_not", |x| x.test(|x| x == 0.0))
        .complex_function(|z| z.test(|a, b| a == 0.0 && b == 0.0).into())
});
/// `input` with every bit flipped. A bool is negated.
pub const BITWISE_NOT: StandardOp = StandardOp(|| {
    let not = map_with("bitwise_not", GROUP, Same, |x, args| match args.dtype() {
        DType::Bool => x.test(|x| x == 0.0).to_integers(),
        _ => x.on_bits(x, &|bits, _| (!bits).into()),
    });
    not.exact().changing("input", Operand::constant)
});
/// `input`, with `nan` for NaN, `posinf` for infinity and `neginf` for negative infinity.
///
/// Operands: `input`. Attributes: float `nan`, float `posinf`, float `neginf`.
pub const NAN_TO_NUM: StandardOp = StandardOp(|| {
    let op = map_with("nan_to_num", GROUP, Same, with_numbers_only)
        .complex_reference(|args| args.complex("input").map(|part| with_numbers_only(part, args)))
        .exact()
        .any_scalars(&["nan", "posinf", "neginf"])
        .attr("nan", 0.5)
        .attr("posinf", 96.0)
        .attr("neginf", -48.0);
    op.also_with("swapped-signs", [("nan", -2.0), ("posinf", -3.0), ("neginf", 5.0)])
});
/// `minimum(maximum(input, min), max)`.
///
/// Operands: `input`. Attributes: float `min`, float `max`.
pub const CLAMP: StandardOp = StandardOp(|| {
    let clamp =
        map_with("clamp", GROUP, Same, |x, args| x.clamp(args.scalar("min"), args.scalar("max")));
    clamp
        .exact()
        .any_scalars(&["min", "max"])
        .attr("min", -1.5)
        .attr("max", 2.25)
        .also_with("positive", [("min", 1.0), ("max", 3.0)])
});
/// `input - trunc(input)`.
pub const FRAC: StandardOp = StandardOp(|| {
    exact("frac", |x| (x - x.stepped(f64::trunc)).unknown_where(&x.test(f64::is_infinite)))
});
/// Whether the sign bit of `input` is set, as it is in -0. That of NaN is not judged.
pub const SIGNBIT: StandardOp = StandardOp(|| {
    predicate("signbit", |x| x.test(f64::is_sign_negative).unknown_where(&x.test(f64::is_nan)))
        .works_on_signs()
});
/// Two outputs: a fraction whose size is from 0.5 to below 1, and the i32 `e` for which `input` is
/// that fraction times `2^e`. Zero gives two zeros.
pub const FREXP: StandardOp = StandardOp(|| {
    let op = float("frexp", Array::clone).output(Output::new("shape..").dtype(DType::I32));
    // A narrower float cannot hold every fraction.
    op.only_in(|dtype| DType::ALL.contains(&dtype)).reference(|args| {
        let x = args["input"].to_real();
        let scaled = |value: f64, by: Real| Real::exact(shifted(value, -binary_exponent(by.value)));
        let fraction = x.map_to_reals(|x| scaled(x.value, x));
        let fraction = fraction.with_slope(&x, move |x, _| x.map_to_reals(|x| scaled(1.0, x)));
        let exponent = x.map_to_integers(|x| i128::from(binary_exponent(x.value())).into());
        let is_rounded = x.map_to_reals(|x| Real::exact((x.error > 0.0).into()));
        let is_open = is_rounded.test_with(&x, |is_rounded, x| is_rounded != 0.0 || !x.is_finite());
        (fraction.unknown_where(&is_rounded), exponent.unknown_where(&is_open))
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    ABS, NEG, SIGN, RECIPROCAL, SQUARE, SQRT, RSQRT, EXP, EXP2, EXPM1, LOG, LOG2, LOG10, LOG1P,
    SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH, ASINH, ACOSH, ATANH, ERF, ERFC, ERFINV,
    LGAMMA, FLOOR, CEIL, ROUND, TRUNC, ISNAN, ISINF, ISFINITE, LOGICAL_NOT, BITWISE_NOT,
    NAN_TO_NUM, CLAMP, FRAC, SIGNBIT, FREXP,
];
