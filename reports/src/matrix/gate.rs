//! Lists the reasons why a run's gate failed.

use std::borrow::Cow;

use opinfo_core::Cell;

use super::causes::Cause;
use super::notes;
use crate::results::{GateFailure, Results, trial_name};
use crate::text::{cell_name, count, group, short_list};

/// Every reason why these results are not a pass. If they are stale or of an interrupted run, that
/// reason comes first.
pub fn failures(results: &Results) -> Cow<'_, [GateFailure]> {
    let mut failures = match &results.failures {
        Some(recorded) => Cow::from(recorded),
        None => Cow::from(infer_from_cells(&results.cells)),
    };
    for message in [interruption(results), results.staleness()].into_iter().flatten() {
        let of_run = GateFailure { trial: String::new(), message, file: None, line: None };
        failures.to_mut().insert(0, of_run);
    }
    failures
}

fn interruption(Results { interrupted, .. }: &Results) -> Option<String> {
    let (number, names) = (count(interrupted.len(), "trial"), short_list(interrupted, 6));
    (!interrupted.is_empty())
        .then(|| format!("the run was interrupted, with {number} unfinished: {names}"))
}

/// For a file that does not record its failures: each trial with a cell that differs from its claim,
/// or with a defect that no known entry excuses.
fn infer_from_cells(cells: &[Cell]) -> Vec<GateFailure> {
    let lines = cells.iter().flat_map(|cell| {
        let new = cell.findings.iter().filter(|f| f.is_defect() && f.known.is_none());
        let new = new.map(|f| format!("is {} in {}: {}", f.status, f.family, Cause::text_of(f)));
        notes::mismatch(cell).map(String::from).into_iter().chain(new).map(move |problem| {
            let name = cell_name(cell.pass, &cell.signature);
            ((&*cell.device, &*cell.op), format!("{name} {problem}"))
        })
    });
    let failure = |((device, op), lines): (_, Vec<String>)| GateFailure {
        trial: trial_name(device, op),
        message: lines.join("\n"),
        file: None,
        line: None,
    };
    group(lines).into_iter().map(failure).collect()
}

/// The failed test and the line at fault: `cpu::sum (claims.toml:12)`.
pub fn heading(failure: &GateFailure) -> String {
    match (&failure.file, failure.line) {
        (Some(file), Some(line)) => format!("{} ({file}:{line})", test_name(failure)),
        _ => test_name(failure).to_owned(),
    }
}

/// The name that a failure is listed under.
pub fn test_name(failure: &GateFailure) -> &str {
    if failure.trial.is_empty() { "across trials" } else { &failure.trial }
}
