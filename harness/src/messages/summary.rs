//! The lines that end a run: the grid, a count of what is wrong, and the command that blesses it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use opinfo_core::{Cell, Need};
use opinfo_reports::formats::terminal;
use opinfo_reports::matrix::{Effect, Grade, Mark};
use opinfo_reports::results::Results;
use opinfo_reports::text::{clip, count, escape_controls, group, list, short_list};

use super::cells::{cells_of, finding_details, group_by_cause, name_of, what_happened};
use super::commands::Commands;
use super::declaration::{Confirmed, declaration};
use super::failure::stale_entry;
use super::notices::BLESSED_IN_CI;
use super::text::{path_list, sanitize};
use crate::claims::gate::{GateContext, GateOutcome, StaleEntry, UnknownDefect, unsteady};
use crate::claims::model::Claims;
use crate::claims::read::FORMAT;
use crate::config::{BlessLevel, Variable};

const MAX_LISTED_OPS: usize = 6;
const MAX_LISTED_CAUSES: usize = 12;
/// How much of an example's input, and of what came back, is shown.
const MAX_EXAMPLE_CHARS: usize = 70;

/// How a run ended.
pub struct RunSummary<'a> {
    pub context: &'a GateContext,
    /// The claims as blessing left them.
    pub claims: &'a Claims,
    /// The cells that this process measured.
    pub cells: &'a [Cell],
    /// How those cells still disagree with the claims.
    pub outcome: GateOutcome<'a>,
    /// The conventions and limits that explain some of those defects.
    pub confirmed: &'a [Confirmed],
    /// The defects that are left once those are declared.
    pub unexplained: &'a [UnknownDefect<'a>],
    /// The stale entries that no single trial could report.
    pub stale_across_trials: &'a [StaleEntry],
    pub is_support_outdated: bool,
    /// What the result file holds. Under nextest, that includes the cells of other processes.
    pub results: Option<&'a Results>,
    pub written_reports: &'a [PathBuf],
    pub blessing: Option<BlessingSummary<'a>>,
    /// Whether `OPINFO_SAMPLE` selected one cell of each trial.
    pub is_one_cell: bool,
    /// Whether the trials left out the details of their defects.
    pub hides_defects: bool,
    pub commands: Commands<'a>,
}

/// What blessing did.
pub struct BlessingSummary<'a> {
    pub written: &'a BTreeSet<PathBuf>,
    /// One line for each change.
    pub changes: &'a [String],
    /// Whether the gate fails because files were written in CI.
    pub fails_in_ci: bool,
}

impl RunSummary<'_> {
    pub fn render(&self) -> String {
        let mut lines = Vec::new();
        // One cell needs no grid. Under nextest, only the last process has a whole one to show.
        let has_grid =
            |results: &&Results| !self.is_one_cell && (results.run.is_none() || results.is_whole());
        lines.extend(self.results.filter(has_grid).map(terminal::summary));
        for stale in self.stale_across_trials {
            lines.push(format!("the gate fails, since {}\n", stale_entry(self.claims, stale).text));
        }
        if self.is_one_cell {
            let unreported = self.cells.iter().filter(|cell| !self.has_unknown_defect(cell));
            lines.extend(unreported.map(describe_cell));
        }
        if let Some(results) = self.results {
            lines.push(tally(results, self.cells));
            lines.extend(self.problems().into_iter().map(|line| format!("  {line}")));
            lines.extend(why_partial(results));
        }
        if !self.written_reports.is_empty() {
            lines.push(format!("wrote {}", path_list(self.written_reports)));
        }
        lines.extend(self.blessing.iter().flat_map(|blessing| blessing.lines(self.claims)));
        if let Some(defect) = self.unexplained.first().filter(|_| self.hides_defects) {
            let command = self.commands.trial(&defect.cell.device, &defect.cell.op);
            lines.push(format!("to read the defects of an op, run it alone:\n  {command}"));
        }
        lines.extend(self.conventions());
        lines.extend(self.advice());
        sanitize(&lines.join("\n")) + "\n"
    }

    /// The declaration to paste, if anything was confirmed.
    fn conventions(&self) -> Vec<String> {
        if self.confirmed.is_empty() {
            return Vec::new();
        }
        let path = self.commands.claims_path.display();
        let heading = format!(
            "these conventions explain the other findings, as a second run of their cells confirmed. \
             Put those that the library intends at the end of {path}:"
        );
        let format = (!self.commands.has_claims_file).then(|| format!("format = {FORMAT}"));
        let entries = declaration(self.confirmed, self.context.catalog.devices.len() > 1);
        [heading, String::new()]
            .into_iter()
            .chain(format)
            .chain(entries)
            .chain([String::new()])
            .collect()
    }

    fn has_unknown_defect(&self, cell: &Cell) -> bool {
        self.outcome.defects.iter().any(|defect| std::ptr::eq(defect.cell, cell))
    }

    /// One line for each kind of thing that fails the gate or deserves attention.
    fn problems(&self) -> Vec<String> {
        let Self { outcome, cells, .. } = self;
        let mut lines = Vec::new();
        for (verb, cells) in [("add", &outcome.missing_claims), ("remove", &outcome.false_claims)] {
            if !cells.is_empty() {
                lines.push(format!("{} to {verb}: {}", count(cells.len(), "claim"), ops_of(cells)));
            }
        }
        let other_returns = Vec::from_iter(outcome.other_returns.iter().map(|other| other.cell));
        if !other_returns.is_empty() {
            let number = count(other_returns.len(), "cell");
            lines.push(format!("result dtypes to claim in {number}: {}", ops_of(&other_returns)));
        }
        lines.extend(new_defects(self.unexplained, self.hides_defects));
        let grown: Vec<&Cell> = outcome.grown.iter().map(|growth| growth.cell).collect();
        if !grown.is_empty() {
            lines.push(format!("a known defect has spread or grown in {}", ops_of(&grown)));
        }
        let unchecked = Vec::from_iter(cells.iter().filter(|c| c.claimed && c.is_unjudged()));
        if !unchecked.is_empty() {
            let number = count(unchecked.len(), "cell");
            lines.push(format!("{number} claimed, but unchecked: {}", ops_of(&unchecked)));
        }
        if !outcome.unrecorded.is_empty() {
            lines.push(format!(
                "until a whole run is blessed, known defects can grow unseen in {}",
                ops_of(&outcome.unrecorded)
            ));
        }
        lines.extend(count_if_any(outcome.stale.len(), "stale known defect"));
        lines.extend(count_if_any(outcome.missing_constraints.len(), "missing constraint"));
        lines.extend(count_if_any(outcome.stale_constraints.len(), "stale constraint"));
        lines.extend(workaround_uses(cells));
        let findings = cells.iter().flat_map(|cell| &cell.findings);
        let known: BTreeSet<_> = findings.filter_map(|finding| finding.known.as_ref()).collect();
        lines.extend(count_if_any(known.len(), "known defect"));
        lines
    }

    /// The one blessing command that corrects as much as blessing can.
    fn advice(&self) -> Option<String> {
        let has_outdated_claims = self.has_outdated_claims();
        let (level, purpose) = match (self.has_recordable_defects(), has_outdated_claims) {
            (true, true) => (
                BlessLevel::All,
                "once you have read the defects, to record them and update the claims (with \
                 `claims` in place of `all`, no defect is recorded)",
            ),
            (true, false) => (BlessLevel::All, "once you have read the defects, to record them"),
            (false, true) => (BlessLevel::Claims, "to update the claims"),
            (false, false) => return None,
        };
        Some(format!("{purpose}:\n  {}", self.commands.bless(level)))
    }

    /// Whether `OPINFO_BLESS=claims` would change a file. It never changes the code.
    fn has_outdated_claims(&self) -> bool {
        let Self { outcome, claims, .. } = self;
        let other_returns = outcome.other_returns.iter().map(|other| &other.cell);
        let mut mismatches =
            outcome.missing_claims.iter().chain(&outcome.false_claims).chain(other_returns);
        let mut stale_constraints = outcome.stale_constraints.iter();
        mismatches.any(|cell| !claims.is_in_code(&cell.device, &cell.op))
            || stale_constraints.any(|stale| claims.constraints[stale.constraint].entry.is_some())
            || !outcome.stale.is_empty()
            || !outcome.unjudged.is_empty()
            || !outcome.unrecorded.is_empty() && !self.context.narrowed
            || self.file_has_workaround(Need::Obsolete)
            || !self.stale_across_trials.is_empty()
            || self.is_support_outdated
    }

    /// Whether `OPINFO_BLESS=all` is sound advice for this run, and would record something.
    fn has_recordable_defects(&self) -> bool {
        let Self { outcome, claims, .. } = self;
        let mut defects = outcome.defects.iter();
        // Blessing one family or sample would record only a part of a defect.
        let shows_one_sample = self.commands.config.settings.is_set(Variable::Sample);
        self.context.has_usual_samples()
            && !shows_one_sample
            && (defects.any(|defect| !outcome.needs_constraint_in_code(defect, claims))
                || !outcome.grown.is_empty()
                || self.file_has_workaround(Need::Insufficient)
                || self.file_has_workaround(Need::Lossy))
    }

    /// Whether a workaround in the claims file fails the gate in this way.
    fn file_has_workaround(&self, need: Need) -> bool {
        let mut faults = self.outcome.workarounds.iter().filter(|fault| fault.need == need);
        faults.any(|fault| self.claims.workarounds[fault.workaround].entry.is_some())
    }
}

impl BlessingSummary<'_> {
    /// What was written, and each change.
    pub fn lines(&self, claims: &Claims) -> Vec<String> {
        let mut lines = vec![match self.written.is_empty() {
            true => "blessing changed nothing".into(),
            false => format!("blessed {}", path_list(self.written)),
        }];
        lines.extend(self.changes.iter().map(|change| format!("  {change}")));
        if claims.known.iter().any(unsteady::lacks_sometimes) {
            let reason = unsteady::CAUSE;
            lines.push(format!(
                "add `sometimes = true` to each known entry with the reason {reason:?}"
            ));
        }
        lines.extend(self.fails_in_ci.then(|| BLESSED_IN_CI.to_owned()));
        lines
    }
}

/// Says what a run left out, unless it is whole.
pub(super) fn why_partial(results: &Results) -> Option<String> {
    let mut reasons = results.narrowed.clone();
    reasons.extend(count_if_any(results.missing.len(), "trial").map(|trials| trials + " not run"));
    reasons.extend(results.found_no_device().then(|| "no device is present".to_owned()));
    (!results.is_whole()).then(|| format!("this is only part of a run: {}", list(reasons)))
}

/// Shows what a cell did. Someone who selects one cell wants to see even its known defects.
fn describe_cell(cell: &Cell) -> String {
    let Cell { op, device, passed, samples, .. } = cell;
    let (name, samples, effects) =
        (name_of(cell), count(*samples, "sample"), Effect::of_cell(cell));
    let result =
        if effects.is_empty() { Grade::of(cell.status).to_string() } else { list(effects) };
    let mut lines =
        vec![format!("{op} on {device} in {name}: {result} ({passed} of {samples} right)")];
    for finding in cell.findings.iter().filter(|finding| finding.is_defect()) {
        if let Some(reason) = &finding.known {
            lines.push(format!("known as: {}", escape_controls(reason)));
        }
        lines.extend(finding_details(finding));
    }
    lines.join("\n  ")
}

/// Counts the cells of each grade: `mylib 1.0: 17 cells (2 ok, 1 wrong, 14 refused), 3 skipped`.
fn tally(results: &Results, cells: &[Cell]) -> String {
    let version = escape_controls(&results.version);
    let mut text = format!("{} {version}: {}", results.backend, count(cells.len(), "cell"));
    if !cells.is_empty() {
        // The best mark comes first, and the refused cells last.
        let order = |mark: Mark| (mark.grade == Grade::Refused, Reverse(mark));
        let by_mark = group(cells.iter().map(|cell| (order(Mark::of_cell(cell)), cell)));
        let counts = by_mark
            .into_iter()
            .map(|((_, Reverse(mark)), cells)| format!("{} {}", cells.len(), mark.name()));
        text += &format!(" ({})", list(counts));
    }
    if !results.skipped.is_empty() {
        text += &format!(", {} skipped", results.skipped.len());
    }
    text
}

/// One line for each cause of defects that are not known, the worst first, and perhaps an example.
fn new_defects(defects: &[UnknownDefect<'_>], with_examples: bool) -> Vec<String> {
    let effect = |defect: &&UnknownDefect<'_>| Effect::of_finding(defect.finding);
    let mut causes = Vec::from_iter(group_by_cause(defects));
    causes.sort_by_key(|(_, defects)| (defects.iter().map(effect).min(), Reverse(defects.len())));
    let mut lines = Vec::new();
    for ((status, cause), defects) in causes.iter().take(MAX_LISTED_CAUSES) {
        let cells = cells_of(defects);
        let (number, ops) = (count(cells.len(), "cell"), ops_of(&cells));
        lines
            .push(format!("new defect in {number} of {ops} ({}): {cause}", what_happened(*status)));
        let shrunk =
            defects.iter().filter(|defect| with_examples && defect.finding.smallest.is_some());
        if let Some(UnknownDefect { cell, finding, .. }) =
            shrunk.min_by_key(|defect| effect(defect))
        {
            let [input, seen] = [finding.smallest.as_deref().unwrap_or_default(), &finding.message]
                .map(|text| clip(text, MAX_EXAMPLE_CHARS));
            lines.push(format!("  as {} in {}, of {input}: {seen}", cell.op, name_of(cell)));
        }
    }
    let unlisted = count_if_any(causes.len().saturating_sub(MAX_LISTED_CAUSES), "more new defect");
    lines.extend(unlisted.map(|number| format!("{number}: see the report")));
    lines
}

/// One line for each workaround that was probed: `workaround "x": needed in 2 cells (sum, mean)`.
fn workaround_uses(cells: &[Cell]) -> Vec<String> {
    let uses = cells.iter().filter_map(|cell| {
        let used = cell.workaround.as_ref()?;
        Some((&used.name, (used.need, cell)))
    });
    let line = |(name, uses): (&String, Vec<(Need, &Cell)>)| {
        let by_need = group(uses).into_iter().map(|(need, cells)| {
            format!("{need} in {} ({})", count(cells.len(), "cell"), ops_of(&cells))
        });
        format!("workaround {name:?}: {}", list(by_need))
    };
    group(uses).into_iter().map(line).collect()
}

fn ops_of(cells: &[&Cell]) -> String {
    short_list(BTreeSet::from_iter(cells.iter().map(|cell| &cell.op)), MAX_LISTED_OPS)
}

fn count_if_any(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| count(number, noun))
}
