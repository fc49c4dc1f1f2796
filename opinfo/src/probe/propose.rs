//! Finds a convention or a limit under which a failing sample would be no defect.
//!
//! A proposal rests on one call. The harness confirms it on whole cells before anyone sees it.

use super::infer::Observation;
use crate::backend::conventions::{
    Choice, DivisionByZero, Halves, NanInMax, NanInSort, Overflow, Promotion, RemainderSign,
};
use crate::call::{Attr, Call, Family, Outcome};
use crate::declare::Limit;
use crate::judge::{CellJudge, Failure, Symptom, Verdict};
use crate::op::{Case, RoleKind};
use crate::result::Proposal;
use crate::samples::Sample;
use crate::tensor::DType;

/// A larger sample would take too long to judge under every convention.
const MOST_ELEMENTS: usize = 20_000;

/// What would explain how `sample` failed, when it was sent as `call`.
pub(super) fn for_failure(
    judge: &CellJudge<'_>,
    sample: &Sample,
    call: &Call,
    failure: &Failure,
    outcome: &Outcome,
) -> Option<Proposal> {
    let is_invalid = sample.family() == Family::Invalid;
    let candidates = match (&failure.symptom, outcome) {
        (Symptom::OutputCount, Outcome::Returned(outputs)) => {
            let is_short = (1..judge.op.interface.outputs.len()).contains(&outputs.len());
            return is_short.then(|| Proposal::Limit(Limit::outputs(outputs.len()).into()));
        }
        (Symptom::Accepted, _) if is_invalid => {
            let defines = Choice::Defines(vec![sample.name().to_owned()]);
            return can_be_defined(sample.name()).then_some(Proposal::Choice(defines));
        }
        (Symptom::Stopped(_), _) => vec![
            Choice::TakesEmpty(false),
            Choice::RefusesByPanic(true),
            Choice::IntegerOverflow(Overflow::Undefined),
        ],
        (Symptom::Value | Symptom::LostNan | Symptom::NotFinite | Symptom::Shape, _) => {
            of_values(judge)
        }
        _ => return None,
    };
    let explains = |choice: &Choice| {
        let other = judge.with(choice.clone());
        !is_invalid && !other.reference.is_defined_for(sample)
            || other.verdict(sample, call, outcome).is_ok_and(|v| !matches!(v, Verdict::Failed(_)))
    };
    let mut candidates = candidates.into_iter().filter(|_| sample.elements() <= MOST_ELEMENTS);
    candidates.find(explains).map(Proposal::Choice)
}

/// No library can mean anything by operands that do not fit each other, or by an axis that is not
/// there. Taking those stays a defect.
fn can_be_defined(sample: &str) -> bool {
    !sample.ends_with("mismatch") && sample != "no-such-axis"
}

/// The choices that change values. Those that fix another answer come before those that allow more.
fn of_values(judge: &CellJudge<'_>) -> Vec<Choice> {
    let now = judge.dtypes().conventions();
    let mut choices = vec![
        Choice::Halves(Halves::AwayFromZero),
        Choice::Halves(Halves::ToEven),
        Choice::Remainder(RemainderSign::Dividend),
        Choice::Remainder(RemainderSign::Divisor),
        Choice::NearestByCentres(!now.nearest_by_centres),
        Choice::CausalFromEnd(!now.causal_from_end),
        Choice::NanInSort(NanInSort::Last),
        Choice::IntegerOverflow(Overflow::Saturates),
        Choice::DivisionByZero(DivisionByZero::Undefined),
        Choice::NanInMax(NanInMax::Loses),
        Choice::NanInMax(NanInMax::Undefined),
        Choice::FlushesOperands(true),
    ];
    if judge.op.is_quantized() || judge.dtypes().role_dtype(RoleKind::Floats).is_some() {
        choices.push(Choice::QuantizesActivations(DType::I8));
    }
    if !judge.signature.with.is_empty() {
        choices.extend([Promotion::NumPy, Promotion::PyTorch].map(Choice::Promotion));
    }
    let present = now.choices();
    choices.retain(|choice| !present.contains(choice));
    choices
}

/// A limit that leaves out a `basic` sample that the cell refused, and none that it took.
pub(super) fn for_refusals(observations: &[Observation]) -> Option<Proposal> {
    let (refused, taken): (Vec<_>, Vec<_>) = observations.iter().partition(|seen| seen.refused);
    let taken = Vec::from_iter(taken.into_iter().map(|seen| &seen.case));
    let mut basics = refused.iter().map(|seen| &seen.case).filter(|c| c.family == Family::Basic);
    let limit = basics.find_map(|case| {
        let explains =
            |limit: &Limit| !limit.admits(case) && taken.iter().all(|taken| limit.admits(taken));
        limits_on(case, &taken).into_iter().find(explains)
    });
    Some(Proposal::Limit(limit?.into()))
}

/// The limits that could be meant by refusing a case and taking others.
fn limits_on(refused: &Case, taken: &[&Case]) -> Vec<Limit> {
    let mut limits = vec![Limit::same_shapes()];
    for (name, value) in refused.attrs.iter() {
        let mut values: Vec<Attr> = Vec::new();
        for value in taken.iter().filter_map(|case| case.attrs.find(name)) {
            values.extend((!values.contains(value)).then(|| value.clone()));
        }
        let is_axis = matches!(name, "axis" | "axes");
        limits.extend(is_axis.then(|| Limit::last_axis(name)));
        if let Attr::Sizes(_) = value {
            limits.push(if is_axis { Limit::single_axis(name) } else { Limit::uniform(name) });
        }
        if values.len() == 1 || !values.is_empty() && matches!(value, Attr::Text(_)) {
            limits.push(Limit::one_of(name, values));
        }
    }
    limits.extend(refused.operands.iter().map(|slot| Limit::without(&slot.operand.name)));
    let of_taken = taken.iter().take(1).flat_map(|case| &case.operands);
    limits.extend(of_taken.map(|slot| Limit::always(&slot.operand.name)));
    limits
}
