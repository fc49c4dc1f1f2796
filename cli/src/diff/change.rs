//! How each cell changed.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Finding, Status};
use opinfo_reports::{Cause, Mark, Safety, notes};

use super::growth;
use super::side::{Key, Side};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Broken,
    Lost,
    Fixed,
    Gained,
}

impl Kind {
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
}

pub struct Change<'a> {
    pub kind: Kind,
    pub key: Key<'a>,
    /// Before and after. A cell that is not covered has none.
    pub marks: [Option<Mark>; 2],
    pub why: String,
}

pub struct Comparison<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    pub changes: Vec<Change<'a>>,
    pub compared: usize,
    /// How many cells one side skipped or did not run.
    pub left_out: usize,
}

type Verdict = Option<(Kind, String)>;

impl<'a> Comparison<'a> {
    pub fn of(old: Side<'a>, new: Side<'a>) -> Self {
        let keys: BTreeSet<Key<'a>> = old.cells.keys().chain(new.cells.keys()).copied().collect();
        let mut this = Self { old, new, changes: Vec::new(), compared: 0, left_out: 0 };
        for key in keys {
            let [before, after] = [&this.old, &this.new].map(|side| side.cells.get(&key).copied());
            if before.is_none() && this.old.left_out(key)
                || after.is_none() && this.new.left_out(key)
            {
                this.left_out += 1;
                continue;
            }
            this.compared += 1;
            let marks = [before, after].map(|cell| cell.map(Mark::of_cell));
            let verdict = this.judge(before, after);
            this.changes.extend(verdict.map(|(kind, why)| Change { kind, key, marks, why }));
        }
        this
    }

    fn judge(&self, before: Option<&Cell>, after: Option<&Cell>) -> Verdict {
        fn offered(cell: Option<&Cell>) -> Option<&Cell> {
            cell.filter(|cell| !Mark::of_cell(cell).is_blank())
        }
        match (offered(before), offered(after)) {
            (Some(before), Some(after)) => {
                let verdicts = [
                    self.by_defects(before, after),
                    by_terms(before, after),
                    by_judging(before, after),
                ];
                verdicts.into_iter().flatten().min()
            }
            (None, None) => self.by_defects(before?, after?),
            (None, Some(after)) if is_broken(after) => Some((Kind::Broken, worst_cause(after))),
            (None, Some(after)) if after.is_unjudged() => {
                Some((Kind::Gained, "it runs, but is not judged".into()))
            }
            (None, Some(_)) => Some((Kind::Gained, String::new())),
            // An error is better than a wrong answer or a panic, but refusing more is a loss.
            (Some(before), None)
                if is_broken(before) && Mark::of_cell(before) != Mark::Broken(Status::Partial) =>
            {
                after.map(|_| (Kind::Fixed, worst_cause(before)))
            }
            (Some(_), None) => {
                let refusal = after.and_then(notes::refusal);
                Some((
                    Kind::Lost,
                    refusal.map(|finding| finding.message.clone()).unwrap_or_default(),
                ))
            }
        }
    }

    fn by_defects(&self, before: &Cell, after: &Cell) -> Verdict {
        let (appeared, vanished) = (only_in(after, before), only_in(before, after));
        let replaces_worse = |new: &Finding| {
            vanished.iter().any(|old| old.family == new.family && severity(old) < severity(new))
        };
        let regression = appeared.iter().find(|finding| {
            self.old.would_show(before, finding.family, &self.new) && !replaces_worse(finding)
        });
        let fix = vanished.iter().find(|f| self.new.would_show(after, f.family, &self.old));
        let with_cause = |kind, finding: &Finding| {
            (kind, format!("{} in {}: {}", finding.status, finding.family, Cause::text_of(finding)))
        };
        let broken = regression.map(|finding| with_cause(Kind::Broken, finding));
        let fixed = || fix.map(|finding| with_cause(Kind::Fixed, finding));
        // A fix in one family must not hide a defect that grows in another.
        let is_alike = self.old.is_same_library(&self.new) && self.old.samples_like(&self.new);
        let growth = |kind, from, to| {
            let growth = is_alike.then(|| growth::of(from, to)).flatten()?;
            Some((kind, growth.describe(kind == Kind::Fixed)))
        };
        let grown = || growth(Kind::Broken, before, after);
        broken.or_else(grown).or_else(fixed).or_else(|| growth(Kind::Fixed, after, before))
    }
}

fn by_judging(before: &Cell, after: &Cell) -> Verdict {
    match (before.is_unjudged(), after.is_unjudged()) {
        (false, true) => Some((Kind::Broken, "its results are no longer judged".into())),
        (true, false) => Some((Kind::Gained, "its results are now judged".into())),
        _ => None,
    }
}

/// A workaround or a constraint hides a loss behind a mark that stays the same.
fn by_terms(before: &Cell, after: &Cell) -> Verdict {
    let detours = |cell: &Cell| cell.workaround.as_ref().is_some_and(|used| used.helps());
    let extra_rule = |cell: &Cell, other: &Cell| {
        let mut rules = cell.constraints.iter().map(|used| &used.rule);
        let extra = rules.find(|rule| other.constraints.iter().all(|used| used.rule != **rule));
        extra.map(ToString::to_string)
    };
    match (detours(before), detours(after)) {
        (false, true) => Some((Kind::Lost, "it now needs a workaround".into())),
        (true, false) => Some((Kind::Gained, "it needs no workaround any more".into())),
        _ => match (extra_rule(before, after), extra_rule(after, before)) {
            (_, Some(rule)) => Some((Kind::Lost, format!("it now works only when {rule}"))),
            (Some(rule), None) => Some((Kind::Gained, format!("it no longer needs that {rule}"))),
            (None, None) => None,
        },
    }
}

fn is_broken(cell: &Cell) -> bool {
    matches!(Mark::of_cell(cell), Mark::Broken(_))
}

fn defects(cell: &Cell) -> impl Iterator<Item = &Finding> {
    cell.findings.iter().filter(|finding| finding.status.is_defect())
}

/// The same fault may hang in one build and crash in another.
fn severity(finding: &Finding) -> Status {
    finding.status.max(Status::Crashed)
}

/// The defects of a cell whose like the other lacks, worst first.
fn only_in<'c>(cell: &'c Cell, other: &Cell) -> Vec<&'c Finding> {
    let kind = |finding: &Finding| (finding.family, severity(finding));
    let mut only: Vec<_> =
        defects(cell).filter(|f| defects(other).all(|o| kind(o) != kind(f))).collect();
    only.sort_by_key(|finding| Safety::of(finding.status, finding.family));
    only
}

fn worst_cause(cell: &Cell) -> String {
    Cause::among([cell]).first().map(|cause| cause.text.to_owned()).unwrap_or_default()
}
