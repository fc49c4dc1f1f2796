//! Defects that are not known, and known ones that are gone.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, Finding, Pass, Status, SymptomKind};
use opinfo_reports::text::{count, list, short_list};

use super::{LONGEST_LIST, Paragraph, claim_source, constraints, hints, name_of};
use crate::claims::file::Claims;
use crate::claims::gate::{Defect, Stale, Verdict};
use crate::run::Session;
use crate::suite::scope::{Scope, With, merge};

/// The most lines, and the most characters of each, that are shown of one text from a kernel.
const EXCERPT: (usize, usize) = (12, 400);

/// The defects with one status and cause, worst first.
pub(super) fn by_cause<'a, 'c>(
    defects: &'a [Defect<'c>],
) -> BTreeMap<(Status, String), Vec<&'a Defect<'c>>> {
    let mut causes = BTreeMap::<_, Vec<_>>::new();
    for defect in defects {
        causes.entry((defect.finding.status, defect.cause())).or_default().push(defect);
    }
    causes
}

/// The cells of some defects, each once.
pub(super) fn cells_of<'c>(defects: &[&Defect<'c>]) -> Vec<&'c Cell> {
    let mut cells: Vec<&Cell> = defects.iter().map(|defect| defect.cell).collect();
    cells.dedup_by(|a, b| std::ptr::eq(*a, *b));
    cells
}

/// A paragraph for each cause among the defects of one trial.
pub(super) fn unknown(session: &Session, verdict: &Verdict<'_>) -> Vec<Paragraph> {
    let paragraph = |((status, cause), defects): ((Status, String), Vec<&Defect<'_>>)| {
        let cells = cells_of(&defects);
        let Cell { device, op, .. } = cells[0];
        let claimed = session.claims.claimed(device, op, &session.conditions.machine);
        let is_blessed = session.settings.bless.is_some() && !session.claims.is_in_code(device, op);
        let is_claimed = |cell: &Cell| {
            cell.workaround.is_some()
                || is_blessed && cell.works == Some(true)
                || claimed.contains(&(cell.pass, cell.signature.clone()))
        };
        let shown = defects.iter().min_by_key(|d| (!is_claimed(d.cell), d.finding.family));
        let shown = shown.expect("a cause has a defect");

        let failed: usize = defects.iter().map(|defect| defect.samples.len()).sum();
        let names = short_list(cells.iter().map(|cell| name_of(cell)), LONGEST_LIST);
        let is_damage = shown.finding.symptom == Some(SymptomKind::Damage);
        let mut lines = vec![match status {
            _ if is_damage => format!("{op} on {device} damages its worker in {names}."),
            Status::Refused => {
                format!("{op} on {device} is refused in {names}, which the device advertises.")
            }
            Status::Ok => format!("{op} on {device} works in {names}, which the device disclaims."),
            _ => format!(
                "{op} on {device} {} in {names}, {} ({failed} of {}).",
                verb(status),
                standing(&cells, is_claimed),
                count(cells.iter().map(|cell| cell.samples).sum(), "sample"),
            ),
        }];
        let families: BTreeSet<_> = defects.iter().map(|defect| defect.finding.family).collect();
        lines.push(format!("cause: {cause} (in {})", list(families)));
        if shown.samples.len() < shown.finding.samples.len() {
            let new = short_list(&shown.samples, LONGEST_LIST);
            lines.push(format!("new beside a known defect: {new}"));
        }
        if cells.len() > 1 {
            lines.push(format!("for example in {}:", name_of(shown.cell)));
        }
        lines.extend(details(shown.finding));
        if shown.cell.cut_short {
            lines.push("some samples were not sent, as their like crashed or hung".into());
        }
        if let Some(used) = shown.cell.workaround.as_ref().filter(|used| used.helps()) {
            lines.push(format!("by way of the workaround {:?}", used.name));
        }
        if status == Status::Partial && !shown.cell.inferred.is_empty() {
            let only_when = constraints::only_when(&shown.cell.inferred);
            lines.push(format!("it {only_when}, as fresh samples confirm"));
        }
        lines.push(format!("--> {}", session.catalog().ops[op].source));
        let missing = verdict.missing_constraints.iter();
        let missing: Vec<_> = missing.filter(|m| defects.iter().any(|d| m.explains(d))).collect();
        lines.extend(match missing.is_empty() {
            true => {
                let (group, conventions) =
                    (session.catalog().ops[op].group, &session.suite.conventions);
                let other = hints::other_fix(shown.cell, shown.finding, group, conventions);
                [format!("fix: {}", fix(shown))]
                    .into_iter()
                    .chain(other.map(|fix| format!("or: {fix}")))
                    .collect()
            }
            false => constraints::fix(session, &missing),
        });
        // One cell alone shows no damage.
        if !is_damage {
            lines.push(format!("rerun: {}", rerun(session, shown)));
        }
        Paragraph::new(&lines.join("\n  "), claim_source(session, shown.cell))
    };
    by_cause(&verdict.defects).into_iter().map(paragraph).collect()
}

fn fix(defect: &Defect<'_>) -> &'static str {
    match defect.finding.status {
        _ if !defect.cell.disclaimed.is_empty() => {
            "refuse the dtype or advertise it, or record one [[known]] entry with `disclaimed = true`"
        }
        Status::Refused => "add the kernel, or record the gap in a [[known]] entry",
        _ => "mend the kernel, or record the defect in a [[known]] entry",
    }
}

fn verb(status: Status) -> &'static str {
    match status {
        Status::Hung => "hung",
        Status::Crashed => "crashed",
        Status::Panicked => "panicked",
        Status::Imprecise => "is imprecise",
        Status::Partial => "is partial",
        _ => "is wrong",
    }
}

fn standing(cells: &[&Cell], is_claimed: impl Fn(&Cell) -> bool) -> String {
    let claimed: Vec<_> =
        cells.iter().filter(|cell| is_claimed(cell)).map(|c| name_of(c)).collect();
    match claimed.len() {
        0 => "which it does not claim".into(),
        all if all == cells.len() => "which it claims".into(),
        _ => format!("of which it claims {}", short_list(claimed, LONGEST_LIST)),
    }
}

/// The command that shows a defect again. One that names no sample may need the trial's other cells.
fn rerun(session: &Session, defect: &Defect<'_>) -> String {
    let Cell { device, op, .. } = defect.cell;
    let Some(name) = defect.samples.first() else { return session.trial_command(device, op) };
    let sample = format!("{}/{}/{name}", name_of(defect.cell), defect.finding.family);
    session.rerun_command(device, op, &sample)
}

/// What was seen, as lines to be indented.
pub(super) fn details(finding: &Finding) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(smallest) = &finding.smallest {
        lines.extend(excerpt(&format!("smallest input: {smallest}"), "", "  "));
    }
    let evidence = finding.evidence.join("; ");
    let seen = [&*finding.message, &evidence].into_iter().filter(|text| !text.is_empty());
    lines.extend(excerpt(&seen.collect::<Vec<_>>().join(": "), "", "| "));
    if !finding.printed.trim().is_empty() {
        lines.push("it printed:".into());
        lines.extend(excerpt(&finding.printed, "| ", "| "));
    }
    lines
}

/// The margins keep a kernel's lines from passing for ours.
fn excerpt(text: &str, first_margin: &str, margin: &str) -> Vec<String> {
    let (most_lines, most_chars) = EXCERPT;
    let all: Vec<&str> = text.trim().lines().collect();
    let line = |(place, line): (usize, &&str)| {
        let margin = if place == 0 { first_margin } else { margin };
        match line.char_indices().nth(most_chars) {
            Some((end, _)) => format!("{margin}{}...", &line[..end]),
            None => format!("{margin}{line}"),
        }
    };
    let mut lines: Vec<String> = all.iter().enumerate().take(most_lines).map(line).collect();
    if all.len() > most_lines {
        lines.push(format!("({} more in the result file)", count(all.len() - most_lines, "line")));
    }
    lines
}

pub fn stale(claims: &Claims, stale: &Stale) -> Paragraph {
    let known = &claims.known[stale.entry];
    let gone = merge(stale.units.clone()).iter().map(place).collect::<Vec<_>>().join("; ");
    let text = format!(
        "a known defect is stale: it no longer occurs in {gone}.\n  known as: {}\n  --> {}\n  \
         fix: take that out of the entry, as OPINFO_BLESS=claims does",
        opinfo_reports::text::neutral(&known.reason),
        known.source
    );
    Paragraph::new(&text, &known.source)
}

/// `sum on cpu in f16, bf16`
pub(super) fn place(scope: &Scope) -> String {
    let mut text = scope.ops.as_ref().map_or("any op".into(), list);
    text.extend(scope.devices.iter().map(|devices| format!(" on {}", list(devices))));
    text.extend(scope.dtypes.iter().map(|dtypes| format!(" in {}", list(dtypes))));
    if let With::Roles(roles) = &scope.with {
        text.extend(roles.iter().map(|(role, dtypes)| format!(" with {role} {}", list(dtypes))));
    }
    if scope.passes.contains(&Pass::Backward) {
        text += &format!(" ({})", list(&scope.passes));
    }
    text
}
