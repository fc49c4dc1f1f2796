use burn::nn::DropoutConfig;
use burn::tensor::{Distribution, Tensor};
use opinfo::{Limit, ops};

use super::{Args, binding, float};
use crate::Burn;
use crate::data::{burn_dtype, burn_shape};
use crate::erased::{kind_of, with_kind, with_rank};
use crate::refusal::refuse;
use crate::value::Value;

opinfo::register! { Burn:
    binding(ops::UNIFORM, |args| {
        filled(args, Distribution::Uniform(args.float("low"), args.float("high")))
    }),
    binding(ops::RANDINT, |args| {
        let distribution = Distribution::Uniform(args.int("low") as f64, args.int("high") as f64);
        match args.dtype().is_float() {
            true => refuse(format_args!("burn draws whole numbers only in integer dtypes")),
            false => filled(args, distribution),
        }
    }),
    binding(ops::NORMAL, |args| {
        filled(args, Distribution::Normal(args.float("mean"), args.float("std")))
    }),
    binding(ops::MULTINOMIAL, |args| {
        seed(args);
        float::<2>(args, "input").categorical(args.size("count"))
    })
    .limit(Limit::fixed("replacement", true)),
    // The layer drops nothing unless its input takes part in autodiff.
    bind!(DROPOUT, [Float], |input; args| {
        seed(args);
        let layer = DropoutConfig::new(args.float("p")).init();
        if input.is_autodiff() { layer.forward(input) } else { layer.forward(input.autodiff()).inner() }
    }),
}

fn seed(args: &Args) {
    args.device().device.seed(args.size("seed") as u64);
}

fn filled(args: &Args, distribution: Distribution) -> Value {
    seed(args);
    let (dtype, shape) = (burn_dtype(args.dtype()), burn_shape(args.sizes("shape")));
    let options = (&args.device().device, dtype);
    with_kind!(kind_of(dtype), K in [Float, Int] => with_rank!(shape.len(), D in [1, 2] => {
        Tensor::<D, K>::random(shape, distribution, options).into()
    }))
}
