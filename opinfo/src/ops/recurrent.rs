//! One recurrent layer over `input` of `[steps, batch, features]`, from the state `hidden`. At each step,
//! `x` is the input's `linear` by `input_weight` and `input_bias`, and `h` is that of the state by
//! `hidden_weight` and `hidden_bias`. Both split into one part for each gate.

use super::StandardOp;
use crate::call::Family::{Basic, Invalid, Shape};
use crate::op::Yields::Float;
use crate::op::{Dimension, Op, Operand, Output};
use crate::reference::{Array, Inputs};

fn recurrent(name: &str, gates: usize, states: &[&str]) -> Op {
    let parameter =
        |name, axes: &str| Operand::new(name, &format!("{gates} * width{axes}")).within(-0.5..=0.5);
    let op = Op::new(name, "recurrent")
        .only_in(|dtype| dtype.is_float() && dtype.size() >= 2)
        .dimensions([
            Dimension::spatial("steps").at_least(1),
            Dimension::batch("batch").at_least(1),
            Dimension::reduced("features").at_least(1),
            Dimension::reduced("width").at_least(1),
        ])
        .operand(Operand::new("input", "steps, batch, features").ordinarily(-2.0, 2.0));
    let op = states
        .iter()
        .fold(op, |op, name| op.operand(Operand::new(name, "batch, width").within(-1.0..=1.0)));
    op.operand(parameter("input_weight", ", features"))
        .operand(parameter("hidden_weight", ", width"))
        .operand(parameter("input_bias", ""))
        .operand(parameter("hidden_bias", ""))
        .output(Output::new("steps, batch, width").yields(Float))
        // The bound grows with each step.
        .usually(|lengths| {
            lengths.of("steps") <= 9
                && lengths.of("width") <= 33
                && lengths.of("batch") * lengths.of("features") <= 4100
        })
        .cases(|samples| {
            samples
                .basic("steps")
                .length("steps", 3)
                .length("batch", 2)
                .length("features", 5)
                .length("width", 4);
            samples
                .add(Basic, "one-step")
                .length("steps", 1)
                .length("batch", 3)
                .length("features", 4)
                .length("width", 6);
            samples.add(Shape, "wide").length("steps", 2).length("width", 67);
            samples.add(Invalid, "mismatch").length("features", 4).operand("input", [3, 2, 5]);
        })
}

/// The state after each step. `next` gets the gates' parts of `x` and of `h`, and the state so far.
fn unrolled<const GATES: usize>(
    args: &Inputs,
    mut next: impl FnMut([Array; GATES], [Array; GATES], &Array) -> Array,
) -> Array {
    let (mut states, width) = (vec![args["hidden"].clone()], args["hidden"].dim(1));
    let gates = |x: &Array, [weight, bias]: [&str; 2]| {
        let all = x.matmul_adding(&args[weight].transpose(0, 1), Some(&args[bias]));
        std::array::from_fn(|gate| all.narrow(1, gate * width, width))
    };
    for step in 0..args["input"].dim(0) {
        let of_input =
            gates(&args["input"].narrow(0, step, 1).squeeze([0]), ["input_weight", "input_bias"]);
        states.push(next(
            of_input,
            gates(&states[step], ["hidden_weight", "hidden_bias"]),
            &states[step],
        ));
    }
    let states = Vec::from_iter(states[1..].iter().map(|state| state.unsqueeze(0)));
    Array::concat(&Vec::from_iter(&states), 0)
}

/// With `i, f, g, o = x + h`: `cell = sigmoid(f) * cell + sigmoid(i) * tanh(g)`, and the state is
/// `sigmoid(o) * tanh(cell)`. Two outputs: the state after each step, and the last `cell`.
///
/// Operands: `input`, `hidden`, `cell`, `input_weight`, `hidden_weight`, `input_bias`, `hidden_bias`.
pub const LSTM: StandardOp = StandardOp(|| {
    recurrent("lstm", 4, &["hidden", "cell"])
        .output(Output::new("batch, width").yields(Float))
        .reference(|args| {
            let mut cell = args["cell"].clone();
            let states = unrolled(args, |x: [Array; 4], h, _| {
                let [input, forget, update, output] =
                    std::array::from_fn(|gate| &x[gate] + &h[gate]);
                cell = forget.sigmoid() * &cell + input.sigmoid() * update.tanh();
                output.sigmoid() * cell.tanh()
            });
            (states, cell)
        })
});

/// With `r = sigmoid(x[0] + h[0])`, `z = sigmoid(x[1] + h[1])` and `n = tanh(x[2] + r * h[2])`, the
/// state becomes `(1 - z) * n + z * state`. The output is the state after each step.
///
/// Operands: `input`, `hidden`, `input_weight`, `hidden_weight`, `input_bias`, `hidden_bias`.
pub const GRU: StandardOp = StandardOp(|| {
    recurrent("gru", 3, &["hidden"]).reference(|args| {
        unrolled(args, |x: [Array; 3], h, state| {
            let [reset, kept] = [0, 1].map(|gate| (&x[gate] + &h[gate]).sigmoid());
            let new = (&x[2] + reset * &h[2]).tanh();
            ((1.0 - &kept) * &new + &kept * state).or((state - &new) * &kept + &new)
        })
    })
});

#[rustfmt::skip]
pub(super) const OPS: &[StandardOp] = &[
    LSTM, GRU,
];
