use candle_core::{Result, Tensor};
use candle_nn::{BatchNorm, GroupNorm, LayerNorm, RmsNorm, ops as nn};
use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use super::{Args, Binding, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    with_attrs(ops::BATCH_NORM, batch_norm).limit(Limit::together("weight", "bias")),
    with_attrs(ops::BATCH_NORM_TRAIN, batch_norm_train).limit(Limit::together("weight", "bias")),
    with_attrs(ops::GROUP_NORM, group_norm).limit(Limit::always("weight")).limit(Limit::always("bias")),
    last_axis(ops::LAYER_NORM, layer_norm),
    layer_norm_function("fused", nn::layer_norm),
    layer_norm_function("slow", nn::layer_norm_slow),
    last_axis(ops::RMS_NORM, |x, args| x.apply(&rms_layer(args))),
    last_axis(ops::RMS_NORM, |x, args| rms_layer(args).forward_diff(x)).variant("diff"),
    rms_norm_function("fused", nn::rms_norm),
    rms_norm_function("slow", nn::rms_norm_slow),
}

fn batch_layer(args: &Args, mean: Tensor, variance: Tensor) -> Result<BatchNorm> {
    let (features, eps) = (mean.elem_count(), args.float("eps"));
    match args.get("weight").cloned() {
        Some(weight) => BatchNorm::new(features, mean, variance, weight, args["bias"].clone(), eps),
        None => BatchNorm::new_no_bias(features, mean, variance, eps),
    }
}

fn batch_norm(input: &Tensor, args: &Args) -> Result<Tensor> {
    let layer = batch_layer(args, args["running_mean"].clone(), args["running_var"].clone())?;
    input.apply_t(&layer, false)
}

/// The statistics start as `candle_nn::batch_norm` makes them: in the dtype of the parameters.
fn batch_norm_train(input: &Tensor, args: &Args) -> Result<Tensor> {
    let mean = match args.get("weight") {
        Some(weight) => weight.zeros_like()?,
        None => Tensor::zeros(input.dim(1)?, input.dtype(), input.device())?,
    };
    let variance = mean.ones_like()?;
    batch_layer(args, mean, variance)?.forward_train(input)
}

fn group_norm(input: &Tensor, args: &Args) -> Result<Tensor> {
    let (weight, bias) = (args["weight"].clone(), args["bias"].clone());
    let channels = weight.elem_count();
    input.apply(&GroupNorm::new(weight, bias, channels, args.size("groups"), args.float("eps"))?)
}

fn layer_norm(input: &Tensor, args: &Args) -> Result<Tensor> {
    let (weight, eps) = (args["weight"].clone(), args.float("eps"));
    input.apply(&match args.get("bias") {
        Some(bias) => LayerNorm::new(weight, bias.clone(), eps),
        None => LayerNorm::new_no_bias(weight, eps),
    })
}

fn rms_layer(args: &Args) -> RmsNorm {
    RmsNorm::new(args["weight"].clone(), args.float("eps"))
}

#[track_caller]
fn last_axis(op: StandardOp, call: impl Fn(&Tensor, &Args) -> Result<Tensor> + 'static) -> Binding {
    with_attrs(op, call).limit(Limit::last_axis("axis")).limit(Limit::always("weight"))
}

/// The layers take `eps` as f64, but the functions take it as f32.
#[track_caller]
fn function(
    op: StandardOp,
    variant: &str,
    call: impl Fn(&Tensor, &Args, f32) -> Result<Tensor> + 'static,
) -> Binding {
    last_axis(op, move |x, args| call(x, args, args.float("eps") as f32))
        .variant(variant)
        .limit(Limit::single_precision("eps"))
}

#[track_caller]
fn layer_norm_function(
    variant: &str,
    call: fn(&Tensor, &Tensor, &Tensor, f32) -> Result<Tensor>,
) -> Binding {
    function(ops::LAYER_NORM, variant, move |x, args, eps| {
        call(x, &args["weight"], &args["bias"], eps)
    })
    .limit(Limit::always("bias"))
}

#[track_caller]
fn rms_norm_function(variant: &str, call: fn(&Tensor, &Tensor, f32) -> Result<Tensor>) -> Binding {
    function(ops::RMS_NORM, variant, move |x, args, eps| call(x, &args["weight"], eps))
}
