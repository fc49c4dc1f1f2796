//! The faults that are put into gradients, and where each applies.

use opinfo_core::probe::Outcome;
use opinfo_core::{DType, Family, Input, Scalar, Tensor};

use super::forward::swap_neighbours;
use super::{Mutant, Scope, Trial};
use crate::setup::*;
use crate::tensors::{converted, edited, mapped, picked, spread};

type Gradients = Vec<Option<Tensor>>;

fn editing(fault: &'static str, edit: impl Fn(&Trial<'_>, &mut Gradients) + 'static) -> Mutant {
    Mutant::new(fault, move |trial| {
        let mut outcome = trial.ideal.clone();
        if let Outcome::Returned(gradients) = &mut outcome {
            edit(trial, gradients);
        }
        outcome
    })
}

fn changing(fault: &'static str, index: usize, change: fn(&Tensor) -> Option<Tensor>) -> Mutant {
    editing(fault, move |_, gradients| {
        if let Some(gradient) = gradients.get_mut(index) {
            *gradient = gradient.as_ref().and_then(change);
        }
    })
}

fn scaled(gradient: &Tensor, factor: f64) -> Option<Tensor> {
    Some(mapped(gradient, |value| (value.to_f64() * factor).into()))
}

fn retyped(gradient: &Tensor) -> Option<Tensor> {
    Some(converted(gradient, if gradient.dtype() == DType::F32 { DType::F64 } else { DType::F32 }))
}

/// A fault in which a broadcast operand gets the gradient of its first copy, and not the sum.
fn unsummed(trial: &Trial<'_>, index: usize) -> Outcome {
    let mut call = trial.call.clone();
    let full = call.upstream.as_ref().unwrap().shape().to_vec();
    let input = call.inputs.iter_mut().filter(|input| input.wants_gradient).nth(index).unwrap();
    let shape = input.storage.shape().to_vec();
    if input.view.is_some() || full.contains(&0) {
        return trial.ideal.clone();
    }
    let sources = spread(&shape, &full);
    input.storage = picked(&input.storage, &full, sources.clone());
    let mut first_copies = vec![0; shape.iter().product()];
    sources.into_iter().enumerate().rev().for_each(|(copy, source)| first_copies[source] = copy);
    let mut gradients = trial.judge.ideal_outputs(&call).unwrap();
    gradients[index] = picked(&gradients[index], &shape, first_copies);
    returned(gradients)
}

fn without_upstream(trial: &Trial<'_>) -> Outcome {
    let mut call = trial.call.clone();
    call.upstream = call.upstream.map(|upstream| mapped(&upstream, |_| Scalar::Int(1)));
    trial.given(&call)
}

pub fn mutants(cell: &Scope<'_>) -> Vec<Mutant> {
    let operands: Vec<&Input> = cell.operands().into_iter().filter(|i| i.wants_gradient).collect();
    let is_flat = cell.is_flat();
    let mut mutants = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        let mut own = vec![changing("wrong dtype", index, retyped)];
        // The gradient of a step function is zero, as is that of the operand that gives a sign.
        if !(is_flat || cell.is("copysign") && index == 1) {
            own.extend([
                changing("absent", index, |_| None),
                changing("zero", index, |gradient| scaled(gradient, 0.0)),
                changing("negated", index, |gradient| scaled(gradient, -1.0)),
                changing("doubled", index, |gradient| scaled(gradient, 2.0)),
                changing("swapped neighbours", index, |g| Some(edited(g, swap_neighbours))),
            ]);
            if cell.is_of("binary") && operands.len() > 1 || cell.is("addmm") && index == 0 {
                let mutant =
                    Mutant::new("not summed over a broadcast", move |t| unsummed(t, index));
                own.push(mutant.on(&[Family::Shape]));
            }
        }
        mutants.extend(own.into_iter().map(|mutant| mutant.of(&operand.name)));
    }
    if !is_flat {
        mutants.push(Mutant::new("ignored upstream", without_upstream));
    }
    // Both gradients of a sum are the same, but for the shapes of broadcast operands.
    if operands.len() > 1 {
        mutants.push(editing("swapped operands", |_, gradients| gradients.reverse()));
    }
    mutants
}
