use burn::nn::loss::{
    CTCLossConfig, CrossEntropyLossConfig, HuberLossConfig, KLDivLossConfig, LpLossConfig, MseLoss,
    PoissonNllLossConfig, Reduction, SmoothL1LossConfig, TripletMarginLossConfig,
};
use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use opinfo::{Limit, ops};

use super::{Args, binding, float};
use crate::Burn;
use crate::value::Value;

/// Calls a loss module in the way that the attribute `reduction` asks for.
macro_rules! reduce {
    ($loss:expr, $input:ident, $target:ident, $args:ident) => {
        match reduction($args) {
            Some(reduction) => scalar($loss.forward($input, $target, reduction)),
            None => $loss.forward_no_reduction($input, $target).into(),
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
    bind!(POISSON_NLL_LOSS, [Float], |input, target; args| {
        let config = PoissonNllLossConfig::new().with_log_input(args.flag("log_input"));
        let loss = config.with_eps(args.float("eps")).init();
        reduce!(loss, input, target, args)
    }),
    binding(ops::TRIPLET_MARGIN_LOSS, triplet_margin).limit(Limit::fixed("eps", 0.0)),
    binding(ops::CTC_LOSS, ctc),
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

/// `None` if the loss is not reduced.
fn reduction(args: &Args) -> Option<Reduction> {
    match args.text("reduction") {
        "mean" => Some(Reduction::Mean),
        "sum" => Some(Reduction::Sum),
        _ => None,
    }
}

fn triplet_margin(args: &Args) -> Value {
    let loss = TripletMarginLossConfig::new().with_margin(args.float("margin")).init();
    let [anchor, positive, negative] = ["anchor", "positive", "negative"].map(|x| float(args, x));
    match reduction(args) {
        Some(reduction) => scalar(loss.forward(anchor, positive, negative, reduction)),
        None => loss.forward_no_reduction(anchor, positive, negative).into(),
    }
}

fn ctc(args: &Args) -> Value {
    let (loss, target) = (CTCLossConfig::new().init(), args["target"].typed());
    let logs = log_softmax(float(args, "input"), 2);
    let [steps, labels] = ["input_lengths", "target_lengths"].map(|name| args[name].typed());
    match reduction(args) {
        Some(how) => scalar(loss.forward_with_reduction(logs, target, steps, labels, how)),
        None => loss.forward(logs, target, steps, labels).into(),
    }
}
