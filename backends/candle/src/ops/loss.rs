use candle_core::{Result, Tensor};
use candle_nn::loss;
use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use super::{Binding, with_attrs};
use crate::Candle;

opinfo::register! { Candle:
    mean_loss(ops::CROSS_ENTROPY, loss::cross_entropy),
    mean_loss(ops::NLL_LOSS, loss::nll),
    mean_loss(ops::MSE_LOSS, loss::mse),
    mean_loss(ops::BINARY_CROSS_ENTROPY_WITH_LOGITS, loss::binary_cross_entropy_with_logit),
    with_attrs(ops::HUBER_LOSS, |x, args| loss::huber(x, &args["target"], args.float("delta")))
        .limit(mean_only()),
}

fn mean_only() -> Limit {
    Limit::fixed("reduction", "mean")
}

#[track_caller]
fn mean_loss(op: StandardOp, call: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Binding {
    with_attrs(op, move |x, args| call(x, &args["target"])).limit(mean_only())
}
