//! Losses. The attribute `reduction` asks for the mean of the losses, their sum, or all of them.

use super::StandardOp;
use super::activation::softplus;
use super::kinds::{ROWS, around_axis};
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::Yields::{Distance, Float};
use crate::op::{Dimension, Op, Operand, Output, RoleKind};
use crate::reference::{Array, Inputs};

const GROUP: &str = "loss";

/// One loss for each element of `target`, or a scalar.
pub(super) fn losses() -> Output {
    let output = Output::shaped_by(|lengths| match lengths.text("reduction") {
        "mean" | "sum" => Vec::new(),
        _ => lengths.shape("target").to_vec(),
    });
    output.shown_as("kept..").yields(Float)
}

pub(super) fn reduced(losses: Array, args: &Inputs) -> Array {
    match args.text("reduction") {
        "mean" => losses.flatten().mean([0]).reshape([]),
        "sum" => losses.flatten().sum([0]).reshape([]),
        _ => losses,
    }
}

/// A loss on scores of [batch, classes] and the index of each row's class.
fn classification(name: &str, log_probabilities: fn(&Array) -> Array) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::reduced("batch"), Dimension::reduced("classes").at_least(1)])
        .operand(Operand::new("input", "batch, classes"))
        .operand(Operand::indices("target", "batch", "classes"))
        .output(losses())
        .role("index", RoleKind::Index, &["target"])
        .attr("reduction", "mean")
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[5, 7], &[5]]);
            samples.case(Basic, "none", &[&[6, 4], &[6]]).attr("reduction", "none");
            samples.case(Basic, "sum", &[&[3, 8], &[3]]).attr("reduction", "sum");
            samples.case(Long, "classes", &[&[2, 4100], &[2]]);
            samples.case(Long, "batch", &[&[4100, 3], &[4100]]);
            samples.case(Invalid, "no-such-class", &[&[2, 5], &[2]]).given("target", &[1.0, 5.0]);
            samples.case(Invalid, "batch-mismatch", &[&[4, 5], &[3]]);
        })
        .reference(move |args| {
            let chosen = log_probabilities(&args["input"]).gather(1, &args["target"].unsqueeze(1));
            reduced(-chosen.squeeze([1]).to_real(), args)
        })
}

/// A loss on each pair of elements of `input` and `target`.
fn pairwise(name: &str, formula: fn(&Array, &Array, &Inputs) -> Array) -> Op {
    Op::new(name, GROUP)
        .dimensions([Dimension::reduced("shape")])
        .operand(Operand::new("input", "shape.."))
        .operand(Operand::new("target", "shape.."))
        .output(losses())
        .role("target", RoleKind::Floats, &["target"])
        .attr("reduction", "mean")
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[3, 7], &[3, 7]]);
            samples.case(Basic, "none", &[&[2, 4, 5], &[2, 4, 5]]).attr("reduction", "none");
            samples.case(Basic, "sum", &[&[9], &[9]]).attr("reduction", "sum");
            samples.case(Shape, "scalar", &[&[], &[]]);
            samples.case(Long, "thousands", &[&[4100], &[4100]]);
            samples.case(Long, "past-f16", &[&[66_001], &[66_001]]);
            samples.case(Invalid, "mismatch", &[&[3, 7], &[3, 5]]);
        })
        .reference(move |args| reduced(formula(&args["input"], &args["target"], args), args))
}

/// `-log_softmax(input)[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`.
///
/// Operands: `input`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const CROSS_ENTROPY: StandardOp =
    StandardOp(|| classification("cross_entropy", |scores| scores.log_softmax(1)));
/// `-input[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`.
///
/// Operands: `input`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const NLL_LOSS: StandardOp = StandardOp(|| classification("nll_loss", Array::clone));
/// `(input - target)^2`.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const MSE_LOSS: StandardOp =
    StandardOp(|| pairwise("mse_loss", |x, target, _| (x - target).square()).yields(Distance));
/// `abs(input - target)`.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const L1_LOSS: StandardOp =
    StandardOp(|| pairwise("l1_loss", |x, target, _| (x - target).abs()).yields(Distance));
/// With `d = abs(input - target)`: `d^2 / 2` up to `delta`, and `delta * (d - delta / 2)` above it.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum), float `delta`.
pub const HUBER_LOSS: StandardOp = StandardOp(|| {
    let op = pairwise("huber_loss", |x, target, args| {
        let (distance, delta) = ((x - target).abs(), args.scalar("delta"));
        distance.piecewise(&delta, distance.square() * 0.5, &delta * (&distance - &delta * 0.5))
    });
    op.attr("delta", 1.0)
        .cases(|samples| _ = samples.case(Basic, "wide", &[&[4, 6], &[4, 6]]).attr("delta", 2.5))
});
/// `log(1 + exp(input)) - input * target`, where `target` is from 0 to 1.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const BINARY_CROSS_ENTROPY_WITH_LOGITS: StandardOp = StandardOp(|| {
    let op = pairwise("binary_cross_entropy_with_logits", |x, target, _| {
        let (x, rest) = (&x.to_real(), &(1.0 - target));
        let loss = (softplus(x) - x * target).or(rest * x + softplus(&-x));
        loss.or_naive(|| -(target * x.sigmoid().ln() + rest * (1.0 - x.sigmoid()).ln()))
            .unknown_where(&x.test(f64::is_infinite))
    });
    op.changing("target", |target| target.within(0.0..=1.0))
});
/// `sum(input * other) / (norm(input) * norm(other))` along `axis`. A norm below `eps` counts as
/// `eps`.
///
/// Operands: `input`, `other`. Attributes: size `axis`, float `eps`.
pub const COSINE_SIMILARITY: StandardOp = StandardOp(|| {
    Op::new("cosine_similarity", GROUP)
        .dimensions(around_axis(Dimension::reduced("length")))
        .operand(Operand::new("input", ROWS))
        .operand(Operand::new("other", ROWS))
        .output(Output::new("outer.., inner..").yields(Float))
        .role("other", RoleKind::Floats, &["other"])
        .attr("axis", 1)
        .attr("eps", 1e-8)
        .cases(|samples| {
            samples.case(Basic, "rows", &[&[3, 7], &[3, 7]]);
            samples.case(Basic, "channels", &[&[2, 5, 3], &[2, 5, 3]]);
            samples.case(Basic, "large-eps", &[&[4, 6], &[4, 6]]).attr("axis", 0).attr("eps", 5.0);
            samples.case(Long, "rows", &[&[2, 4100], &[2, 4100]]);
            samples.case(Invalid, "no-such-axis", &[&[3, 7], &[3, 7]]).attr("axis", 2);
            samples.case(Invalid, "mismatch", &[&[3, 7], &[3, 5]]);
        })
        .reference(|args| {
            let (a, b, axes) = (&args["input"], &args["other"], [args.size("axis")]);
            let norm =
                |vectors: &Array| vectors.square().sum(axes).sqrt().maximum(args.scalar("eps"));
            let (a_norm, b_norm) = (&norm(a), &norm(b));
            let of_units = ((a / a_norm) * (b / b_norm)).sum(axes);
            of_units.or_naive(|| (a * b).sum(axes) / (a_norm * b_norm)).squeeze(axes)
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CROSS_ENTROPY, NLL_LOSS, MSE_LOSS, L1_LOSS, HUBER_LOSS, BINARY_CROSS_ENTROPY_WITH_LOGITS,
    COSINE_SIMILARITY,
];
