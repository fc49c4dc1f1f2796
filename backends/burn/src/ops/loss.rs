use burn::nn::loss::{CrossEntropyLossConfig, HuberLossConfig, LpLossConfig, MseLoss, Reduction};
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
