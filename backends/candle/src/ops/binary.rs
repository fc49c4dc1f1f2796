use candle_core::Tensor;
use opinfo::{Limit, ops};

use super::{binary, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    binary(ops::ADD, Tensor::broadcast_add),
    binary(ops::SUB, Tensor::broadcast_sub),
    binary(ops::MUL, Tensor::broadcast_mul),
    binary(ops::DIV, Tensor::broadcast_div),
    binary(ops::POW, Tensor::broadcast_pow),
    binary(ops::MAXIMUM, Tensor::broadcast_maximum),
    binary(ops::MINIMUM, Tensor::broadcast_minimum),
    binary(ops::EQ, Tensor::broadcast_eq),
    binary(ops::NE, Tensor::broadcast_ne),
    binary(ops::LT, Tensor::broadcast_lt),
    binary(ops::LE, Tensor::broadcast_le),
    binary(ops::GT, Tensor::broadcast_gt),
    binary(ops::GE, Tensor::broadcast_ge),
    with_attrs(ops::WHERE, |x, args| args["condition"].where_cond(x, &args["other"]))
        .limit(Limit::same_shapes()),
    with_attrs(ops::ADD_SCALAR, |x, args| x + args.float("value")),
    with_attrs(ops::MUL_SCALAR, |x, args| x * args.float("value")),
    with_attrs(ops::DIV_SCALAR, |x, args| x / args.float("value")),
    with_attrs(ops::POW_SCALAR, |x, args| x.powf(args.float("value"))),
}
