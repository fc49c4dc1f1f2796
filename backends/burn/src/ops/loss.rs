use burn::nn::loss::{
    CrossEntropyLossConfig, HuberLossConfig, KLDivLossConfig, LpLossConfig, MseLoss, Reduction,
    SmoothL1LossConfig,
};
use burn::tensor::Tensor;
use opinfo::{Limit, ops};

use super::{Args, binding, float};
use crate::Burn;
use crate::value::Value;

/// Calls a loss module in the way that the attribute `reduction` asks for.
macro_rules! reduce {
    ($loss:expr, $input:ident, $target:ident, $args:ident) => {
        match $args.text("reduction") {
            "mean" => scalar($loss.forward($input, $target, Reduction::Mean)),
            "sum" => scalar($loss.forward($input, $target, Reduction::Sum)),
            _ => $loss.forward_no_reduction($input, $target).into(),
        }
    };
}

opinfo::register! { Burn:
    binding(ops::CROSS_ENTROPY, cross_entropy).limit(Limit::fixed("reduction", "mean")),
    bind!(MSE_LOSS, [Float], |input, target; args| reduce!(MseLoss::new(), input, target, args)),
    bind!(L1_LOSS, [Float], |input, target; args| reduce!(LpLossConfig::l1(), input, target, args)),
    bind!(HUBER_LOSS, [Float], |input, target; args| {
        let loss = HuberLossConfig::new(args.float("delta") as f32).init();
        reduce!(loss, input, target, args)
    })
    .limit(Limit::single_precision("delta")),
    bind!(KL_DIV, [Float], |input, target; args| {
        let loss = KLDivLossConfig::new().with_log_target(args.flag("log_target")).init();
        reduce!(loss, input, target, args)
    }),
    bind!(SMOOTH_L1_LOSS, [Float], |input, target; args| {
        SmoothL1LossConfig::new().with_beta(args.float("beta") as f32).init().forward(input, target)
    })
    .limit(Limit::fixed("reduction", "none"))
    .limit(Limit::single_precision("beta")),
    bind!(NORMALIZE, [Float], |input; args| {
        burn_linalg::vector_normalize(input, args.size("ord") as u32, args.size("axis"), args.float("eps"))
    }),
    bind!(COSINE_SIMILARITY, [Float], |input, other; args| {
        let (axis, eps) = (args.size("axis"), Some(args.float("eps")));
        Value::from(burn_linalg::cosine_similarity(input, other, axis, eps)).dropping(&[axis])
    }),
}

fn scalar(loss: Tensor<1>) -> Value {
    Value::from(loss).dropping(&[0])
}

fn cross_entropy(args: &Args) -> Value {
    let loss = CrossEntropyLossConfig::new().init(&args.device().device);
    scalar(loss.forward(float(args, "input"), args["target"].typed()))
}
