//! Comparisons, and the ops on truth values, bits and whole numbers, broadcast in the same way.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::StandardOp;
use super::kinds::{elementwise, zip};
use crate::call::Family::{Basic, Range};
use crate::op::Yields::{Bool, Same};
use crate::op::{Op, Operand};
use crate::reference::{Array, Complex, Inputs, Integer, Model};
use crate::tensor::DType;

fn comparison(name: &str, test: fn(Option<Ordering>) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| a.compare(b, test)).exact()
}

fn logical(name: &str, formula: fn(f64, f64) -> bool) -> Op {
    zip(name, Bool, move |a, b, _| a.test_with(b, formula))
        .exact()
        .complex_of_two(move |a, b| a.is_nonzero().test_with(&b.is_nonzero(), formula).into())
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

/// How many of the two parts differ.
fn differing_parts(a: &Complex, b: &Complex) -> Array {
    let ([a, b], [c, d]) = (a.parts(), b.parts());
    a.test_with(&c, |a, c| a != c) + b.test_with(&d, |b, d| b != d)
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { greatest_common_divisor(b, a % b) }
}

/// An op on the sizes of two integers. It is undefined where one of those or the result overflows.
fn on_divisors(name: &str, formula: fn(i128, i128) -> Option<i128>) -> Op {
    let op = elementwise(name, "binary", &["input", "other"]).only_in(DType::is_integer).exact();
    op.reference(move |args| {
        let fits = |value: &i128| value.abs() <= Model::current().integers.1;
        args["input"].on_bits(&args["other"], &|a, b| {
            let result = formula(a, b).filter(|result| [a, b, *result].iter().all(fits));
            result.map_or(Integer::UNDEFINED, Integer::from)
        })
    })
}

/// `input == other`.
pub const EQ: StandardOp = StandardOp(|| {
    comparison("eq", |order| order == Some(Equal))
        .complex_of_two(|a, b| differing_parts(a, b).test(|count| count == 0.0).into())
});
/// `input != other`.
pub const NE: StandardOp = StandardOp(|| {
    comparison("ne", |order| order != Some(Equal))
        .complex_of_two(|a, b| differing_parts(a, b).test(|count| count != 0.0).into())
});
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
/// Whether `input` equals `other`, or both are finite and `abs(input - other)` is at most
/// `atol + rtol * abs(other)`. With `equal_nan`, NaN equals NaN.
///
/// Operands: `input`, `other`. Attributes: float `rtol`, float `atol`, flag `equal_nan`.
pub const ISCLOSE: StandardOp = StandardOp(|| {
    let op = elementwise("isclose", "binary", &["input", "other"]).yields(Bool).exact();
    let op = op.attr("rtol", 0.25).attr("atol", 1.0).attr("equal_nan", false).cases(|samples| {
        let case = samples.case(Basic, "relative", &[&[5, 9], &[5, 9]]);
        case.attr("rtol", 1.0).attr("atol", 0.0).attr("equal_nan", true);
    });
    op.only_in(|dtype| DType::ALL.contains(&dtype)).general_reference(|args| {
        let [a, b] = ["input", "other"].map(|name| args.complex(name).map(Array::to_real));
        let allowed = args.scalar("atol") + args.scalar("rtol") * b.abs();
        let is_near = (&a - &b).abs().compare(&allowed, |order| order.is_some_and(Ordering::is_le));
        let is_near =
            is_near.unknown_where(&b.abs().test(|size| size > Model::current().steps.max));
        let both = |test| a.test(test).test_with(&b.test(test), |a, b| a * b != 0.0);
        let are_nan = both(|a, b| a.is_nan() || b.is_nan()) * f64::from(args.flag("equal_nan"));
        let are_equal = differing_parts(&a, &b).test(|count| count == 0.0) + are_nan;
        Complex::from(Array::select(
            &both(|a, b| a.is_finite() && b.is_finite()),
            is_near,
            are_equal,
        ))
    })
});
/// The greatest common divisor of `input` and `other`, which is not negative.
pub const GCD: StandardOp =
    StandardOp(|| on_divisors("gcd", |a, b| Some(greatest_common_divisor(a, b))));
/// The least common multiple of `input` and `other`, which is not negative.
pub const LCM: StandardOp = StandardOp(|| {
    on_divisors("lcm", |a, b| (a / greatest_common_divisor(a, b).max(1)).abs().checked_mul(b.abs()))
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    EQ, NE, LT, LE, GT, GE, LOGICAL_AND, LOGICAL_OR, LOGICAL_XOR, BITWISE_AND, BITWISE_OR,
    BITWISE_XOR, SHIFT_LEFT, SHIFT_RIGHT, ISCLOSE, GCD, LCM,
];
