//! Decides whether one cell was broken, lost, fixed or gained, and why.

use opinfo_core::{Cell, Finding, Status};
use opinfo_reports::matrix::{Cause, Effect, Grade, InputKind, Mark, notes};
use opinfo_reports::text::list;

use super::growth::Growth;
use super::side::{CellKey, Side};

/// The worst kind sorts first. A cell that changed in several ways counts as the worst of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Broken,
    Lost,
    Fixed,
    Gained,
}

impl ChangeKind {
    pub const ALL: [Self; 4] = [Self::Broken, Self::Lost, Self::Fixed, Self::Gained];

    pub fn is_regression(self) -> bool {
        matches!(self, Self::Broken | Self::Lost)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Lost => "lost",
            Self::Fixed => "fixed",
            Self::Gained => "gained",
        }
    }

    fn because(self, why: impl Into<String>) -> Change {
        Change { kind: self, why: why.into() }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub kind: ChangeKind,
    /// A phrase for the reader. It is empty if the marks say it all.
    pub why: String,
}

/// How a cell changed from `old` to `new`, if it did.
pub fn classify(old: &Side<'_>, new: &Side<'_>, key: CellKey<'_>) -> Option<Change> {
    let (before, after) = (old.cell(key), new.cell(key));
    let runs = |cell: &&Cell| Mark::of_cell(cell).grade != Grade::Refused;
    match (before.filter(runs), after.filter(runs)) {
        (Some(before), Some(after)) => {
            let changes = [
                change_in_defects(old, new, before, after),
                change_in_requirements(before, after),
                change_in_judging(before, after),
            ];
            changes.into_iter().flatten().min()
        }
        // A cell that refuses ordinary input can still have defects on edge cases.
        (None, None) => change_in_defects(old, new, before?, after?),
        (None, Some(after)) => Some(started_to_run(after)),
        (Some(before), None) => stopped_running(before, after),
    }
}

fn started_to_run(after: &Cell) -> Change {
    match Mark::of_cell(after).grade {
        Grade::Wrong | Grade::Fails => ChangeKind::Broken.because(worst_cause(after)),
        Grade::Unchecked => ChangeKind::Gained.because(notes::describe(after)),
        _ => ChangeKind::Gained.because(list(notes::reasons_for_mark(after))),
    }
}

/// `after` is the refused cell, or `None` if the new run does not cover it.
fn stopped_running(before: &Cell, after: Option<&Cell>) -> Option<Change> {
    // A refusal is better than a wrong answer, a crash, a hang or a panic. But where a cell refused
    // only some input before, refusing all of it is a loss.
    let is_worse_than_refusal =
        |effect: &Effect| effect.input == InputKind::Ordinary && effect.status <= Status::Panicked;
    if Effect::of_cell(before).iter().any(is_worse_than_refusal) {
        return after.map(|_| ChangeKind::Fixed.because(worst_cause(before)));
    }
    let refusal = after.and_then(notes::refusal);
    Some(ChangeKind::Lost.because(refusal.map_or("", |finding| &finding.message)))
}

fn change_in_defects(
    old: &Side<'_>,
    new: &Side<'_>,
    before: &Cell,
    after: &Cell,
) -> Option<Change> {
    let (appeared, vanished) = (defects_only_in(after, before), defects_only_in(before, after));
    let replaces_worse = |defect: &Finding| {
        vanished.iter().any(|gone| gone.family == defect.family && rank(gone) < rank(defect))
    };
    let regression = appeared
        .iter()
        .find(|defect| old.got_samples_of(before, defect.family, new) && !replaces_worse(defect));
    let fix = vanished.iter().find(|defect| new.got_samples_of(after, defect.family, old));
    let describe = |defect: &&Finding| {
        format!("{} in {}: {}", defect.status, defect.family, Cause::text_of(defect))
    };
    // Single samples can be compared only if both runs sent the same ones to the same library.
    let is_comparable = old.results.backend == new.results.backend && old.sent_same_samples(new);
    let growth = |milder, worse| is_comparable.then(|| Growth::between(milder, worse)).flatten();

    // Regressions come first, so that a fix in one family cannot hide a defect in another.
    let broken = regression.map(describe).or_else(|| Some(growth(before, after)?.as_regression()));
    let fixed = || fix.map(describe).or_else(|| Some(growth(after, before)?.as_fix()));
    match broken {
        Some(why) => Some(ChangeKind::Broken.because(why)),
        None => fixed().map(|why| ChangeKind::Fixed.because(why)),
    }
}

/// A cell that needs a new workaround or constraint has lost something, though it still works.
fn change_in_requirements(before: &Cell, after: &Cell) -> Option<Change> {
    let needs_workaround = |cell: &Cell| cell.workaround.as_ref().is_some_and(|used| used.helps());
    let constraint_only_in = |cell: &Cell, other: &Cell| {
        let mut constraints = cell.constraints.iter().map(|used| &used.constraint);
        let extra =
            constraints.find(|c| other.constraints.iter().all(|used| used.constraint != **c));
        extra.map(ToString::to_string)
    };
    match (needs_workaround(before), needs_workaround(after)) {
        (false, true) => return Some(ChangeKind::Lost.because("it now needs a workaround")),
        (true, false) => {
            return Some(ChangeKind::Gained.because("it needs no workaround any more"));
        }
        _ => {}
    }
    if let Some(added) = constraint_only_in(after, before) {
        return Some(ChangeKind::Lost.because(format!("it now works only when {added}")));
    }
    let removed = constraint_only_in(before, after)?;
    Some(ChangeKind::Gained.because(format!("it no longer needs that {removed}")))
}

fn change_in_judging(before: &Cell, after: &Cell) -> Option<Change> {
    match (before.is_unjudged(), after.is_unjudged()) {
        (false, true) => Some(ChangeKind::Broken.because("its results are no longer judged")),
        (true, false) => Some(ChangeKind::Gained.because("its results are now judged")),
        _ => None,
    }
}

/// The defects of `cell` for which `other` has none of the same family and rank, worst first.
fn defects_only_in<'c>(cell: &'c Cell, other: &Cell) -> Vec<&'c Finding> {
    let is_in_other = |defect: &Finding| {
        other.findings.iter().any(|f| (f.family, rank(f)) == (defect.family, rank(defect)))
    };
    let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
    let mut defects: Vec<_> = defects.filter(|defect| !is_in_other(defect)).collect();
    defects.sort_by_key(|defect| Effect::of_finding(defect));
    defects
}

/// A finding's status, where lower is worse. A hang counts as a crash, because one fault may hang in
/// one build and crash in another.
fn rank(finding: &Finding) -> Status {
    finding.status.max(Status::Crashed)
}

fn worst_cause(cell: &Cell) -> String {
    let causes = Cause::among([cell]);
    causes.first().map(|cause| format!("{}: {}", cause.effect, cause.text)).unwrap_or_default()
}
