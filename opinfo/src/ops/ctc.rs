//! `ctc_loss` sums over all the ways to align a text with a longer sequence of scores.

use super::StandardOp;
use super::loss::reduced;
use crate::call::Family::{Basic, Invalid, Shape};
use crate::op::Yields::Float;
use crate::op::{Case, Content, Dimension, DrawIndices, Op, Operand, Output, Rng};
use crate::reference::{Array, require};

fn labels(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let classes = case.shape("input").last().map_or(1, |classes| classes - 1);
    rng.many_below(count, classes).into_iter().map(|label| label + 1).collect()
}

/// Lengths that leave room for a blank between any two labels.
fn input_lengths(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    let (steps, least) = (case.shape("input")[0], 2 * case.shape("target")[1]);
    (0..count).map(|_| steps - rng.below(steps.saturating_sub(least) + 1)).collect()
}

fn target_lengths(case: &Case, count: usize, rng: &mut Rng) -> Vec<usize> {
    rng.many_below(count, case.shape("target")[1]).into_iter().map(|length| length + 1).collect()
}

/// The logarithm of the probability of `text`, from those of each class at each step.
fn log_likelihood(logs: &Array, text: &[usize]) -> Array {
    // The states are a blank, the first label, a blank, and so on.
    let class = |state: usize| if state % 2 == 1 { text[state / 2] } else { 0 };
    let sources = |state: usize| {
        let skips = state >= 2 && class(state) != class(state - 2);
        [Some(state), state.checked_sub(1), skips.then(|| state - 2)]
    };
    let last = 2 * text.len();
    // Each total sums the paths that end in one state. Only the states that some path reaches have one.
    let (mut totals, mut reached) = (Array::exact(&[1], vec![0.0]), 1);
    let joined = |totals: &Array, reached: usize, sources: Vec<Option<usize>>, each: usize| {
        let none = Array::exact(&[1], vec![f64::NEG_INFINITY]);
        let positions = Vec::from_iter(
            sources.into_iter().map(|state| state.map_or(reached, |state| state.min(reached))),
        );
        let terms = Array::concat(&[totals, &none], 0).take(0, &positions);
        terms.reshape([positions.len() / each, each]).logsumexp([1]).squeeze([1])
    };
    for step in 0..logs.dim(0) {
        let states = Vec::from_iter((0..=last).take_while(|&state| {
            sources(state).into_iter().flatten().any(|source| source < reached)
        }));
        let classes = Vec::from_iter(states.iter().map(|&state| step * logs.dim(1) + class(state)));
        totals =
            joined(&totals, reached, states.iter().flat_map(|&state| sources(state)).collect(), 3)
                + logs.flatten().take(0, &classes);
        reached = states.len();
    }
    require(reached >= last, "the text does not fit its steps");
    joined(&totals, reached, vec![Some(last), last.checked_sub(1)], 2)
}

/// `-log` of the probability that `softmax(input)` over its first `input_lengths` steps spells the first
/// `target_lengths` labels of `target`, once repeats are merged and the blank class 0 is dropped. The
/// mean is that of each loss over its target's length.
///
/// Operands: `input`, indices `target`, indices `input_lengths`, indices `target_lengths`. Attributes: text
/// `reduction` (mean, none, sum).
pub const CTC_LOSS: StandardOp = StandardOp(|| {
    let drawn =
        |name, axes, draw: DrawIndices| Operand::new(name, axes).holding(Content::Indices(draw));
    let shape = Output::shaped_by(|lengths| {
        Vec::from_iter((lengths.text("reduction") == "none").then(|| lengths.of("batch")))
    });
    Op::new("ctc_loss", "loss")
        .only_in(|dtype| dtype.is_float() && dtype.size() >= 2)
        .dimensions([
            Dimension::spatial("steps").at_least(2),
            Dimension::reduced("batch").at_least(1),
            Dimension::reduced("classes").at_least(2),
            Dimension::spatial("labels").at_least(1),
        ])
        .operand(Operand::new("input", "steps, batch, classes").finite())
        .operand(drawn("target", "batch, labels", labels))
        .operand(drawn("input_lengths", "batch", input_lengths))
        .operand(drawn("target_lengths", "batch", target_lengths))
        .output(shape.shown_as("kept..").yields(Float))
        .requires(
            |lengths| lengths.of("steps") >= 2 * lengths.of("labels"),
            "the steps may be too few for the labels",
        )
        // The reference takes each step of each batch entry by itself.
        .usually(|lengths| {
            lengths.of("steps") * lengths.of("batch") <= 300 && lengths.of("classes") <= 4100
        })
        .attr("reduction", "mean")
        .cases(|samples| {
            let mut add =
                |family, name, [steps, batch, classes, labels]: [usize; 4], reduction: &str| {
                    let shapes: [&[usize]; 4] =
                        [&[steps, batch, classes], &[batch, labels], &[batch], &[batch]];
                    samples.case(family, name, &shapes).attr("reduction", reduction);
                };
            add(Basic, "mean", [7, 2, 5, 3], "mean");
            add(Basic, "none", [6, 4, 3, 2], "none");
            add(Basic, "sum", [9, 3, 2, 4], "sum");
            add(Shape, "sentence", [70, 2, 29, 24], "none");
            samples.case(Invalid, "batch-mismatch", &[&[7, 2, 5], &[3, 3], &[3], &[3]]);
        })
        .reference(|args| {
            let (logs, [steps, batch, classes]) =
                (args["input"].log_softmax(2), args["input"].dims());
            let (target, most) = (args["target"].indices(classes), args["target"].dim(1));
            let (lengths, counts) = (
                args["input_lengths"].indices(steps + 1),
                args["target_lengths"].indices(most + 1),
            );
            let loss = |entry: usize| {
                let text = &target[entry * most..][..counts[entry]];
                require(
                    !text.contains(&0) && lengths[entry] > 0,
                    "a label is the blank, or there is no step",
                );
                -log_likelihood(
                    &logs.narrow(1, entry, 1).squeeze([1]).narrow(0, 0, lengths[entry]),
                    text,
                )
            };
            let losses = Vec::from_iter((0..batch).map(loss));
            let losses = Array::concat(&Vec::from_iter(&losses), 0);
            let divisors = args["target_lengths"].maximum(1.0);
            reduced(if args.text("reduction") == "mean" { losses / divisors } else { losses }, args)
        })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    CTC_LOSS,
];
