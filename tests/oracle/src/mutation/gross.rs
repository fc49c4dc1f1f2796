//! Faults that spoil a whole result, but only of a long or large call. That is where bounds are
//! widest, and where `imprecise` would let a reviewer accept garbage.

use opinfo_core::probe::Outcome;
use opinfo_core::{DType, Family};

use super::{Mutant, Scope, Trial};
use crate::tensors::mapped;

const LARGE: usize = 1000;

pub fn mutants(cell: &Scope<'_>) -> Vec<Mutant> {
    // An op without operands has no large call, and flags and indices cannot be scaled.
    let is_of_floats = DType::FLOATS.contains(&cell.dtype) && cell.result == cell.dtype;
    let is_zero = cell.is_constant() || cell.basics[0].upstream.is_some() && cell.is_flat();
    if !is_of_floats || is_zero || cell.operands().is_empty() || cell.has_only_small_samples() {
        return Vec::new();
    }
    let faults = [
        ("large results are zeros", 0.0),
        ("large results are negated", -1.0),
        ("large results are 30% short", 0.7),
        ("large results are NaN", f64::NAN),
    ];
    let mutant = |(fault, factor)| {
        let mutant = Mutant::new(fault, move |trial| scaled_if_large(trial, factor));
        Mutant { is_gross: true, ..mutant.on(&[Family::Long, Family::Shape]) }
    };
    faults.map(mutant).into()
}

fn scaled_if_large(trial: &Trial<'_>, factor: f64) -> Outcome {
    let mut outcome = trial.ideal.clone();
    let is_large = trial.call.inputs.iter().any(|input| input.storage.len() > LARGE);
    if let (true, Outcome::Returned(outputs)) = (is_large, &mut outcome)
        && let Some(Some(first)) = outputs.first_mut()
    {
        *first = mapped(first, |value| (value.to_f64() * factor).into());
    }
    outcome
}
