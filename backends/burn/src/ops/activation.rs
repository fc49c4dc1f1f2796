use burn::tensor::activation::*;

use super::float;
use crate::Burn;

opinfo::register! { Burn:
    bind!(RELU, [Float], |input| relu(input)),
    bind!(LEAKY_RELU, [Float], |input; args| leaky_relu(input, args.float("negative_slope"))),
    bind!(PRELU, [Float], |input; args| prelu(input, float(args, "weight"))),
    bind!(ELU, [Float], |input; args| elu(input, args.float("alpha"))),
    bind!(SELU, [Float], |input| selu(input)),
    bind!(GELU, [Float], |input| gelu(input)),
    bind!(GELU_TANH, [Float], |input| gelu_approximate(input)),
    bind!(SILU, [Float], |input| silu(input)),
    bind!(MISH, [Float], |input| mish(input)),
    bind!(SIGMOID, [Float], |input| sigmoid(input)),
    bind!(LOG_SIGMOID, [Float], |input| log_sigmoid(input)),
    bind!(SOFTPLUS, [Float], |input; args| softplus(input, args.float("beta"))),
    bind!(HARDSIGMOID, [Float], |input| hard_sigmoid(input, 1.0 / 6.0, 0.5)),
    bind!(HARDSWISH, [Float], |input| hard_swish(input)),
    bind!(HARDTANH, [Float], |input; args| hardtanh(input, args.float("min"), args.float("max"))),
    bind!(CELU, [Float], |input; args| celu(input, args.float("alpha"))),
    bind!(SOFTSIGN, [Float], |input| softsign(input)),
    bind!(SOFTSHRINK, [Float], |input; args| soft_shrink(input, args.float("threshold"))),
    bind!(HARDSHRINK, [Float], |input; args| hard_shrink(input, args.float("threshold"))),
    bind!(TANHSHRINK, [Float], |input| tanhshrink(input)),
    bind!(THRESHOLD, [Float], |input; args| threshold(input, args.float("threshold"), args.float("value"))),
    bind!(GLU, [Float], |input; args| glu(input, args.size("axis"))),
}
