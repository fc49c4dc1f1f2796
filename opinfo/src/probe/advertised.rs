//! Checks a library's own answer to "do you support this call?" against what came of the call.

use super::cell_runner::CellRunner;
use super::select::Selector;
use super::tally::Tally;
use super::{CallRunner, ProbeError};
use crate::call::{Call, Outcome, Pass};
use crate::result::{Finding, Status, SymptomKind};
use crate::samples::Sample;

/// The finding of a cell that contradicts the library's answers, if it does.
pub(super) fn check_support(
    cell: &CellRunner<'_>,
    selector: &Selector<'_>,
    tally: &Tally,
    runner: &mut dyn CallRunner,
) -> Result<Option<Finding>, ProbeError> {
    if !cell.judge.answers_support || cell.judge.pass == Pass::Backward {
        return Ok(None);
    }
    let finding = |sample: &Sample, status, symptom, message: String, cause: &str| Finding {
        symptom: Some(symptom),
        samples: vec![sample.name().to_owned()],
        ..Finding::new(status, sample.family(), message, cause.into())
    };
    for (sample, refusal) in tally.refusals() {
        if ask(cell, sample, runner)? == Some(true) {
            let message = format!("the library says that it supports the call: {refusal}");
            let cause = "refuses a call that it says it supports";
            return Ok(Some(finding(
                sample,
                Status::Refused,
                SymptomKind::Advertised,
                message,
                cause,
            )));
        }
    }
    if tally.is_all_right()
        && let Some(sample) = selector.small_basics().next().transpose()?
        && ask(cell, &sample, runner)? == Some(false)
    {
        let message = "the library says that it does not support the call, yet it is right".into();
        let cause = "runs a call that it says it does not support";
        return Ok(Some(finding(&sample, Status::Ok, SymptomKind::Disclaimed, message, cause)));
    }
    Ok(None)
}

/// `None` if the library refuses even the question.
fn ask(
    cell: &CellRunner<'_>,
    sample: &Sample,
    runner: &mut dyn CallRunner,
) -> Result<Option<bool>, ProbeError> {
    let Some(call) = cell.prepare(sample).call else { return Ok(None) };
    let Outcome::Returned(outputs) = runner.run(&Call { asks_support: true, ..call })?.outcome
    else {
        return Ok(None);
    };
    Ok(outputs.iter().flatten().find_map(|answer| answer.as_slice().ok()?.first().copied()))
}
