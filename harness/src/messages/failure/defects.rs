//! Defects that no known entry excuses.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Family, Status, SymptomKind};
use opinfo_reports::text::{count, list};

use super::constraints;
use super::context::FailureContext;
use super::message::FailureMessage;
use crate::claims::gate::{GateOutcome, UnknownDefect};
use crate::messages::cells::{cells_of, finding_details, group_by_cause, name_of, names_of};
use crate::messages::text::brief_list;
use crate::suite::cell_key;

/// One message for each cause among the defects of one trial.
pub fn unknown_defects(
    context: FailureContext<'_>,
    outcome: &GateOutcome<'_>,
) -> Vec<FailureMessage> {
    let causes = group_by_cause(&outcome.defects).into_values();
    causes.map(|defects| SameCause::new(context, &defects).message(outcome)).collect()
}

/// The defects of one trial that have the same status and the same cause.
struct SameCause<'a> {
    context: FailureContext<'a>,
    defects: &'a [&'a UnknownDefect<'a>],
    cells: Vec<&'a Cell>,
    /// The defect whose details are shown.
    example: &'a UnknownDefect<'a>,
}

impl<'a> SameCause<'a> {
    fn new(context: FailureContext<'a>, defects: &'a [&'a UnknownDefect<'a>]) -> Self {
        // The best example is in a claimed cell, and in the most ordinary family.
        let rank = |d: &&&UnknownDefect<'_>| (!is_claimed(context, d.cell), d.finding.family);
        let example = defects.iter().min_by_key(rank).expect("a cause has a defect");
        Self { context, defects, cells: cells_of(defects), example }
    }

    fn message(&self, outcome: &GateOutcome<'_>) -> FailureMessage {
        let UnknownDefect { cell, finding, samples } = self.example;
        let families = BTreeSet::from_iter(self.defects.iter().map(|defect| defect.finding.family));
        let mut lines = vec![
            self.headline(),
            format!("cause: {} (in {})", self.example.cause(), list(families)),
        ];
        if samples.len() < finding.samples.len() {
            lines.push(format!("new beside a known defect: {}", brief_list(samples)));
        }
        if self.cells.len() > 1 {
            lines.push(format!("for example in {}:", name_of(cell)));
        }
        lines.extend(finding_details(finding));
        if cell.cut_short {
            lines.push("some samples were not sent, as their like crashed or hung".into());
        }
        if let Some(used) = cell.workaround.as_ref().filter(|used| used.helps()) {
            lines.push(format!("by way of the workaround {:?}", used.name));
        }
        if finding.status == Status::Partial && !cell.inferred.is_empty() {
            let works_only_when = constraints::works_only_when(&cell.inferred);
            lines.push(format!("it {works_only_when}, as fresh samples confirm"));
        }
        lines.push(format!("--> {}", self.context.op_source(&cell.op)));
        lines.extend(self.fixes(outcome));
        // Damage shows only in later cells, so running this cell alone would not repeat it.
        if !self.is_damage() {
            lines.push(format!("rerun: {}", self.rerun_command()));
        }
        FailureMessage::new(&lines, self.context.claim_source(cell))
    }

    fn is_damage(&self) -> bool {
        self.example.finding.symptom == Some(SymptomKind::Damage)
    }

    fn headline(&self) -> String {
        let Cell { device, op, .. } = self.example.cell;
        let (trial, names) = (format!("{op} on {device}"), names_of(&self.cells));
        let verb = match self.example.finding.status {
            _ if self.is_damage() => return format!("{trial} damages its worker in {names}."),
            // These two are defects only if they contradict what the device says of the dtype.
            Status::Refused => {
                return format!("{trial} is refused in {names}, which the device advertises.");
            }
            Status::Ok => return format!("{trial} works in {names}, which the device disclaims."),
            Status::Hung => "hung",
            Status::Crashed => "crashed",
            Status::Panicked => "panicked",
            Status::Imprecise => "is imprecise",
            Status::Partial => "is partly refused",
            _ => "is wrong",
        };
        let failed: usize = self.defects.iter().map(|defect| defect.samples.len()).sum();
        let samples = count(self.cells.iter().map(|cell| cell.samples).sum(), "sample");
        format!(
            "{trial} {verb} in {names}, {} (on {failed} of {samples}).",
            self.which_are_claimed()
        )
    }

    fn which_are_claimed(&self) -> String {
        let mut claimed = self.cells.clone();
        claimed.retain(|cell| is_claimed(self.context, cell));
        match claimed.len() {
            0 => "which it does not claim".into(),
            all if all == self.cells.len() => "which it claims".into(),
            _ => format!("of which it claims {}", names_of(&claimed)),
        }
    }

    fn fixes(&self, outcome: &GateOutcome<'_>) -> Vec<String> {
        let mut missing = Vec::from_iter(&outcome.missing_constraints);
        missing.retain(|constraint| self.defects.iter().any(|defect| constraint.explains(defect)));
        if !missing.is_empty() {
            return constraints::fix(self.context, &missing);
        }
        let UnknownDefect { cell, finding, .. } = self.example;
        let fix = match finding.status {
            _ if !cell.disclaimed.is_empty() => {
                "refuse the dtype or advertise it, or record one [[known]] entry with \
                 `disclaimed = true`"
            }
            Status::Refused => "add the kernel, or record the gap in a [[known]] entry",
            _ => "mend the kernel, or record the defect in a [[known]] entry",
        };
        let may_need_limit = self.context.gate.catalog().ops[&cell.op].traits.is_standard
            && finding.family == Family::Basic
            && matches!(finding.status, Status::Wrong | Status::Panicked | Status::Partial)
            && cell.passed > 0;
        let hint =
            "or: if the library's API cannot express such a call, leave it out with a `Limit`";
        [format!("fix: {fix}")].into_iter().chain(may_need_limit.then(|| hint.into())).collect()
    }

    /// A defect that names no sample may need the trial's other cells, so the whole trial is rerun.
    fn rerun_command(&self) -> String {
        let (UnknownDefect { cell, finding, samples }, commands) =
            (self.example, self.context.commands);
        let Some(sample) = samples.first() else { return commands.trial(&cell.device, &cell.op) };
        let selector = format!("{}/{}/{sample}", name_of(cell), finding.family);
        commands.sample(&cell.device, &cell.op, &selector)
    }
}

/// Whether a cell is claimed, directly or by a workaround, or is about to be claimed by blessing.
fn is_claimed(context: FailureContext<'_>, cell: &Cell) -> bool {
    let (Cell { device, op, .. }, gate) = (cell, context.gate);
    cell.workaround.is_some()
        || context.bless.is_some()
            && !gate.claims.is_in_code(device, op)
            && cell.works == Some(true)
        || gate.claimed(device, op).contains(&cell_key(cell))
}
