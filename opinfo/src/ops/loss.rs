//! Losses. The attribute `reduction` asks for the mean of the losses, their sum, or all of them.

use super::StandardOp;
use super::activation::softplus;
use super::binary::times_log;
use super::kinds::{ROWS, around_axis};
use super::reduction::norm;
use crate::call::Family::{Basic, Invalid, Long, Shape, Special};
use crate::op::Yields::{Distance, Float};
use crate::op::{Dimension, Op, Operand, Output, RoleKind};
use crate::reference::{Array, Complex, Inputs};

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
        .operand(Operand::new("weight", "classes").optional().within(0.25..=2.0).constant())
        .on_request("weight", None)
        .output(losses())
        .role("index", RoleKind::Index, &["target"])
        .attr("reduction", "mean")
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[5, 7], &[5]]);
            samples.case(Basic, "none", &[&[6, 4], &[6]]).attr("reduction", "none");
            samples.case(Basic, "sum", &[&[3, 8], &[3]]).attr("reduction", "sum");
            samples.case(Basic, "weighted", &[&[6, 5], &[6], &[5]]);
            samples.case(Long, "classes", &[&[2, 4100], &[2]]);
            samples.case(Long, "batch", &[&[4100, 3], &[4100]]);
            samples.case(Invalid, "no-such-class", &[&[2, 5], &[2]]).given("target", &[1.0, 5.0]);
            samples.case(Invalid, "batch-mismatch", &[&[4, 5], &[3]]);
        })
        .reference(move |args| {
            let (all, target) = (log_probabilities(&args["input"]).to_real(), &args["target"]);
            let weighted = args.get("weight").map_or(all.clone(), |weight| &all * weight);
            let mut losses = -weighted.gather(1, &target.unsqueeze(1)).squeeze([1]);
            if args.find("label_smoothing").is_some() && args.float("label_smoothing") != 0.0 {
                let share = args.scalar("label_smoothing");
                losses = (1.0 - &share) * losses - share * weighted.mean([1]).squeeze([1]);
            }
            match args.get("weight").filter(|_| args.text("reduction") == "mean") {
                Some(weight) => (losses.sum([0])
                    / weight.to_real().index_select(0, target).sum([0]))
                .reshape([]),
                None => reduced(losses, args),
            }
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

/// `-log_softmax(input)[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`. On
/// request it has `weight`, as [`NLL_LOSS`] does, and the float `label_smoothing`: the share of each
/// target that is spread evenly over all classes.
///
/// Operands: `input`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const CROSS_ENTROPY: StandardOp = StandardOp(|| {
    classification("cross_entropy", |scores| scores.log_softmax(1))
        .on_request("label_smoothing", Some(0.0.into()))
        .cases(|samples| {
            _ = samples.case(Basic, "smoothed", &[&[4, 7], &[4]]).attr("label_smoothing", 0.25)
        })
});
/// `-input[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`. On request, `weight`
/// scales the loss of each class, and a mean divides by the sum of the targets' weights.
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
pub const L1_LOSS: StandardOp = StandardOp(|| {
    pairwise("l1_loss", |x, target, _| (x - target).abs())
        .yields(Distance)
        .changing_output(Output::real)
        .complex_reference(|args| {
            Complex::from(reduced((args.complex("input") - args.complex("target")).abs(), args))
        })
});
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
/// `-target * log(input) - (1 - target) * log(1 - input)`, where both are from 0 to 1. A logarithm
/// below -100 counts as -100.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const BINARY_CROSS_ENTROPY: StandardOp = StandardOp(|| {
    let op = pairwise("binary_cross_entropy", |x, target, _| {
        let limited = |log: Array| {
            log.replaced_where(&log.test(|log| log < -100.0), || {
                Array::from(-100.0)
                    .to_real()
                    .broadcast_to(x.shape())
                    .with_slope(x, |_, _| Array::unknown())
            })
        };
        let of_rest = (-x.to_real()).log1p().or_naive(|| (1.0 - x).ln());
        -(target * limited(x.ln()) + (1.0 - target) * limited(of_rest))
    });
    op.changing("input", |input| input.within(0.02..=0.98))
        .changing("target", |target| target.within(0.0..=1.0))
        .cases(|samples| {
            let ends = [0.0, 1.0, 1e-30, 1e-6, 0.999, 0.5];
            samples
                .case(Special, "ends", &[&[6], &[6]])
                .given("input", &ends)
                .attr("reduction", "none");
        })
});
/// `target * (log(target) - input)`, which is 0 for a `target` of 0. With `log_target`, `target` is
/// given as its logarithm. The mean is over all elements.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum), flag `log_target`.
pub const KL_DIV: StandardOp = StandardOp(|| {
    let op = pairwise("kl_div", |x, target, args| match args.flag("log_target") {
        true => target.exp() * (target.to_real() - x),
        false => {
            let (x, target) = (x.to_real(), target.to_real());
            let loss = times_log(&target, &target, Array::ln) - &target * &x;
            loss.unknown_where(&x.test_with(&target, |x, target| target == 0.0 && !x.is_finite()))
        }
    });
    op.changing("target", |target| target.within(0.02..=1.0)).attr("log_target", false).cases(
        |samples| {
            samples.case(Basic, "log-target", &[&[4, 6], &[4, 6]]).attr("log_target", true);
            samples.case(Special, "zero-target", &[&[3], &[3]]).given("target", &[0.0, 1.0, 0.0]);
        },
    )
});
/// With `d = abs(input - target)`: `d^2 / (2 * beta)` up to `beta`, and `d - beta / 2` above it.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum), float `beta`.
pub const SMOOTH_L1_LOSS: StandardOp = StandardOp(|| {
    let op = pairwise("smooth_l1_loss", |x, target, args| {
        let (distance, beta) = ((x.to_real() - target).abs(), args.scalar("beta"));
        distance.piecewise(&beta, distance.square() * 0.5 / &beta, &distance - &beta * 0.5)
    });
    op.attr("beta", 1.0)
        .cases(|samples| _ = samples.case(Basic, "wide", &[&[4, 6], &[4, 6]]).attr("beta", 2.5))
});
/// `exp(input) - target * input`, or without `log_input`, `input - target * log(input + eps)`.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum), flag `log_input`, float `eps`.
pub const POISSON_NLL_LOSS: StandardOp = StandardOp(|| {
    let op = pairwise("poisson_nll_loss", |x, target, args| match args.flag("log_input") {
        true => x.exp() - target * x.to_real(),
        false => x - target * (x.to_real() + args.scalar("eps")).ln(),
    });
    let op = op.complex_reference(|args| {
        let (x, target) = (args.complex("input"), args.complex("target"));
        let losses = match args.flag("log_input") {
            true => x.exp() - target * &x,
            false => &x - target * (&x + args.scalar("eps")).ln(),
        };
        losses.normwise().map(|part| reduced(part.clone(), args))
    });
    let op = op.within(0.25, 3.0).changing("target", |target| target.within(0.0..=5.0));
    op.attr("log_input", true).attr("eps", 1e-4).cases(|samples| {
        samples.case(Basic, "rates", &[&[4, 6], &[4, 6]]).attr("log_input", false).attr("eps", 1.0);
    })
});
/// `maximum(d(anchor, positive) - d(anchor, negative) + margin, 0)` for each row, where `d(a, b)` is the
/// 2-norm of `a - b + eps`.
///
/// Operands: `anchor`, `positive`, `negative`. Attributes: text `reduction` (mean, none, sum), float
/// `margin`, float `eps`.
pub const TRIPLET_MARGIN_LOSS: StandardOp = StandardOp(|| {
    let shape = Output::shaped_by(|lengths| {
        Vec::from_iter((lengths.text("reduction") == "none").then(|| lengths.of("batch")))
    });
    let op = Op::new("triplet_margin_loss", GROUP)
        .dimensions([Dimension::reduced("batch"), Dimension::reduced("features").at_least(1)]);
    ["anchor", "positive", "negative"]
        .into_iter()
        .fold(op, |op, name| op.operand(Operand::new(name, "batch, features")))
        .output(shape.shown_as("kept..").yields(Float).real())
        .attr("reduction", "mean")
        .attr("margin", 3.0)
        .attr("eps", 1e-4)
        .cases(|samples| {
            samples.case(Basic, "mean", &[&[5, 7][..]; 3]);
            samples
                .case(Basic, "none", &[&[6, 4][..]; 3])
                .attr("reduction", "none")
                .attr("margin", 6.0);
            samples.case(Basic, "sum", &[&[3, 8][..]; 3]).attr("reduction", "sum").attr("eps", 1.0);
            samples.case(Invalid, "mismatch", &[&[5, 7], &[5, 7], &[5, 6]]);
        })
        .general_reference(|args| {
            let anchor = args.complex("anchor").map(Array::to_real);
            let [near, far] = ["positive", "negative"].map(|name| {
                norm(&(&anchor - args.complex(name) + args.scalar("eps")), &[1], 2).squeeze([1])
            });
            let excess =
                (&near - &far + args.scalar("margin")).or(args.scalar("margin") + near - far);
            let is_open = excess.test(|x| anchor.is_complex() && !x.is_finite());
            Complex::from(reduced(excess.maximum(0.0).unknown_where(&is_open), args))
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CROSS_ENTROPY, NLL_LOSS, MSE_LOSS, L1_LOSS, HUBER_LOSS, BINARY_CROSS_ENTROPY_WITH_LOGITS,
    COSINE_SIMILARITY, BINARY_CROSS_ENTROPY, KL_DIV, SMOOTH_L1_LOSS, POISSON_NLL_LOSS,
    TRIPLET_MARGIN_LOSS,
];
