//! The lines with which a run ends.

use std::collections::BTreeSet;
use std::path::PathBuf;

use opinfo_core::{Cell, Need, Status};
use opinfo_reports::text::{count, list, neutral, short_list};
use opinfo_reports::{Results, terminal};

use super::{BLESSED_IN_CI, defects, hides_defects, name_of, safe, workarounds};
use crate::claims::UNSTEADY;
use crate::claims::bless::Bless;
use crate::run::{Ending, Session};

const MOST_OPS: usize = 6;
const MOST_CAUSES: usize = 8;

pub fn summary(session: &Session, ending: &Ending<'_>) -> String {
    let mut lines = Vec::new();
    // One sample needs no grid, and under nextest only the last process has one to show.
    let has_grid = |results: &&Results| {
        session.settings.cell.is_none() && (session.nextest_run.is_none() || results.is_whole())
    };
    lines.extend(ending.results.filter(has_grid).map(terminal::summary));
    for stale in &ending.stale_across_trials {
        lines
            .push(format!("the gate fails, since {}\n", defects::stale(ending.claims, stale).text));
    }
    if session.settings.cell.is_some() {
        lines.extend(ending.cells.iter().filter(|cell| !fails(ending, cell)).map(observed));
    }
    if let Some(results) = ending.results {
        lines.push(tally(results, ending.cells));
        lines.extend(problems(ending).into_iter().map(|line| format!("  {line}")));
        lines.extend(partial(results));
    }
    if !ending.reports.is_empty() {
        lines.push(format!("wrote {}", paths(&ending.reports)));
    }
    if session.settings.bless.is_some() {
        lines.push(match ending.blessed.is_empty() {
            true => "blessing changed nothing".into(),
            false => format!("blessed {}", paths(&ending.blessed)),
        });
        lines.extend(ending.changes.iter().map(|change| format!("  {change}")));
        lines.extend(unsteady(ending));
        lines.extend(
            (session.is_ci && !ending.blessed.is_empty()).then(|| BLESSED_IN_CI.to_owned()),
        );
    }
    if let Some(defect) = ending.verdict.defects.first().filter(|_| hides_defects(session)) {
        let command = session.trial_command(&defect.cell.device, &defect.cell.op);
        lines.push(format!("to read the defects of an op, run it alone:\n  {command}"));
    }
    lines.extend(advice(session, ending));
    safe(&lines.join("\n")) + "\n"
}

pub(super) fn paths<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    paths.into_iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

/// Blessing never writes `sometimes`, and without it such an entry goes stale on a lucky run.
fn unsteady(ending: &Ending<'_>) -> Option<String> {
    let mut known = ending.claims.known.iter();
    known.any(|known| known.reason == UNSTEADY && !known.sometimes).then(|| {
        format!("add `sometimes = true` to each known entry with the reason \"{UNSTEADY}\"")
    })
}

fn fails(ending: &Ending<'_>, cell: &Cell) -> bool {
    ending.verdict.defects.iter().any(|defect| std::ptr::eq(defect.cell, cell))
}

/// Whoever asks for one sample wants to see it, even if its defect is known.
fn observed(cell: &Cell) -> String {
    let Cell { op, device, status, passed, samples, .. } = cell;
    let samples = count(*samples, "sample");
    let name = name_of(cell);
    let mut lines =
        vec![format!("{op} on {device} in {name}: {status} ({passed} of {samples} right)")];
    for finding in cell.findings.iter().filter(|finding| finding.is_defect()) {
        lines.extend(finding.known.iter().map(|reason| format!("known as: {}", neutral(reason))));
        lines.extend(defects::details(finding));
    }
    lines.join("\n  ")
}

fn tally(results: &Results, cells: &[Cell]) -> String {
    let statuses = Status::ALL.iter().rev().filter_map(|status| {
        let number = cells.iter().filter(|cell| cell.status == *status).count();
        (number > 0).then(|| format!("{number} {status}"))
    });
    let skipped = Some(results.skipped.len()).filter(|&number| number > 0);
    let mut text = format!("{} {}: ", results.backend, neutral(&results.version));
    text += &count(cells.len(), "cell");
    if !cells.is_empty() {
        text += &format!(" ({})", list(statuses));
    }
    text + &skipped.map(|number| format!(", {number} skipped")).unwrap_or_default()
}

fn ops(cells: &[&Cell]) -> String {
    short_list(cells.iter().map(|cell| &cell.op).collect::<BTreeSet<_>>(), MOST_OPS)
}

fn problems(ending: &Ending<'_>) -> Vec<String> {
    let verdict = &ending.verdict;
    let mut lines = Vec::new();
    for (change, cells) in [("add", &verdict.add), ("remove", &verdict.remove)] {
        if !cells.is_empty() {
            lines.push(format!("{} to {change}: {}", count(cells.len(), "claim"), ops(cells)));
        }
    }
    let causes = defects::by_cause(&verdict.defects);
    for ((status, cause), defects) in causes.iter().take(MOST_CAUSES) {
        let cells = defects::cells_of(defects);
        let number = count(cells.len(), "cell");
        lines.push(format!("new defect in {number} of {} ({status}): {cause}", ops(&cells)));
    }
    if causes.len() > MOST_CAUSES {
        let rest = count(causes.len() - MOST_CAUSES, "more new defect");
        lines.push(format!("{rest}: see the report"));
    }
    let grown: Vec<&Cell> = verdict.grown.iter().map(|growth| growth.cell).collect();
    if !grown.is_empty() {
        lines.push(format!("a known defect has spread or grown in {}", ops(&grown)));
    }
    let unjudged: Vec<&Cell> =
        ending.cells.iter().filter(|c| c.claimed && c.is_unjudged()).collect();
    if !unjudged.is_empty() {
        let cells = count(unjudged.len(), "cell");
        lines.push(format!("{cells} claimed as \"runs, not judged\": {}", ops(&unjudged)));
    }
    if !verdict.unrecorded.is_empty() {
        lines.push(format!(
            "until a whole run is blessed, known defects can grow unseen in {}",
            ops(&verdict.unrecorded)
        ));
    }
    if !verdict.stale.is_empty() {
        lines.push(count(verdict.stale.len(), "stale known defect"));
    }
    let constraints = [
        (verdict.missing_constraints.len(), "missing constraint"),
        (verdict.stale_constraints.len(), "stale constraint"),
    ];
    lines.extend(constraints.iter().filter(|c| c.0 > 0).map(|&(number, noun)| count(number, noun)));
    lines.extend(workarounds::summary(ending.cells, ops));
    let findings = ending.cells.iter().flat_map(|cell| &cell.findings);
    let known: BTreeSet<_> = findings.filter_map(|finding| finding.known.as_ref()).collect();
    if !known.is_empty() {
        lines.push(count(known.len(), "known defect"));
    }
    lines
}

pub(super) fn partial(results: &Results) -> Option<String> {
    let missing = Some(results.missing.len()).filter(|&number| number > 0);
    let missing = missing.map(|number| format!("{} not run", count(number, "trial")));
    let absent = results.found_no_device().then(|| "no device is present".to_owned());
    let why = list(results.narrowed.iter().cloned().chain(missing).chain(absent));
    (!results.is_whole()).then(|| format!("this is only part of a run: {why}"))
}

/// The one command that mends as much as blessing can.
fn advice(session: &Session, ending: &Ending<'_>) -> Option<String> {
    let Ending { verdict, claims, .. } = ending;
    let in_file = |need: Need| {
        let mut faults = verdict.workarounds.iter().filter(|fault| fault.need == need);
        faults.any(|fault| claims.workarounds[fault.workaround].entry.is_some())
    };
    let mut mismatches = verdict.add.iter().chain(&verdict.remove);
    let needs_mending = mismatches.any(|cell| !claims.is_in_code(&cell.device, &cell.op))
        || !verdict.stale.is_empty()
        || !verdict.unjudged.is_empty()
        || !verdict.unrecorded.is_empty() && !session.conditions.narrowed
        || verdict
            .stale_constraints
            .iter()
            .any(|s| claims.constraints[s.constraint].entry.is_some())
        || in_file(Need::Obsolete)
        || !ending.stale_across_trials.is_empty()
        || session.outdated_support.get().is_some();
    let has_defects = verdict.defects.iter().any(|defect| !verdict.needs_code(defect, claims))
        || !verdict.grown.is_empty()
        || in_file(Need::Insufficient)
        || in_file(Need::Lossy);
    let can_record = !session.conditions.reseeded && session.turned_off.is_empty();
    let (level, purpose) = if has_defects && can_record {
        let also = if needs_mending {
            " and mend the claims (`claims` in place of `all` only mends)"
        } else {
            ""
        };
        (Bless::All, format!("once you have read the defects, to record them{also}"))
    } else {
        (needs_mending.then_some(Bless::Claims)?, "to mend the claims".to_owned())
    };
    Some(format!("{purpose}:\n  {}", session.bless_command(level)))
}
