//! Elementwise ops of two or three operands, which broadcast, or of one operand and a scalar.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::StandardOp;
use super::activation::softplus;
use super::kinds::{elementwise, map_with, zip};
use super::unary::magnitude;
use crate::backend::conventions::RemainderSign;
use crate::call::Family::{Exact, Invalid, Range, Special};
use crate::op::ComplexRule::{ByParts, Formula, Multiplies, Scales};
use crate::op::Yields::{self, Bool, Float, Quotient, Same};
use crate::op::{Complex, Content, Op, Operand, RoleKind};
use crate::reference::{Array, Inputs, Integer, Model, require};

const GROUP: &str = "binary";

fn arithmetic(name: &str, formula: fn(&Array, &Array) -> Array) -> Op {
    zip(name, Same, move |a, b, _| formula(a, b)).exact()
}

fn division(name: &str, yields: Yields, formula: fn(&Array, &Array, &Inputs) -> Array) -> Op {
    zip(name, yields, formula).changing("other", Operand::nonzero).cases(|samples| {
        samples.case(Invalid, "zero-divisor", &[&[3], &[3]]).given("other", &[1.0, 0.0, 2.0]);
    })
}

fn comparison(name: &str, test: fn(Option<Ordering>) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| a.compare(b, test)).exact()
}

fn logical(name: &str, formula: fn(f64, f64) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| a.test_with(b, formula)).exact()
}

fn bitwise(name: &str, formula: fn(i128, i128) -> i128) -> Op {
    let op = zip(name, Same, move |a, b, _| a.on_bits(b, &|a, b| formula(a, b).into())).exact();
    op.changing("input", Operand::constant).changing("other", Operand::constant)
}

fn shift(name: &str, formula: fn(i128, i128) -> i128) -> Op {
    let shifted = move |bits: &Array, count: &Array, args: &Inputs| {
        let counts = 0..args.dtype().bits().into();
        bits.on_bits(count, &|bits, count| match counts.contains(&count) {
            true => formula(bits, count).into(),
            false => Integer::UNDEFINED,
        })
    };
    zip(name, Same, shifted)
        .exact()
        .changing("input", Operand::constant)
        .changing("other", |count| count.within(0.0..=7.0).constant())
        .cases(|samples| {
            samples
                .case(Range, "far", &[&[8], &[8]])
                .given("input", &[3.0, -5.0, 7.0, -1.0, 1.0, -3.0, 5.0, -7.0])
                .given("other", &[8.0, 15.0, 16.0, 24.0, 31.0, 32.0, 47.0, 63.0]);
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

/// Smith's method, which does not square the divisor as the textbook's formula does.
pub(super) fn complex_quotient([a, b]: Complex<'_>, [c, d]: Complex<'_>) -> [Array; 2] {
    // Both numbers are turned by a quarter where that makes the divisor's real part the larger.
    let turns = c.test_with(d, |c, d| c.abs() < d.abs());
    let turned = |x: &Array, y: &Array| {
        [Array::select(&turns, y, x), Array::select(&turns, -x.to_real(), y)]
    };
    let ([a, b], [c, d]) = (&turned(a, b), &turned(c, d));
    let ratio = d / c;
    let (divisor, squared) = (c + d * &ratio, || c * c + d * d);
    [
        ((a + b * &ratio) / &divisor).or_naive(|| (a * c + b * d) / squared()),
        ((b - a * &ratio) / &divisor).or_naive(|| (b * c - a * d) / squared()),
    ]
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

/// `input + other`.
pub const ADD: StandardOp =
    StandardOp(|| arithmetic("add", |a, b| a + b).complex(ByParts).signs_zeros());
/// `input - other`.
pub const SUB: StandardOp =
    StandardOp(|| arithmetic("sub", |a, b| a - b).complex(ByParts).signs_zeros());
/// `input * other`.
pub const MUL: StandardOp = StandardOp(|| {
    arithmetic("mul", |a, b| a * b).complex(Multiplies(["input", "other"])).signs_zeros()
});
/// `input / other`. Integers follow the convention `integer_division`.
pub const DIV: StandardOp = StandardOp(|| {
    division("div", Quotient, divide).complex(Formula(complex_quotient)).signs_zeros()
});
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
    zip("logaddexp", Float, |a, b, _| {
        let a_leads = a.test_with(b, |a, b| a.is_nan() || a >= b);
        let (greater, lesser) = (Array::select(&a_leads, a, b), Array::select(&a_leads, b, a));
        let careful = (&greater + softplus(&(lesser - &greater)))
            .replaced_where(&greater.test(|greater| !greater.is_finite()), || greater.clone());
        careful.or_naive(|| (a.exp() + b.exp()).ln())
    })
});
/// `input == other`.
pub const EQ: StandardOp = StandardOp(|| comparison("eq", |order| order == Some(Equal)));
/// `input != other`.
pub const NE: StandardOp = StandardOp(|| comparison("ne", |order| order != Some(Equal)));
/// `input < other`.
pub const LT: StandardOp = StandardOp(|| comparison("lt", |order| order == Some(Less)));
/// `input <= other`.
pub const LE: StandardOp =
    StandardOp(|| comparison("le", |order| order.is_some_and(Ordering::is_le)));
/// `input > other`.
pub const GT: StandardOp = StandardOp(|| comparison("gt", |order| order == Some(Greater)));
/// `input >= other`.
pub const GE: StandardOp =
    StandardOp(|| comparison("ge", |order| order.is_some_and(Ordering::is_ge)));
/// Whether both `input` and `other` are nonzero.
pub const LOGICAL_AND: StandardOp =
    StandardOp(|| logical("logical_and", |a, b| a != 0.0 && b != 0.0));
/// Whether at least one of `input` and `other` is nonzero.
pub const LOGICAL_OR: StandardOp =
    StandardOp(|| logical("logical_or", |a, b| a != 0.0 || b != 0.0));
/// Whether exactly one of `input` and `other` is nonzero.
pub const LOGICAL_XOR: StandardOp =
    StandardOp(|| logical("logical_xor", |a, b| (a != 0.0) != (b != 0.0)));
/// The bitwise AND of `input` and `other`.
pub const BITWISE_AND: StandardOp = StandardOp(|| bitwise("bitwise_and", |a, b| a & b));
/// The bitwise OR of `input` and `other`.
pub const BITWISE_OR: StandardOp = StandardOp(|| bitwise("bitwise_or", |a, b| a | b));
/// The bitwise XOR of `input` and `other`.
pub const BITWISE_XOR: StandardOp = StandardOp(|| bitwise("bitwise_xor", |a, b| a ^ b));
/// `input << other`, where `other` is less than the dtype's width.
pub const SHIFT_LEFT: StandardOp = StandardOp(|| shift("shift_left", |bits, count| bits << count));
/// `input >> other`, where `other` is less than the dtype's width. Signed integers keep their sign.
pub const SHIFT_RIGHT: StandardOp =
    StandardOp(|| shift("shift_right", |bits, count| bits >> count));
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
    op.also_with("square", [("value", 2.0)]).also_with("root", [("value", 0.5)]).cases(|samples| {
        for exponent in [0.0, 1.0, 2.0, 3.0] {
            let case = samples.case(Exact, &format!("signed-bases-to-{exponent}"), &[&[6]]);
            case.given("input", &BASES).attr("value", exponent);
        }
        for exponent in [-0.5, -1.0, -2.0] {
            let case = samples.case(Special, &format!("signed-bases-to-{exponent}"), &[&[6]]);
            case.given("input", &BASES).attr("value", exponent);
        }
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    ADD, SUB, MUL, DIV, FLOOR_DIVIDE, REMAINDER, FMOD, POW, ATAN2, HYPOT, MAXIMUM, MINIMUM,
    COPYSIGN, LOGADDEXP, EQ, NE, LT, LE, GT, GE, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR,
    BITWISE_AND, BITWISE_OR, BITWISE_XOR, SHIFT_LEFT, SHIFT_RIGHT, WHERE, LERP, ADD_SCALAR,
    MUL_SCALAR, DIV_SCALAR, POW_SCALAR,
];
