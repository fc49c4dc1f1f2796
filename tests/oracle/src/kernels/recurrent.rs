//! Recurrent layers, one step and one row at a time.

use super::{Array, Forward, Job, Number};

pub fn find(op: &str) -> Option<Forward> {
    Some(match op {
        "gru" => gru,
        "lstm" => lstm,
        _ => return None,
    })
}

/// The `linear` of one row, by the weight and the bias whose names start with `side`.
fn gates(job: &Job<'_>, row: &[Number], side: &str) -> Vec<Number> {
    let [weight, bias] = ["weight", "bias"].map(|part| &job[&format!("{side}_{part}")].values);
    let gate = |(weights, &bias): (&[Number], &Number)| {
        job.dot(row.iter().copied().zip(weights.iter().copied())) + bias
    };
    weight.chunks(row.len()).zip(bias).map(gate).collect()
}

/// `next` gets an element's position in the state, its value, and its gates from the input and from
/// the state.
fn states(job: &Job<'_>, mut next: impl FnMut(usize, Number, &[[Number; 2]]) -> Number) -> Array {
    let (input, hidden) = (&job["input"], &job["hidden"]);
    let (width, mut states) = (hidden.shape[1], hidden.values.clone());
    for (order, row) in input.values.chunks(input.shape[2]).enumerate() {
        let state = states[order * width..][..width].to_vec();
        let (x, h) = (gates(job, row, "input"), gates(job, &state, "hidden"));
        states.extend((0..width).map(|i| {
            let own = Vec::from_iter((i..x.len()).step_by(width).map(|at| [x[at], h[at]]));
            next(order % input.shape[1] * width + i, state[i], &own)
        }));
    }
    Array::new(&[input.shape[0], input.shape[1], width], states.split_off(hidden.values.len()))
}

fn gru(job: &Job<'_>) -> Array {
    states(job, |_, state, gates| {
        let [reset, kept] = [gates[0], gates[1]].map(|[x, h]| (x + h).sigmoid());
        let new = (gates[2][0] + reset * gates[2][1]).tanh();
        match job.is_tuned() {
            true => new.mul_add(state - new, kept),
            false => (-kept + 1.0) * new + kept * state,
        }
    })
}

fn lstm(job: &Job<'_>) -> Array {
    let mut cells = job["cell"].values.clone();
    states(job, |at, _, gates| {
        let [taken, kept, new, shown] = [0, 1, 2, 3].map(|gate| gates[gate][0] + gates[gate][1]);
        cells[at] = kept.sigmoid() * cells[at] + taken.sigmoid() * new.tanh();
        shown.sigmoid() * cells[at].tanh()
    })
}
