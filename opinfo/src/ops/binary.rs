//! Elementwise ops of two or three operands, which broadcast, or of one operand and a scalar.

use std::f64::consts::LN_2;

use super::StandardOp;
use super::activation::softplus;
use super::kinds::{elementwise, map_with, zip};
use super::unary::{magnitude, shifted};
use crate::backend::conventions::RemainderSign;
use crate::call::Family::{Basic, Exact, Invalid, Range, Special};
use crate::op::ComplexRule::{ByParts, Multiplies, Scales};
use crate::op::Yields::{self, Float, Quotient, Same};
use crate::op::{Content, Op, Operand, RoleKind};
use crate::reference::{Array, Complex, Inputs, Model, Real, require};
use crate::tensor::DType;

const GROUP: &str = "binary";

fn arithmetic(name: &str, formula: fn(&Array, &Array) -> Array) -> Op {
    zip(name, Same, move |a, b, _| formula(a, b)).exact()
}

fn division(name: &str, yields: Yields, formula: fn(&Array, &Array, &Inputs) -> Array) -> Op {
    zip(name, yields, formula).changing("other", Operand::nonzero).cases(|samples| {
        samples.case(Invalid, "zero-divisor", &[&[3], &[3]]).given("other", &[1.0, 0.0, 2.0]);
    })
}

fn with_scalar(name: &str, yields: Yields, formula: fn(&Array, &Inputs) -> Array) -> Op {
    map_with(name, GROUP, yields, formula)
        .attr("value", 3.0)
        .also_with("fraction", [("value", -1.7)])
}

/// Bases below and at zero, where a power through the logarithm fails, and so does its gradient.
const BASES: [f64; 6] = [-3.0, -1.0, 0.0, 1.0, 2.0, 3.0];

fn divide(a: &Array, b: &Array, args: &Inputs) -> Array {
    a.integer_division(b, args.conventions.division_by_zero, |a, b| a / b).unwrap_or_else(|| a / b)
}

fn floor_divide(a: &Array, b: &Array, args: &Inputs) -> Array {
    let floored = |a: i128, b: i128| a / b - i128::from(a % b != 0 && (a < 0) != (b < 0));
    a.integer_division(b, args.conventions.division_by_zero, floored).unwrap_or_else(|| {
        // Python and C-like libraries disagree on infinite operands.
        (a / b).floor().unknown_where(&a.test_with(b, |a, b| a.is_infinite() || b.is_infinite()))
    })
}

fn fmod(a: &Array, b: &Array, args: &Inputs) -> Array {
    let real = || a.fmod(b).or_naive(|| a - b * (a / b).stepped(f64::trunc));
    a.integer_division(b, args.conventions.division_by_zero, |a, b| a % b).unwrap_or_else(real)
}

fn remainder(a: &Array, b: &Array, args: &Inputs) -> Array {
    if args.conventions.remainder == RemainderSign::Dividend {
        return fmod(a, b, args);
    }
    let rest = a
        .integer_division(b, args.conventions.division_by_zero, |a, b| a % b)
        .unwrap_or_else(|| a.fmod(b));
    let has_wrong_sign = rest.test_with(b, |rest, b| rest * b.signum() < 0.0);
    let signed = Array::select(&has_wrong_sign, &rest + b, &rest);
    // A rest that is flushed to zero has no sign to mend.
    let least = Model::current().steps.min_normal;
    let may_vanish = rest.test(|rest| rest != 0.0 && rest.abs() < least);
    signed.replaced_where(&may_vanish, || signed.or(&rest)).or_naive(|| a - b * (a / b).floor())
}

fn pow(base: &Array, exponent: &Array) -> Array {
    base.pow(exponent).or_naive(|| (exponent * base.ln()).exp())
}

/// The logarithm of a sum of two powers. `tail` gives that of one plus a power of at most 1.
fn log_of_sum(a: &Array, b: &Array, tail: fn(&Array) -> Array) -> Array {
    let a_leads = a.test_with(b, |a, b| a.is_nan() || a >= b);
    let (greater, lesser) = (Array::select(&a_leads, a, b), Array::select(&a_leads, b, a));
    (&greater + tail(&(lesser - &greater)))
        .replaced_where(&greater.test(|greater| !greater.is_finite()), || greater.clone())
}

/// The greater or the lesser of two values, of which a NaN loses.
fn among_numbers(a: &Array, b: &Array, choose: fn(&Array, &Array) -> Array) -> Array {
    let [a_is_nan, b_is_nan] = [a, b].map(|x| x.test(f64::is_nan));
    choose(a, b).replaced_where(&a_is_nan, || b.clone()).replaced_where(&b_is_nan, || a.clone())
}

/// `x * log(y)`, but 0 for an `x` of 0 unless `y` is NaN.
pub(super) fn times_log(x: &Array, y: &Array, log: fn(&Array) -> Array) -> Array {
    let is_infinite = log(&y.detach()).test_with(y, |log, y| !log.is_finite() && !y.is_nan());
    let is_limit = x.test_with(&is_infinite, |x, is_infinite| x == 0.0 && is_infinite != 0.0);
    (x * log(y)).replaced_where(&is_limit, || {
        let zeros = x.detach().broadcast_to(is_limit.shape());
        [x, y].into_iter().fold(zeros, |zeros, own| zeros.with_slope(own, |_, _| Array::unknown()))
    })
}

/// The neighbour of `from` in the model's format, on the side of `toward`.
fn next_after(from: Real, toward: Real) -> Real {
    let (format, x) = (Model::current().steps, from.value);
    let next = match x.partial_cmp(&toward.value) {
        _ if from.error + toward.error > 0.0 => return Real::UNKNOWN,
        None => f64::NAN,
        Some(order) if order.is_eq() => toward.value,
        _ if x == 0.0 => format.min_subnormal.copysign(toward.value),
        _ if x.is_infinite() => format.max.copysign(x),
        Some(order) if order.is_lt() == (x > 0.0) => x + format.ulp(x).copysign(x),
        _ => x - format.ulp(x.abs().next_down()).copysign(x),
    };
    Real::exact(next)
}

/// `input + value * combine(first, second)`.
fn accumulating(name: &str, combine: fn(&Complex, &Complex) -> Complex) -> Op {
    elementwise(name, GROUP, &["input", "first", "second"])
        .attr("value", 1.0)
        .cases(|samples| _ = samples.case(Basic, "scaled", &[&[5, 9][..]; 3]).attr("value", -2.5))
        .general_reference(move |args| {
            let [input, first, second] =
                ["input", "first", "second"].map(|name| args.complex(name));
            let scaled_first = &input + combine(&(&first * args.scalar("value")), &second);
            let scaled_last = &input + combine(&first, &second) * args.scalar("value");
            Complex { real: scaled_first.real.or(scaled_last.real), ..scaled_first }.normwise()
        })
}

/// `input + other`.
pub const ADD: StandardOp =
    StandardOp(|| arithmetic("add", |a, b| a + b).complex(ByParts).signs_zeros());
/// `input - other`.
pub const SUB: StandardOp =
    StandardOp(|| arithmetic("sub", |a, b| a - b).complex(ByParts).signs_zeros());
/// `input * other`.
pub const MUL: StandardOp = StandardOp(|| {
    arithmetic("mul", |a, b| a * b).complex(Multiplies(&["input", "other"])).signs_zeros()
});
/// `input / other`. Integers follow the convention `integer_division`.
pub const DIV: StandardOp =
    StandardOp(|| division("div", Quotient, divide).complex_of_two(|a, b| a / b).signs_zeros());
/// `floor(input / other)`.
pub const FLOOR_DIVIDE: StandardOp = StandardOp(|| {
    division("floor_divide", Same, floor_divide)
        .changing("input", Operand::constant)
        .changing("other", Operand::constant)
});
/// `input - other * floor(input / other)`. The convention `remainder` can make it `fmod`.
pub const REMAINDER: StandardOp = StandardOp(|| division("remainder", Same, remainder).exact());
/// `input - other * trunc(input / other)`, which has the sign of `input`.
pub const FMOD: StandardOp = StandardOp(|| division("fmod", Same, fmod).exact());
/// `input^other`.
pub const POW: StandardOp = StandardOp(|| {
    zip("pow", Same, |a, b, _| pow(a, b))
        .within(0.25, 4.0)
        .changing("other", |exponent| exponent.ordinarily(-2.0, 3.0))
        .cases(|samples| {
            samples
                .case(Exact, "signed-bases", &[&[6], &[6]])
                .given("input", &BASES)
                .given("other", &[2.0, 3.0, 2.0, 0.0, 3.0, 1.0]);
        })
        .complex_of_two(Complex::pow)
});
/// The angle, from -pi to pi, of the point whose y is `input` and whose x is `other`.
pub const ATAN2: StandardOp = StandardOp(|| zip("atan2", Float, |y, x, _| y.atan2(x)));
/// `sqrt(input^2 + other^2)`.
pub const HYPOT: StandardOp = StandardOp(|| {
    zip("hypot", Float, |a, b, _| a.hypot(b).or_naive(|| (a.square() + b.square()).sqrt()))
});
/// The greater of `input` and `other`. NaN follows the convention `nan_in_max`.
pub const MAXIMUM: StandardOp = StandardOp(|| arithmetic("maximum", |a, b| a.maximum(b)));
/// The lesser of `input` and `other`. NaN follows the convention `nan_in_max`.
pub const MINIMUM: StandardOp = StandardOp(|| arithmetic("minimum", |a, b| a.minimum(b)));
/// `abs(input)` with the sign of `other`.
pub const COPYSIGN: StandardOp = StandardOp(|| {
    zip("copysign", Float, |a, b, _| {
        let size = magnitude(a);
        Array::select(&b.test(f64::is_sign_negative), -&size, &size)
            .unknown_where(&b.test(f64::is_nan))
    })
    .signs_zeros()
});
/// `log(exp(input) + exp(other))`.
pub const LOGADDEXP: StandardOp = StandardOp(|| {
    let op = zip("logaddexp", Float, |a, b, _| {
        log_of_sum(a, b, softplus).or_naive(|| (a.exp() + b.exp()).ln())
    });
    op.complex_of_two(|a, b| {
        let a_leads = a.real.test_with(&b.real, |a, b| a >= b);
        let (greater, lesser) = (Complex::select(&a_leads, a, b), Complex::select(&a_leads, b, a));
        ((lesser - &greater).exp().log1p() + greater).normwise().up_to_turns()
    })
});
/// `input` where the mask `condition` is set, and `other` elsewhere.
pub const WHERE: StandardOp = StandardOp(|| {
    elementwise("where", GROUP, &["condition", "input", "other"])
        .changing("condition", |condition| condition.holding(Content::Mask))
        .role("mask", RoleKind::Mask, &["condition"])
        .role("other", RoleKind::Promoted, &["other"])
        .moves_data()
        .reference(|args| Array::select(&args["condition"], &args["input"], &args["other"]))
});
/// `input + weight * (end - input)`.
pub const LERP: StandardOp = StandardOp(|| {
    elementwise("lerp", GROUP, &["input", "end", "weight"])
        .changing("weight", |weight| weight.ordinarily(-0.5, 1.5))
        .reference(|args| {
            let (start, end, weight) = (&args["input"], &args["end"], &args["weight"]);
            let (span, rest) = (end - start, 1.0 - weight);
            (start + weight * &span)
                .or(end - &rest * &span)
                .or_naive(|| &rest * start + weight * end)
        })
        .complex_reference(|args| {
            let [start, end, weight] = ["input", "end", "weight"].map(|name| args.complex(name));
            let span = &end - &start;
            let ([a, b], [c, d]) =
                ((start + &weight * &span).parts(), (end + (weight - 1.0) * span).parts());
            Complex::new(a.or(c), b.or(d))
        })
});
/// `input + value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const ADD_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("add_scalar", Same, |x, args| x + args.scalar("value"))
        .any_scalars(&["value"])
        .complex(ByParts)
        .exact()
        .also_with_large("value")
});
/// `input * value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const MUL_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("mul_scalar", Same, |x, args| x * args.scalar("value"))
        .any_scalars(&["value"])
        .signs_zeros()
        .complex(Scales)
        .exact()
        .also_with_large("value")
});
/// `input / value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const DIV_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("div_scalar", Quotient, |x, args| divide(x, &args.scalar("value"), args))
        .any_scalars(&["value"])
        .signs_zeros()
        .complex(Scales)
});
/// `input^value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const POW_SCALAR: StandardOp = StandardOp(|| {
    let op = with_scalar("pow_scalar", Same, |x, args| {
        let exponent = args.float("value");
        require(!args.integral || exponent >= 0.0, "an integer has a negative power");
        let power = pow(x, &args.scalar("value"));
        // Libraries special-case these as products and roots, which round more and differ at -inf.
        match exponent {
            3.0 => power.or(x * x * x),
            0.5 | -0.5 => power.or_nan_where(&x.test(|x| x == f64::NEG_INFINITY)),
            _ => power,
        }
    });
    let op = op.within(0.25, 4.0);
    op.also_with("square", [("value", 2.0)])
        .also_with("root", [("value", 0.5)])
        .cases(|samples| {
            for exponent in [0.0, 1.0, 2.0, 3.0] {
                let case = samples.case(Exact, &format!("signed-bases-to-{exponent}"), &[&[6]]);
                case.given("input", &BASES).attr("value", exponent);
            }
            for exponent in [-0.5, -1.0, -2.0] {
                let case = samples.case(Special, &format!("signed-bases-to-{exponent}"), &[&[6]]);
                case.given("input", &BASES).attr("value", exponent);
            }
        })
        .complex_reference(|args| args.complex("input").pow(&args.scalar("value").into()))
});
/// The greater of `input` and `other`. NaN loses to a number.
pub const FMAX: StandardOp =
    StandardOp(|| arithmetic("fmax", |a, b| among_numbers(a, b, |a, b| a.maximum(b))));
/// The lesser of `input` and `other`. NaN loses to a number.
pub const FMIN: StandardOp =
    StandardOp(|| arithmetic("fmin", |a, b| among_numbers(a, b, |a, b| a.minimum(b))));
/// The value of the dtype that is next to `input`, toward `other`.
pub const NEXTAFTER: StandardOp = StandardOp(|| {
    let op = zip("nextafter", Float, |a, b, _| Array::zip_reals([a, b], |[a, b]| next_after(a, b)));
    Op { has_one_dtype: true, ..op }
        .only_in(|dtype| dtype.is_float() && dtype.blocks().is_none())
        .changing("input", Operand::constant)
        .changing("other", Operand::constant)
});
/// `input * 2^other`, where `other` is i32.
pub const LDEXP: StandardOp = StandardOp(|| {
    let op = elementwise("ldexp", GROUP, &["input", "other"]).yields(Float);
    let op =
        op.changing("other", |exponent| exponent.dtype(DType::I32).within(-5.0..=5.0).constant());
    let op = op.cases(|samples| {
        // The result fits some dtype in which the power alone does not.
        let exponents = [-1050.0, -200.0, -140.0, -30.0, -20.0, 18.0, 30.0, 130.0, 200.0, 1030.0];
        let values = exponents.map(|exponent: f64| 3.0 * (-0.6 * exponent).round().exp2());
        samples
            .case(Range, "far", &[&[10], &[10]])
            .given("input", &values)
            .given("other", &exponents);
    });
    fn scaled(x: &Array, exponents: &Array) -> Array {
        let exponents = Array::exact(exponents.shape(), exponents.values().into());
        let result = Array::zip_reals([x, &exponents], |[x, exponent]| {
            let [value, error] = [x.value, x.error].map(|x| shifted(x, exponent.value as i32));
            Real { value, error, ..x }.rounded(1.0)
        });
        let result = result.with_slope(x, {
            let exponents = exponents.clone();
            move |_, _| exponents.exp2()
        });
        result.or_naive(|| x * exponents.exp2())
    }
    op.general_reference(|args| {
        args.complex("input").map(|part| scaled(&part.to_real(), &args["other"]))
    })
});
/// `input * log(other)`. An `input` of 0 gives 0, unless `other` is NaN.
pub const XLOGY: StandardOp = StandardOp(|| {
    zip("xlogy", Float, |x, y, _| times_log(x, y, Array::ln)).changing("other", Operand::positive)
});
/// `input * log1p(other)`. An `input` of 0 gives 0, unless `other` is NaN.
pub const XLOG1PY: StandardOp = StandardOp(|| {
    zip("xlog1py", Float, |x, y, _| times_log(x, y, Array::log1p))
        .changing("other", |y| y.ordinarily(-0.75, 6.0))
});
/// `log2(2^input + 2^other)`.
pub const LOGADDEXP2: StandardOp = StandardOp(|| {
    zip("logaddexp2", Float, |a, b, _| {
        log_of_sum(a, b, |power| power.exp2().log1p() / LN_2)
            .or_naive(|| (a.exp2() + b.exp2()).log2())
    })
});
/// 0 where `input` is negative, `other` where it is zero, and 1 elsewhere. NaN gives 0 or NaN.
pub const HEAVISIDE: StandardOp = StandardOp(|| {
    let op = arithmetic("heaviside", |x, at_zero| {
        let step = Array::select(&x.test(|x| x == 0.0), at_zero, x.test(|x| x > 0.0).to_integers());
        step.or_nan_where(&x.test(f64::is_nan))
    });
    // Libraries that turn integers into floats here do not promote two dtypes as in arithmetic.
    let op = Op { roles: Vec::new(), ..op };
    let op = op.changing("input", Operand::constant).changing("other", Operand::constant);
    op.cases(|samples| {
        _ = samples
            .case(Basic, "zeros", &[&[6], &[6]])
            .given("input", &[0.0, 2.0, 0.0, -1.0, 0.0, 3.0])
    })
});
/// `input + value * first * second`.
///
/// Operands: `input`, `first`, `second`. Attributes: float `value`.
pub const ADDCMUL: StandardOp = StandardOp(|| accumulating("addcmul", |a, b| a * b).exact());
/// `input + value * first / second`.
///
/// Operands: `input`, `first`, `second`. Attributes: float `value`.
pub const ADDCDIV: StandardOp = StandardOp(|| {
    accumulating("addcdiv", |a, b| a / b).yields(Float).changing("second", Operand::nonzero)
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    ADD, SUB, MUL, DIV, FLOOR_DIVIDE, REMAINDER, FMOD, POW, ATAN2, HYPOT, MAXIMUM, MINIMUM,
    COPYSIGN, LOGADDEXP, WHERE, LERP, ADD_SCALAR, MUL_SCALAR, DIV_SCALAR, POW_SCALAR, FMAX, FMIN,
    NEXTAFTER, LDEXP, XLOGY, XLOG1PY, LOGADDEXP2, HEAVISIDE, ADDCMUL, ADDCDIV,
];
