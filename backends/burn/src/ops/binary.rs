use burn::tensor::{Bool, Int, Tensor};
use opinfo::{Limit, ops};

use super::{Args, any_rank, binding};
use crate::Burn;
use crate::erased::{with_kind, with_rank};
use crate::value::Value;

opinfo::register! { Burn:
    bind!(ADD, [Float, Int], |input, other| input.add(other)),
    bind!(SUB, [Float, Int], |input, other| input.sub(other)),
    bind!(MUL, [Float, Int], |input, other| input.mul(other)),
    bind!(DIV, [Float, Int], |input, other| input.div(other)),
    bind!(REMAINDER, [Float, Int], |input, other| input.remainder(other)),
    bind!(FMOD, [Float], |input, other| input.fmod(other)),
    bind!(POW, [Float, Int], |input, other| input.power(other)),
    bind!(ATAN2, [Float], |input, other| input.atan2(other)),
    bind!(HYPOT, [Float], |input, other| input.hypot(other)),
    bind!(MAXIMUM, [Float, Int], |input, other| input.max_pair(other)),
    bind!(MINIMUM, [Float, Int], |input, other| input.min_pair(other)),
    bind!(EQ, [Float, Int, Bool], |input, other| input.equal(other)),
    bind!(NE, [Float, Int, Bool], |input, other| input.not_equal(other)),
    bind!(LT, [Float, Int], |input, other| input.lower(other)),
    bind!(LE, [Float, Int], |input, other| input.lower_equal(other)),
    bind!(GT, [Float, Int], |input, other| input.greater(other)),
    bind!(GE, [Float, Int], |input, other| input.greater_equal(other)),
    bind!(ISCLOSE, [Float], |input, other; args| {
        input.is_close(other, Some(args.float("rtol")), Some(args.float("atol")))
    })
    .limit(Limit::fixed("equal_nan", false)),
    bind!(LOGICAL_AND, [Bool], |input, other| input.bool_and(other)),
    bind!(LOGICAL_OR, [Bool], |input, other| input.bool_or(other)),
    bind!(LOGICAL_XOR, [Bool], |input, other| input.bool_xor(other)),
    bind!(BITWISE_AND, [Int], |input, other| input.bitwise_and(other)),
    bind!(BITWISE_OR, [Int], |input, other| input.bitwise_or(other)),
    bind!(BITWISE_XOR, [Int], |input, other| input.bitwise_xor(other)),
    bind!(SHIFT_LEFT, [Int], |input, other| input.bitwise_left_shift(other)),
    bind!(SHIFT_RIGHT, [Int], |input, other| input.bitwise_right_shift(other)),
    binding(ops::WHERE, choose)
        .limit(any_rank("condition"))
        .limit(any_rank("input"))
        .limit(any_rank("other")),
    bind!(ADD_SCALAR, [Float, Int], |input; args| input.add_scalar(args.float("value"))),
    bind!(MUL_SCALAR, [Float, Int], |input; args| input.mul_scalar(args.float("value"))),
    bind!(DIV_SCALAR, [Float, Int], |input; args| input.div_scalar(args.float("value"))),
    bind!(POW_SCALAR, [Float, Int], |input; args| input.power_scalar(args.float("value"))),
}

pub(super) fn choose(args: &Args) -> Value {
    let [condition, input, other] = ["condition", "input", "other"].map(|name| args[name].take());
    with_kind!(input.kind, K => with_rank!(condition.rank.max(input.rank).max(other.rank), D => {
        let condition = condition.unsqueezed::<D, Bool>();
        other.unsqueezed::<D, K>().mask_where(condition, input.unsqueezed()).into()
    }))
}

/// `powf` of floats, and `powi` of integers.
trait Power {
    fn power(self, exponent: Self) -> Self;
    fn power_scalar(self, exponent: f64) -> Self;
}

impl<const D: usize> Power for Tensor<D> {
    fn power(self, exponent: Self) -> Self {
        self.powf(exponent)
    }

    fn power_scalar(self, exponent: f64) -> Self {
        self.powf_scalar(exponent)
    }
}

impl<const D: usize> Power for Tensor<D, Int> {
    fn power(self, exponent: Self) -> Self {
        self.powi(exponent)
    }

    fn power_scalar(self, exponent: f64) -> Self {
        self.powi_scalar(exponent)
    }
}
