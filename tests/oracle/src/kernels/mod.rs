//! Kernels as libraries write them. They share no code with the references.

mod array;
mod backward;
mod elementwise;
mod fused;
mod gamma;
mod indexed;
mod job;
mod losses;
mod matrices;
mod moves;
mod norms;
mod number;
mod products;
mod recurrent;
mod resizing;
mod rows;
mod special;
mod spectra;
mod windows;

use array::Array;
use job::Job;
pub use job::{Form, Order, Quirk, Style};
pub use number::Format;
use number::{Number, OVERFLOWED};
use opinfo_core::{Call, Input, Pass, Tensor};

use crate::tensors::{converted, viewed};

type Forward = fn(&Job<'_>) -> Array;

fn forward(op: &str) -> Option<Forward> {
    let kinds = [
        elementwise::find,
        rows::find,
        products::find,
        windows::find,
        norms::find,
        losses::find,
        matrices::find,
        spectra::find,
        special::find,
        gamma::find,
        indexed::find,
        resizing::find,
        moves::find,
        recurrent::find,
        fused::find,
    ];
    kinds.iter().find_map(|find| find(op))
}

pub fn exists(op: &str, pass: Pass) -> bool {
    match pass {
        Pass::Forward => forward(op).is_some(),
        Pass::Backward => backward::find(op).is_some(),
    }
}

/// The outputs of a call, and whether an intermediate overflowed on the way.
pub fn run(call: &Call, style: Style) -> (Vec<Tensor>, bool) {
    let job = Job::new(call, style);
    let tensor = |shape: &[usize], values: &[Number]| {
        Tensor::from_scalars(call.dtype, shape, values.iter().map(|value| value.0))
    };
    OVERFLOWED.set(false);
    if call.upstream.is_none() {
        let result = forward(job.op()).unwrap()(&job);
        let mut result = tensor(&result.shape, &result.values);
        // As PyTorch does, this rounds to the data's dtype first.
        if let Some(destination) = call.inputs.iter().find(|input| input.is_written) {
            result = converted(&result, destination.storage.dtype());
        }
        return (vec![result], OVERFLOWED.get());
    }
    let of_storage = |(input, gradient): (&Input, Array)| {
        let (shape, positions) = viewed(input);
        let mut arrivals = vec![Vec::new(); input.storage.len()];
        let gradient = gradient.reduce_to(&shape, |terms| job.sum(terms));
        positions.iter().zip(gradient.values).for_each(|(&index, term)| arrivals[index].push(term));
        let totals: Vec<Number> = arrivals.iter().map(|terms| job.sum(terms)).collect();
        tensor(input.storage.shape(), &totals)
    };
    let wanted = call.inputs.iter().filter(|input| input.wants_gradient);
    let gradients = wanted.zip(backward::find(&call.op).unwrap()(&job)).map(of_storage).collect();
    (gradients, OVERFLOWED.get())
}
