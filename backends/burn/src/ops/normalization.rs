use burn::nn::{
    GroupNormConfig, InstanceNormConfig, LayerNormConfig, LocalResponseNormConfig, RmsNorm,
};
use burn::tensor::Tensor;
use burn::tensor::module::{batch_norm, batch_norm_train, layer_norm};
use opinfo::{Limit, ops};

use super::{Args, Binding, binding, float, optional, parameter};
use crate::Burn;

opinfo::register! { Burn:
    affine(bind!(BATCH_NORM, [Float], |input; args| {
        let [weight, bias, mean, variance] =
            ["weight", "bias", "running_mean", "running_var"].map(|name| float(args, name));
        batch_norm(input, weight, bias, mean, variance, args.float("eps"))
    })),
    affine(bind!(BATCH_NORM_TRAIN, [Float], |input; args| {
        let [weight, bias] = ["weight", "bias"].map(|name| float(args, name));
        batch_norm_train(input, weight, bias, args.float("eps")).output
    })),
    bind!(GROUP_NORM, [Float], |input; args| group_layer(input, args))
        .limit(Limit::together("weight", "bias")),
    bind!(INSTANCE_NORM, [Float], |input; args| instance_layer(input, args))
        .limit(Limit::together("weight", "bias")),
    last_axis(bind!(LAYER_NORM, [Float], |input; args| layer(input, args))),
    // The layer widens narrow dtypes before it calls this function, so the two can differ.
    last_axis(bind!(LAYER_NORM, [Float], |input; args| {
        layer_norm(input, float(args, "weight"), optional(args, "bias"), args.float("eps"))
    }))
    .variant("function"),
    last_axis(bind!(RMS_NORM, [Float], |input; args| rms_layer(input, args))),
    // A window of an even size leans the other way than the op's.
    binding(ops::LOCAL_RESPONSE_NORM, |args| {
        let config = LocalResponseNormConfig::new(args.size("size")).with_alpha(args.float("alpha"));
        let layer = config.with_beta(args.float("beta")).with_k(args.float("k")).init();
        layer.forward(float::<4>(args, "input"))
    })
    .limit(Limit::one_of("size", (1..1000).step_by(2))),
}

fn affine(binding: Binding) -> Binding {
    binding.limit(Limit::always("weight")).limit(Limit::always("bias"))
}

fn last_axis(binding: Binding) -> Binding {
    binding.limit(Limit::last_axis("axis")).limit(Limit::always("weight"))
}

fn channels<const D: usize>(input: &Tensor<D>) -> usize {
    input.shape().get(1).copied().unwrap_or(1)
}

fn group_layer<const D: usize>(input: Tensor<D>, args: &Args) -> Tensor<D> {
    let config = GroupNormConfig::new(args.size("groups"), channels(&input))
        .with_epsilon(args.float("eps"))
        .with_affine(args.get("weight").is_some());
    let mut layer = config.init(&args.device().device);
    (layer.gamma, layer.beta) =
        (optional(args, "weight").map(parameter), optional(args, "bias").map(parameter));
    layer.forward(input)
}

fn instance_layer<const D: usize>(input: Tensor<D>, args: &Args) -> Tensor<D> {
    let config = InstanceNormConfig::new(channels(&input))
        .with_epsilon(args.float("eps"))
        .with_affine(args.get("weight").is_some());
    let mut layer = config.init(&args.device().device);
    (layer.gamma, layer.beta) =
        (optional(args, "weight").map(parameter), optional(args, "bias").map(parameter));
    layer.forward(input)
}

fn layer<const D: usize>(input: Tensor<D>, args: &Args) -> Tensor<D> {
    let config = LayerNormConfig::new(input.dims()[D - 1]).with_epsilon(args.float("eps"));
    let mut layer = config.init(&args.device().device);
    layer.gamma = optional(args, "weight").map(parameter).expect("the limit demands a weight");
    layer.beta = optional(args, "bias").map(parameter);
    layer.forward(input)
}

fn rms_layer<const D: usize>(input: Tensor<D>, args: &Args) -> Tensor<D> {
    let gamma = optional(args, "weight").map(parameter).expect("the limit demands a weight");
    RmsNorm { gamma, epsilon: args.float("eps") }.forward(input)
}
