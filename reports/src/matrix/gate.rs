//! Why the gate failed.

use std::borrow::Cow;

use crate::text::{cell_name, group};
use crate::{Cause, Failure, Results, notes};

/// Why the results are no pass. That they are stale comes first.
pub fn failures(results: &Results) -> Cow<'_, [Failure]> {
    let mut failures = of_the_run(results);
    if let Some(message) = results.staleness() {
        let stale = Failure { trial: String::new(), message, file: None, line: None };
        failures.to_mut().insert(0, stale);
    }
    failures
}

/// The failures that the run recorded. For a file without that record, those that its cells show.
fn of_the_run(results: &Results) -> Cow<'_, [Failure]> {
    if let Some(recorded) = &results.failures {
        return recorded.into();
    }
    let lines = results.cells.iter().flat_map(|cell| {
        let new = cell.findings.iter().filter(|f| f.is_defect() && f.known.is_none());
        let new = new.map(|f| format!("is {} in {}: {}", f.status, f.family, Cause::text_of(f)));
        notes::mismatch(cell).map(String::from).into_iter().chain(new).map(move |text| {
            let name = cell_name(cell.pass, &cell.signature);
            ((&cell.device, &cell.op), format!("{name} {text}"))
        })
    });
    let failure = |((device, op), lines): (_, Vec<String>)| Failure {
        trial: format!("{device}::{op}"),
        message: lines.join("\n"),
        file: None,
        line: None,
    };
    group(lines).into_iter().map(failure).collect()
}

/// `cpu::sum (claims.toml:12)`
pub fn heading(failure: &Failure) -> String {
    match (&failure.file, failure.line) {
        (Some(file), Some(line)) => format!("{} ({file}:{line})", name(failure)),
        _ => name(failure).to_owned(),
    }
}

pub(crate) fn name(failure: &Failure) -> &str {
    if failure.trial.is_empty() { "across trials" } else { &failure.trial }
}
