use candle_core::{Result, Tensor};
use candle_nn::Linear;
use opinfo::{Limit, ops};

use super::{Args, binary, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    binary(ops::DOT, Tensor::dot),
    // None of candle's matrix products takes a vector on the left.
    binary(ops::MATMUL, matmul).limit(Limit::rank("input", 2..=usize::MAX)),
    with_attrs(ops::LINEAR, linear),
}

fn matmul(input: &Tensor, other: &Tensor) -> Result<Tensor> {
    if other.rank() == 1 { input.mv(other) } else { input.broadcast_matmul(other) }
}

fn linear(input: &Tensor, args: &Args) -> Result<Tensor> {
    input.apply(&Linear::new(args["weight"].clone(), args.get("bias").cloned()))
}
