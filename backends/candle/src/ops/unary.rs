use candle_core::Tensor;
use opinfo::ops;

use super::{unary, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    unary(ops::ABS, Tensor::abs),
    unary(ops::NEG, Tensor::neg),
    unary(ops::SIGN, Tensor::sign),
    unary(ops::RECIPROCAL, Tensor::recip),
    unary(ops::SQUARE, Tensor::sqr),
    unary(ops::SQRT, Tensor::sqrt),
    unary(ops::EXP, Tensor::exp),
    unary(ops::LOG, Tensor::log),
    unary(ops::SIN, Tensor::sin),
    unary(ops::COS, Tensor::cos),
    unary(ops::TANH, Tensor::tanh),
    unary(ops::ERF, Tensor::erf),
    unary(ops::FLOOR, Tensor::floor),
    unary(ops::CEIL, Tensor::ceil),
    unary(ops::ROUND, Tensor::round),
    with_attrs(ops::CLAMP, |x, args| x.clamp(args.float("min"), args.float("max"))),
}
