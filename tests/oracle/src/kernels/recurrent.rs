//! A recurrent layer, one step and one row at a time.

use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    (op == "gru").then_some(gru)
}

/// The `linear` of one row, by the weight and the bias whose names start with `side`.
fn gates(job: &Job<'_>, row: &[Number], side: &str) -> Vec<Number> {
    let [weight, bias] = ["weight", "bias"].map(|part| &job[&format!("{side}_{part}")].values);
    let gate = |(weights, &bias): (&[Number], &Number)| {
        job.dot(row.iter().copied().zip(weights.iter().copied())) + bias
    };
    weight.chunks(row.len()).zip(bias).map(gate).collect()
}

fn gru(job: &Job<'_>) -> Array {
    let (input, hidden) = (&job["input"], &job["hidden"]);
    let (width, mut states) = (hidden.shape[1], hidden.values.clone());
    for (order, row) in input.values.chunks(input.shape[2]).enumerate() {
        let state = states[order * width..][..width].to_vec();
        let (x, h) = (gates(job, row, "input"), gates(job, &state, "hidden"));
        states.extend((0..width).map(|i| {
            let [reset, kept] = [i, width + i].map(|at| (x[at] + h[at]).sigmoid());
            let new = (x[2 * width + i] + reset * h[2 * width + i]).tanh();
            match job.is_tuned() {
                true => new.mul_add(state[i] - new, kept),
                false => (-kept + 1.0) * new + kept * state[i],
            }
        }));
    }
    Array::new(&[input.shape[0], input.shape[1], width], states.split_off(hidden.values.len()))
}
