use candle_core::{Result, Tensor};
use candle_nn::{Activation, PReLU, ops as nn};
use opinfo::ops;

use super::{Args, unary, with_attrs};
use crate::Candle;

/// The constants that define SELU, which candle leaves to the caller.
const SELU_ALPHA: f32 = 1.673_263_2;
const SELU_SCALE: f32 = 1.050_701;

opinfo::register! { Candle:
    unary(ops::RELU, Tensor::relu),
    with_attrs(ops::LEAKY_RELU, |x, args| nn::leaky_relu(x, args.float("negative_slope"))),
    with_attrs(ops::PRELU, prelu),
    with_attrs(ops::ELU, |x, args| x.elu(args.float("alpha"))),
    unary(ops::SELU, |x| nn::selu(x, SELU_ALPHA, SELU_SCALE)),
    unary(ops::GELU, Tensor::gelu_erf),
    unary(ops::GELU_TANH, Tensor::gelu),
    unary(ops::SILU, Tensor::silu),
    unary(ops::SILU, |x| x.apply(&Activation::Swish)).variant("swish"),
    unary(ops::SILU_AND_MUL, nn::swiglu),
    unary(ops::MISH, nn::mish),
    unary(ops::SIGMOID, nn::sigmoid),
    unary(ops::HARDSIGMOID, nn::hard_sigmoid),
    unary(ops::HARDSWISH, |x| x.apply(&Activation::HardSwish)),
}

fn prelu(input: &Tensor, args: &Args) -> Result<Tensor> {
    let weight = &args["weight"];
    input.apply(&PReLU::new(weight.clone(), weight.elem_count() == 1))
}
