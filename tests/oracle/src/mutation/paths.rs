//! Faults on one path of a kernel, which only some lengths, layouts or scalars lead to.

use opinfo_core::probe::Outcome;
use opinfo_core::{Attr, Call, DType, Family, Scalar, View};

use super::{Mutant, Scope, Trial};
use crate::setup::returned;
use crate::tensors::{edited, mapped, picked, viewed, with_attr};

/// A kernel whose last result is off by far if the call is of some kind.
fn spoiled_if(fault: &'static str, is_hit: impl Fn(&Call) -> bool + 'static) -> Mutant {
    let spoil = |values: &mut [Scalar]| {
        if let Some(last) = values.last_mut() {
            *last = Scalar::Int(if last.to_f64() == 0.0 { 1 } else { 0 });
        }
    };
    Mutant::new(fault, move |trial| match trial.ideal {
        Outcome::Returned(outputs) if is_hit(trial.call) => {
            returned(outputs.iter().flatten().map(|output| edited(output, spoil)).collect())
        }
        other => other.clone(),
    })
}

fn has_length(call: &Call, is_hit: impl Fn(usize) -> bool) -> bool {
    call.inputs.iter().flat_map(|input| viewed(input).0).any(is_hit)
}

fn is_permuted_with_unit_axis(call: &Call) -> bool {
    call.inputs.iter().any(|input| {
        matches!(input.view, Some(View::Permute { .. })) && input.storage.shape().contains(&1)
    })
}

pub fn forward(cell: &Scope<'_>) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    if cell.dtype == DType::I64 && cell.is("add_scalar mul_scalar masked_fill pad full") {
        let mutant = Mutant::new("scalar through f64", |trial| {
            let value = trial.call.attrs.whole("value") as f64 as i64;
            let value = if value.unsigned_abs() > 1 << 53 {
                Attr::Int(value)
            } else {
                (value as f64).into()
            };
            trial.given(&with_attr(trial.call, "value", &value))
        });
        mutants.push(mutant.on(&[Family::Range]));
    }
    if !DType::FLOATS.contains(&cell.dtype) || cell.operands().is_empty() || cell.is("cast one_hot")
    {
        return mutants;
    }
    let keeps_signs =
        "neg mul div sqrt floor trunc copysign tanh where cat flip gather pad embedding";
    if cell.is(keeps_signs) {
        let unsigned = |trial: &Trial<'_>| match trial.ideal {
            Outcome::Returned(outputs) => {
                let output = outputs[0].as_ref().unwrap();
                returned(vec![mapped(output, |value| (value.to_f64() + 0.0).into())])
            }
            other => other.clone(),
        };
        mutants.push(Mutant::new("lost sign of zero", unsigned).on(&[Family::Special]));
    }
    if cell.dtype == DType::F64 {
        return mutants;
    }
    let is_spread =
        |call: &Call| call.inputs.iter().any(|i| matches!(i.view, Some(View::Spread { .. })));
    mutants.push(spoiled_if("offset past 2^31", is_spread).on(&[Family::Layout]));
    // The attributes of these ops fix their lengths.
    if cell.is("reshape expand") {
        return mutants;
    }
    if !cell.is("dot outer histc unique") {
        let mutant = spoiled_if("stride of a unit axis", is_permuted_with_unit_axis);
        mutants.push(mutant.on(&[Family::Layout]));
    }
    let mut bands = vec![("length of 257 to 512", 257..=512)];
    // With all its channels and taps, such a convolution takes more steps than a derived case may.
    if cell.dtype == DType::F32 && !cell.is_of("convolution") && !cell.has_no_long_axis() {
        bands.extend([
            ("length of 16,385 to 32,768", 16_385..=32_768),
            ("length past 65,535", 65_536..=usize::MAX),
        ]);
    }
    for (fault, band) in bands {
        let is_hit = move |call: &Call| has_length(call, |length| band.contains(&length));
        mutants.push(spoiled_if(fault, is_hit).on(&[Family::Shape]));
    }
    mutants
}

pub fn backward(cell: &Scope<'_>) -> Vec<Mutant> {
    let as_contiguous = |trial: &Trial<'_>| {
        let mut call = trial.call.clone();
        if let Some(strided) = call.strided_upstream.take() {
            let (shape, positions) = viewed(&strided);
            let in_order = (0..positions.len()).map(|at| at % strided.storage.len());
            call.upstream = Some(picked(&strided.storage, &shape, in_order));
        }
        trial.given(&call)
    };
    // These have no slope, or one result.
    let applies = !cell.is_flat() && !cell.is("dot cast trace");
    let is_tuned = [DType::F16, DType::BF16, DType::F32].contains(&cell.dtype);
    let mutant = Mutant::new("ignored stride of the upstream gradient", as_contiguous);
    Vec::from_iter((applies && is_tuned).then(|| mutant.on(&[Family::Layout])))
}
