//! Elementwise ops of two or three operands, which broadcast, or of one operand and a scalar.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::StandardOp;
use super::activation::softplus;
use super::kinds::{data, elementwise, map_with, zip};
use crate::backend::conventions::RemainderSign;
use crate::call::Family::{Exact, Invalid, Range, Special};
use crate::op::Yields::{self, Bool, Float, Quotient, Same};
use crate::op::{Op, Operand, RoleKind};
use crate::reference::{Array, Inputs, Marks, Num, require};

const GROUP: &str = "binary";

fn arithmetic(name: &str, formula: fn(Num, Num) -> Num) -> Op {
    zip(name, Same, move |a, b, _| formula(a, b)).exact()
}

fn division(name: &str, yields: Yields, formula: fn(Num, Num, &Inputs) -> Num) -> Op {
    zip(name, yields, formula).operand("other", Operand::nonzero).cases(|samples| {
        samples.case(Invalid, "zero-divisor", &[&[3], &[3]]).given("other", &[1.0, 0.0, 2.0]);
    })
}

fn comparison(name: &str, test: fn(Option<Ordering>) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| a.compare(b, test)).exact()
}

fn logical(name: &str, formula: fn(bool, bool) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| formula(a.is_true(), b.is_true()).into()).exact()
}

fn bitwise(name: &str, formula: fn(i128, i128) -> i128) -> Op {
    let op = zip(name, Same, move |a, b, _| a.on_bits(b, formula).wrapped()).exact();
    op.operand("input", Operand::constant).operand("other", Operand::constant)
}

fn shift(name: &str, formula: fn(i128, i128) -> i128) -> Op {
    let shifted = move |bits: Num, count: Num, args: &Inputs| match count.as_int() {
        Some(count) if !(0..args.dtype().bits().into()).contains(&count) => {
            Num::marked_int(0, Marks::UNDEFINED)
        }
        _ => bits.on_bits(count, formula).wrapped(),
    };
    zip(name, Same, shifted)
        .exact()
        .operand("input", Operand::constant)
        .operand("other", |count| count.within(0.0, 7.0).in_domain().constant())
        .cases(|samples| {
            samples
                .case(Range, "far", &[&[8], &[8]])
                .given("input", &[3.0, -5.0, 7.0, -1.0, 1.0, -3.0, 5.0, -7.0])
                .given("other", &[8.0, 15.0, 16.0, 24.0, 31.0, 32.0, 47.0, 63.0]);
        })
}

fn with_scalar(name: &str, yields: Yields, formula: fn(Num, &Inputs) -> Num) -> Op {
    map_with(name, GROUP, yields, formula)
        .attr("value", 3.0)
        .also_with("fraction", [("value", -1.7)])
}

/// Bases below and at zero, where a power through the logarithm fails, and so does its gradient.
const BASES: [f64; 6] = [-3.0, -1.0, 0.0, 1.0, 2.0, 3.0];

fn divide(a: Num, b: Num, args: &Inputs) -> Num {
    a.integer_division(b, args.conventions.division_by_zero, |a, b| a / b).unwrap_or_else(|| a / b)
}

fn floor_divide(a: Num, b: Num, args: &Inputs) -> Num {
    let floored = |a: i128, b: i128| a / b - i128::from(a % b != 0 && (a < 0) != (b < 0));
    a.integer_division(b, args.conventions.division_by_zero, floored).unwrap_or_else(|| {
        // Python and C-like libraries disagree on infinite operands.
        if a.value().is_infinite() || b.value().is_infinite() {
            Num::UNKNOWN
        } else {
            (a / b).stepped(f64::floor)
        }
    })
}

fn fmod(a: Num, b: Num, args: &Inputs) -> Num {
    let real = || a.fmod(b).or_naive(|| a - b * (a / b).stepped(f64::trunc));
    a.integer_division(b, args.conventions.division_by_zero, |a, b| a % b).unwrap_or_else(real)
}

fn remainder(a: Num, b: Num, args: &Inputs) -> Num {
    if args.conventions.remainder == RemainderSign::Dividend {
        return fmod(a, b, args);
    }
    let rest = a
        .integer_division(b, args.conventions.division_by_zero, |a, b| a % b)
        .unwrap_or_else(|| a.fmod(b));
    let wrong_sign = rest.value() * b.value().signum() < 0.0;
    (if wrong_sign { rest + b } else { rest }).or_naive(|| a - b * (a / b).stepped(f64::floor))
}

fn pow(base: Num, exponent: Num) -> Num {
    base.pow(exponent).or_naive(|| (exponent * base.ln()).exp())
}

/// `input + other`.
pub const ADD: StandardOp = StandardOp(|| arithmetic("add", |a, b| a + b));
/// `input - other`.
pub const SUB: StandardOp = StandardOp(|| arithmetic("sub", |a, b| a - b));
/// `input * other`.
pub const MUL: StandardOp = StandardOp(|| arithmetic("mul", |a, b| a * b));
/// `input / other`. Integers follow the convention `integer_division`.
pub const DIV: StandardOp = StandardOp(|| division("div", Quotient, divide));
/// `floor(input / other)`.
pub const FLOOR_DIVIDE: StandardOp = StandardOp(|| {
    division("floor_divide", Same, floor_divide)
        .operand("input", Operand::constant)
        .operand("other", Operand::constant)
});
/// `input - other * floor(input / other)`. The convention `remainder` can make it `fmod`.
pub const REMAINDER: StandardOp = StandardOp(|| division("remainder", Same, remainder).exact());
/// `input - other * trunc(input / other)`, which has the sign of `input`.
pub const FMOD: StandardOp = StandardOp(|| division("fmod", Same, fmod).exact());
/// `input^other`.
pub const POW: StandardOp = StandardOp(|| {
    zip("pow", Same, |a, b, _| pow(a, b))
        .within(0.25, 4.0)
        .operand("other", |exponent| exponent.within(-2.0, 3.0))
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
pub const MAXIMUM: StandardOp = StandardOp(|| arithmetic("maximum", Num::max));
/// The lesser of `input` and `other`. NaN follows the convention `nan_in_max`.
pub const MINIMUM: StandardOp = StandardOp(|| arithmetic("minimum", Num::min));
/// `abs(input)` with the sign of `other`.
pub const COPYSIGN: StandardOp = StandardOp(|| {
    zip("copysign", Float, |a, b, _| match b.value() {
        sign if sign.is_nan() => Num::UNKNOWN,
        sign if sign.is_sign_negative() => -a.abs(),
        _ => a.abs(),
    })
});
/// `log(exp(input) + exp(other))`.
pub const LOGADDEXP: StandardOp = StandardOp(|| {
    zip("logaddexp", Float, |a, b, _| {
        let (greater, lesser) = if a.order(b).is_ge() { (a, b) } else { (b, a) };
        let careful = if greater.value().is_finite() {
            greater + softplus(lesser - greater)
        } else {
            greater
        };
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
pub const LOGICAL_AND: StandardOp = StandardOp(|| logical("logical_and", |a, b| a && b));
/// Whether at least one of `input` and `other` is nonzero.
pub const LOGICAL_OR: StandardOp = StandardOp(|| logical("logical_or", |a, b| a || b));
/// Whether exactly one of `input` and `other` is nonzero.
pub const LOGICAL_XOR: StandardOp = StandardOp(|| logical("logical_xor", |a, b| a != b));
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
    let [input, other] = data(["input", "other"]);
    elementwise("where", GROUP, &[Operand::mask("condition"), input, other])
        .role("mask", RoleKind::Mask, &["condition"])
        .role("other", RoleKind::Promoted, &["other"])
        .exact()
        .reference(|args| {
            let operands = [&args["condition"], &args["input"], &args["other"]];
            Array::zip_all(operands, |[condition, a, b]| if condition.is_true() { a } else { b })
        })
});
/// `input + weight * (end - input)`.
pub const LERP: StandardOp = StandardOp(|| {
    elementwise("lerp", GROUP, &data(["input", "end", "weight"]))
        .operand("weight", |weight| weight.within(-0.5, 1.5))
        .reference(|args| {
            Array::zip_all(
                [&args["input"], &args["end"], &args["weight"]],
                |[start, end, weight]| {
                    let rest = Num::ONE - weight;
                    let from_start = start + weight * (end - start);
                    from_start
                        .or(end - rest * (end - start))
                        .or_naive(|| rest * start + weight * end)
                },
            )
        })
});
/// `input + value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const ADD_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("add_scalar", Same, |x, args| x + args.scalar("value"))
        .exact()
        .also_with_large("value")
});
/// `input * value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const MUL_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("mul_scalar", Same, |x, args| x * args.scalar("value"))
        .exact()
        .also_with_large("value")
});
/// `input / value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const DIV_SCALAR: StandardOp = StandardOp(|| {
    with_scalar("div_scalar", Quotient, |x, args| divide(x, args.scalar("value"), args))
});
/// `input^value`.
///
/// Operands: `input`. Attributes: float `value`.
pub const POW_SCALAR: StandardOp = StandardOp(|| {
    let op = with_scalar("pow_scalar", Same, |x, args| {
        let exponent = args.scalar("value");
        require(!exponent.is_int() || exponent.value() >= 0.0, "an integer has a negative power");
        // Libraries special-case these as products and roots, which round more and differ at -inf.
        match exponent.value() {
            3.0 => pow(x, exponent).or(x * x * x),
            0.5 | -0.5 if x.value() == f64::NEG_INFINITY => pow(x, exponent).or_nan(),
            _ => pow(x, exponent),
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
