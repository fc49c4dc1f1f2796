use candle_core::{Result, Tensor};
use candle_nn::ops as nn;
use opinfo::Limit;
use opinfo::ops::{self, StandardOp};

use super::{Args, Binding, unary, with_attrs};
use crate::Candle;

/// `cumsum` multiplies by a triangle of n x n ones, which for the longest samples would take tens
/// of gigabytes. This length is still past 256, where a sum kept in bf16 stops counting.
const LONGEST_CUMSUM: usize = 300;

opinfo::register! { Candle:
    over_axes(ops::SUM, |x, axes| x.sum(axes), |x, axes| x.sum_keepdim(axes)),
    over_axes(ops::MEAN, |x, axes| x.mean(axes), |x, axes| x.mean_keepdim(axes)),
    over_one_axis(ops::AMAX, Tensor::max, Tensor::max_keepdim),
    over_one_axis(ops::AMIN, Tensor::min, Tensor::min_keepdim),
    over_one_axis(ops::VAR, Tensor::var, Tensor::var_keepdim).limit(Limit::fixed("correction", 1)),
    position(ops::ARGMAX, Tensor::argmax, Tensor::argmax_keepdim),
    position(ops::ARGMIN, Tensor::argmin, Tensor::argmin_keepdim),
    // `norm` takes no axes and reduces them all.
    unary(ops::VECTOR_NORM, Tensor::norm)
        .limit(Limit::rank("input", 0..=1))
        .limit(Limit::fixed("keepdim", false))
        .limit(Limit::fixed("ord", 2)),
    with_attrs(ops::LOGSUMEXP, |x, args| x.log_sum_exp(args.sizes("axes")))
        .limit(Limit::fixed("keepdim", false)),
    with_attrs(ops::CUMSUM, |x, args| x.cumsum(args.size("axis")))
        .limit(Limit::longest_axis(LONGEST_CUMSUM)),
    with_attrs(ops::SOFTMAX, |x, args| nn::softmax(x, args.size("axis"))),
    unary(ops::SOFTMAX, nn::softmax_last_dim).variant("fused").limit(Limit::last_axis("axis")),
    with_attrs(ops::LOG_SOFTMAX, |x, args| nn::log_softmax(x, args.size("axis"))),
    OpInfo::standard(ops::SORT)
        .limit(Limit::last_axis("axis"))
        .run(|args| args["input"].sort_last_dim(!args.flag("descending"))),
    with_attrs(ops::ARGSORT, |x, args| x.arg_sort_last_dim(!args.flag("descending")))
        .limit(Limit::last_axis("axis")),
}

type OverAxes = fn(&Tensor, &[usize]) -> Result<Tensor>;
type OverAxis = fn(&Tensor, usize) -> Result<Tensor>;

/// candle has one method that drops the reduced axes, and one that keeps them.
fn by_keepdim<F>(args: &Args, dropping: F, keeping: F) -> F {
    if args.flag("keepdim") { keeping } else { dropping }
}

#[track_caller]
fn over_axes(op: StandardOp, dropping: OverAxes, keeping: OverAxes) -> Binding {
    Binding::standard(op)
        .run(move |args| by_keepdim(args, dropping, keeping)(&args["input"], args.sizes("axes")))
}

#[track_caller]
fn over_one_axis(op: StandardOp, dropping: OverAxis, keeping: OverAxis) -> Binding {
    Binding::standard(op)
        .limit(Limit::single_axis("axes"))
        .run(move |args| by_keepdim(args, dropping, keeping)(&args["input"], args.sizes("axes")[0]))
}

#[track_caller]
fn position(op: StandardOp, dropping: OverAxis, keeping: OverAxis) -> Binding {
    Binding::standard(op)
        .run(move |args| by_keepdim(args, dropping, keeping)(&args["input"], args.size("axis")))
}
