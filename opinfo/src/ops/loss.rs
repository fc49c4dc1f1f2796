//! Losses. The attribute `reduction` asks for the mean of the losses, their sum, or all of them.

use super::StandardOp;
use super::activation::softplus;
use super::kinds::data;
use super::rows::log_softmax;
use crate::call::Family::{Basic, Invalid, Long, Shape};
use crate::op::Yields::{Distance, Float};
use crate::op::{Op, Operand, RoleKind};
use crate::reference::{Array, Inputs, Num, mean, require, sum};

const GROUP: &str = "loss";

fn reduced(losses: Array, args: &Inputs) -> Array {
    match args.text("reduction") {
        "mean" => Array::scalar(mean(losses.values())),
        "sum" => Array::scalar(sum(losses.values().iter().copied())),
        _ => losses,
    }
}

/// A loss on scores of [batch, classes] and the index of each row's class.
fn classification(name: &str, log_probabilities: fn(&[Num]) -> Vec<Num>) -> Op {
    let target = Operand::indices("target", |case, count, rng| {
        rng.many_below(count, case.shape("input")[1])
    });
    Op::new(name, GROUP, [Operand::data("input"), target])
        .yields([Float])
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
            let [batch, classes] = args["input"].dims();
            require(classes > 0, "there are no classes");
            let (scores, target) =
                (args["input"].map_rows(1, log_probabilities), args["target"].shaped(&[batch]));
            reduced(
                Array::from_fn(&[batch], |i| {
                    -scores.at(&[i[0], target.at(i).index(classes)]).to_real()
                }),
                args,
            )
        })
}

/// A loss on each pair of elements of `input` and `target`.
fn pairwise(name: &str, formula: fn(Num, Num, &Inputs) -> Num) -> Op {
    Op::new(name, GROUP, data(["input", "target"]))
        .yields([Float])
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
        .reference(move |args| {
            let (input, target) = (&args["input"], &args["target"]);
            reduced(
                input.zip(target.shaped(input.shape()), |x, target| formula(x, target, args)),
                args,
            )
        })
}

/// `-log_softmax(input)[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`.
///
/// Operands: `input`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const CROSS_ENTROPY: StandardOp = StandardOp(|| classification("cross_entropy", log_softmax));
/// `-input[i, target[i]]` for each row `i` of an `input` of `[batch, classes]`.
///
/// Operands: `input`, indices `target`. Attributes: text `reduction` (mean, none, sum).
pub const NLL_LOSS: StandardOp = StandardOp(|| classification("nll_loss", <[Num]>::to_vec));
/// `(input - target)^2`.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const MSE_LOSS: StandardOp =
    StandardOp(|| pairwise("mse_loss", |x, target, _| (x - target).square()).yields([Distance]));
/// `abs(input - target)`.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const L1_LOSS: StandardOp =
    StandardOp(|| pairwise("l1_loss", |x, target, _| (x - target).abs()).yields([Distance]));
/// With `d = abs(input - target)`: `d^2 / 2` up to `delta`, and `delta * (d - delta / 2)` above it.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum), float `delta`.
pub const HUBER_LOSS: StandardOp = StandardOp(|| {
    let op = pairwise("huber_loss", |x, target, args| {
        let (distance, delta) = ((x - target).abs(), args.scalar("delta"));
        distance.piecewise(delta, distance.square() * 0.5, delta * (distance - delta * 0.5))
    });
    op.attr("delta", 1.0)
        .cases(|samples| _ = samples.case(Basic, "wide", &[&[4, 6], &[4, 6]]).attr("delta", 2.5))
});
/// `log(1 + exp(input)) - input * target`, where `target` is from 0 to 1.
///
/// Operands: `input`, `target`. Attributes: text `reduction` (mean, none, sum).
pub const BINARY_CROSS_ENTROPY_WITH_LOGITS: StandardOp = StandardOp(|| {
    let op = pairwise("binary_cross_entropy_with_logits", |x, target, _| {
        let (x, rest) = (x.to_real(), Num::ONE - target);
        if x.value().is_infinite() {
            return Num::UNKNOWN;
        }
        let loss = (softplus(x) - x * target).or(rest * x + softplus(-x));
        loss.or_naive(|| -(target * x.sigmoid().ln() + rest * (Num::ONE - x.sigmoid()).ln()))
    });
    op.operand("target", |target| target.within(0.0, 1.0).in_domain())
});
/// `sum(input * other) / (norm(input) * norm(other))` along `axis`. A norm below `eps` counts as
/// `eps`.
///
/// Operands: `input`, `other`. Attributes: size `axis`, float `eps`.
pub const COSINE_SIMILARITY: StandardOp = StandardOp(|| {
    Op::new("cosine_similarity", GROUP, data(["input", "other"]))
        .yields([Float])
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
            let (input, axes) = (&args["input"], [args.size("axis")]);
            let other = args["other"].shaped(input.shape());
            let total = |terms: Array, keepdim| {
                terms.reduce(&axes, keepdim, |row| sum(row.iter().copied()))
            };
            let norm = |vectors: &Array| {
                total(vectors.map(Num::square), true)
                    .map(|squares| squares.sqrt().max(args.scalar("eps")))
            };
            let unit = |vectors: &Array| vectors.zip(&norm(vectors), |x, norm| x / norm);
            let of_units = total(unit(input).zip(&unit(other), |a, b| a * b), false);
            let products = total(input.zip(other, |a, b| a * b), true);
            let divided_last =
                Array::zip_all([&products, &norm(input), &norm(other)], |[product, a, b]| {
                    product / (a * b)
                });
            of_units
                .zip(&divided_last.reshape(of_units.shape()), |first, last| first.or_naive(|| last))
        })
});
