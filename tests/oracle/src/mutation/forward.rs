//! The faults that are put into forward kernels, and where each applies.

use opinfo_core::probe::Outcome;
use opinfo_core::{Attr, Call, DType, Family, Input, Pass, Scalar, Signature, Tensor, View};

use super::{Mutant, Scope, Trial};
use crate::kernels::{self, Format, Quirk, Style};
use crate::setup::*;
use crate::tensors::{converted, edited, mapped, picked, viewed, with_attr, with_storages};

pub fn mutants(cell: &Scope<'_>) -> Vec<Mutant> {
    [misplaced_elements, ignored_layouts, ignored_attributes, lost_precision, careless_formulas]
        .iter()
        .flat_map(|mutants| mutants(cell))
        .collect()
}

fn with_outputs(outcome: Outcome, change: impl Fn(&Tensor) -> Tensor) -> Outcome {
    match outcome {
        Outcome::Returned(outputs) => returned(outputs.iter().flatten().map(change).collect()),
        other => other,
    }
}

fn editing_outputs(fault: &'static str, edit: fn(&mut [Scalar])) -> Mutant {
    Mutant::new(fault, move |trial| {
        with_outputs(trial.ideal.clone(), |output| edited(output, edit))
    })
}

fn editing_input(fault: &'static str, index: usize, edit: fn(&mut Input)) -> Mutant {
    Mutant::new(fault, move |trial| {
        let mut call = trial.call.clone();
        call.inputs.get_mut(index).map(edit);
        trial.given(&call)
    })
}

/// Swaps the two neighbouring values in the middle, and no others.
pub fn swap_neighbours(values: &mut [Scalar]) {
    if values.len() > 1 {
        let first = (values.len() - 1) / 2;
        values.swap(first, first + 1);
    }
}

fn drop_last(values: &mut [Scalar]) {
    if let Some(last) = values.last_mut() {
        *last = Scalar::Int(0);
    }
}

fn misplaced_elements(cell: &Scope<'_>) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    if !cell.is_constant() || cell.is("isfinite") {
        mutants.push(editing_outputs("zeros", |values| values.fill(Scalar::Int(0))));
        mutants.push(editing_outputs("last result dropped", drop_last));
    }
    // `dot` has one result, and those of `full` are all alike.
    if !cell.is_constant() && !cell.is("dot trace full") {
        mutants.push(editing_outputs("swapped neighbours", swap_neighbours));
    }
    if !cell.is_constant() && !cell.operands().is_empty() {
        let unread = |input: &mut Input| input.storage = edited(&input.storage, drop_last);
        mutants.push(editing_input("last input dropped", 0, unread));
    }
    mutants
}

fn ignored_layouts(cell: &Scope<'_>) -> Vec<Mutant> {
    fn read_as_contiguous(input: &mut Input) {
        let (shape, positions) = viewed(input);
        let in_order = (0..positions.len()).map(|step| (positions[0] + step) % input.storage.len());
        (input.storage, input.view) = (picked(&input.storage, &shape, in_order), None);
    }
    fn read_from_the_start(input: &mut Input) {
        if let Some(View::Narrow { start, .. } | View::Select { index: start, .. }) =
            &mut input.view
        {
            *start = 0;
        }
    }
    let operands = cell.operands().into_iter().enumerate().filter(|_| !cell.is_constant());
    let both = |(index, input): (usize, &Input)| {
        [
            editing_input("ignored stride", index, read_as_contiguous),
            editing_input("ignored offset", index, read_from_the_start),
        ]
        .map(|mutant| mutant.of(&input.name).on(&[Family::Layout]))
    };
    operands.flat_map(both).collect()
}

/// What a kernel that never reads an attribute would take it to be.
fn assumed(name: &str, value: &Attr) -> Option<Attr> {
    let is_factor = [
        "stride", "dilation", "repeats", "groups", "step", "factor", "k", "alpha", "beta", "scale",
        "delta",
    ]
    .contains(&name);
    Some(match value {
        Attr::Sizes(_) if name == "axes" => [0].into(),
        Attr::Sizes(sizes) => vec![usize::from(is_factor || name == "kernel"); sizes.len()].into(),
        Attr::Int(_) if name == "ord" => 2.into(),
        Attr::Int(_) => i64::from(is_factor).into(),
        Attr::Float(_) => f64::from(is_factor).into(),
        Attr::Flag(_) => false.into(),
        _ => return None,
    })
}

fn ignored_attributes(cell: &Scope<'_>) -> Vec<Mutant> {
    let mutant = |(name, first): (&str, &Attr)| {
        let (attr, first) = (name.to_owned(), first.clone());
        let kernel = move |trial: &Trial<'_>| {
            let value = trial.call.attrs.iter().find(|given| given.0 == attr).map(|given| given.1);
            let assumed = value.and_then(|value| assumed(&attr, value)).unwrap_or(first.clone());
            let mut call = with_attr(trial.call, &attr, &assumed);
            if attr == "end" && call.op == "slice" {
                let length = viewed(&call.inputs[0]).0[call.attrs.size("axis")];
                call = with_attr(&call, "end", &length.into());
            }
            if call.op == "permute" {
                let rank = call.inputs[0].storage.shape().len();
                call = with_attr(&call, "axes", &(0..rank).collect::<Vec<_>>().into());
            }
            trial.given(&call)
        };
        Mutant::new("ignored attribute", kernel).of(name)
    };
    let matters = |&(name, _): &(&str, &Attr)| match name {
        // The cell fixes the target of a cast. No integer is NaN or infinite.
        "to" => false,
        "nan" => cell.dtype.is_float(),
        "posinf" | "neginf" => cell.dtype.is_float() && cell.dtype != DType::F8E4M3,
        // These attributes affect only negative inputs.
        "negative_slope" => !cell.is_unsigned(),
        "alpha" if cell.is("elu") => !cell.is_unsigned(),
        _ => true,
    };
    cell.basics[0].attrs.iter().filter(matters).map(mutant).collect()
}

/// Operands and results of the cell's dtype pass through `narrow`.
fn through(fault: &'static str, narrow: DType) -> Mutant {
    Mutant::new(fault, move |trial| {
        let dtype = trial.call.dtype;
        let pass = |tensor: &Tensor| match tensor.dtype() == dtype {
            true => mapped(tensor, |value| value.rounded(narrow)),
            false => tensor.clone(),
        };
        with_outputs(trial.given(&with_storages(trial.call, pass)), pass)
    })
}

fn truncated(trial: &Trial<'_>) -> Outcome {
    let Outcome::Returned(ideal) = trial.ideal else { return trial.ideal.clone() };
    let result = ideal[0].as_ref().unwrap().dtype();
    let widen =
        |t: &Tensor| if t.dtype().is_float() { converted(t, DType::F64) } else { t.clone() };
    let call = Call { dtype: DType::F64, ..with_storages(trial.call, widen) };
    let with = trial.signature.with.keys().map(|role| (role.clone(), DType::F64)).collect();
    let in_f64 = trial.prober.judge(Pass::Forward, &Signature { dtype: DType::F64, with });
    with_outputs(outcome(in_f64.ideal_outputs(&call)), |exact| {
        let cut = exact.to_f64().into_iter().map(|value| Format::of(result).truncate(value));
        Tensor::from_scalars(result, exact.shape(), cut)
    })
}

fn lost_precision(cell: &Scope<'_>) -> Vec<Mutant> {
    use DType::*;
    let mut mutants = Vec::new();
    // Classes, bins and ones are too small to lose precision, and a cast to a narrower float
    // loses more than the mutant does.
    let narrows =
        cell.is("cast") && cell.result.is_float() && cell.result.size() < cell.dtype.size();
    if !cell.ignores_magnitude()
        && !cell.is_constant()
        && !cell.is("one_hot bincount eye")
        && !narrows
    {
        // These ops give bounded results, or take their values from f64 attributes.
        let small = cell.result.is_float() || cell.is("clamp hardtanh frac arange full linspace");
        // These ops interpolate, which no kernel does in integers.
        let small = small
            || cell.is("upsample_linear1d upsample_bilinear2d upsample_trilinear3d grid_sample");
        mutants.extend(match cell.dtype {
            F32 => Some(through("f32 through bf16", BF16)),
            F64 => Some(through("f64 through f32", F32)),
            I64 | U64 if !small => Some(through("i64 through f64", F64)),
            I32 | U32 if !small => Some(through("i32 through f32", F32)),
            _ => None,
        });
    }
    // Truncation shows only over many results. These ops round few, and a user's op may list only
    // small cases. The bound on a matrix is one on its norm, which holds several roundings.
    let has_few_results =
        cell.is("dot angle nll_loss linear_cross_entropy ctc_loss") || cell.is_of("own linalg");
    // These casts round nothing. That includes bf16 to f16, since f16 has more digits.
    let widens =
        cell.is("cast") && (cell.dtype.size() == 1 || [cell.result, BF16].contains(&cell.dtype));
    if [F16, BF16].contains(&cell.result) && !cell.never_rounds() && !widens && !has_few_results {
        let families = &[Family::Basic, Family::Range, Family::Shape];
        mutants.push(Mutant::new("truncation", truncated).on(families));
    }
    mutants
}

/// A mutant that runs a kernel of `kernels` in a faulty style. Its unmutated form is the same
/// kernel in a careful style.
fn restyled(fault: &'static str, faulty: Style, careful: Style) -> Mutant {
    let kernel = |style| move |trial: &Trial<'_>| returned(kernels::run(trial.call, style).0);
    Mutant { unmutated: Some(Box::new(kernel(careful))), ..Mutant::new(fault, kernel(faulty)) }
}

fn careless_formulas(cell: &Scope<'_>) -> Vec<Mutant> {
    let (dtype, mut mutants) = (cell.dtype, Vec::new());
    if !dtype.is_float() {
        return mutants;
    }
    let has_only_short_sums =
        cell.has_no_long_axis() || cell.is("outer kron cross batch_norm local_response_norm");
    let adds = cell.is_of("linear convolution normalization loss") && !has_only_short_sums
        || cell.is(
            "sum mean var std vector_norm logsumexp cumsum softmax log_softmax avg_pool1d avg_pool2d \
             adaptive_avg_pool2d scaled_dot_product_attention embedding_bag index_add scatter_add",
        );
    if adds && cell.has_kernel() && dtype.size() < 4 {
        let narrow = restyled("narrow accumulator", Style::narrow(dtype), Style::stepwise(dtype));
        mutants.push(narrow.on(&[Family::Long]));
    }
    let wide = Style::wide(dtype);
    let quirky = |fault, quirk| restyled(fault, Style { quirk, ..wide }, wide);
    let has_epsilon_in_root = !cell.is("normalize local_response_norm");
    if cell.is_of("normalization") && has_epsilon_in_root && cell.has_kernel() {
        mutants.push(quirky("misplaced epsilon", Quirk::EpsilonOutsideRoot));
    }
    if cell.is("softmax log_softmax logsumexp logaddexp cross_entropy scaled_dot_product_attention")
    {
        mutants.push(quirky("no max subtraction", Quirk::NoMaxSubtraction));
    }
    if cell.is("solve inv det") {
        mutants.push(quirky("no pivoting", Quirk::NoPivoting));
    }
    // These ops treat NaN as they do zero, or never get a NaN, or have no defined result for one.
    let to_integer = cell.is("cast") && !cell.result.is_float() && cell.result != DType::Bool;
    let has_no_nan = cell.is_of("linalg fft")
        || cell.is(
            "sign signbit isinf imag polar one_hot arange full eye linspace topk_softmax nansum mode \
             unique isin binary_cross_entropy ctc_loss",
        );
    if !has_no_nan && !to_integer {
        let number = |value: Scalar| if value.to_f64().is_nan() { Scalar::Int(0) } else { value };
        let lose = move |trial: &Trial<'_>| {
            let outcome = trial.given(&with_storages(trial.call, |input| mapped(input, number)));
            with_outputs(outcome, |output| mapped(output, number))
        };
        mutants.push(Mutant::new("lost NaN", lose).on(&[Family::Special]));
    }
    mutants
}
