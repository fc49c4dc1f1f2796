//! The sentences that reports put beside a cell's mark, in plain text.

use std::collections::BTreeSet;

use opinfo_core::{
    Cell, Constraint, DType, Finding, Need, Pass, Status, SymptomKind, WorkaroundUse,
};

use super::effect::{Effect, InputKind};
use super::grade::Grade;
use super::mark::Mark;
use crate::results::{Results, trial_name};
use crate::text::{cell_name, list, shell_word};

/// Says in one phrase what a cell's mark stands for, with all that the mark leaves out. Examples:
///
/// - `ok (every judged sample is right)`
/// - `ok, but wrong on strided operands, needs a workaround`
/// - `fails: hangs on ordinary input`
pub fn describe(cell: &Cell) -> String {
    let grade = Mark::of_cell(cell).grade;
    let reasons = list(reasons_for_mark(cell));
    match grade {
        _ if reasons.is_empty() => format!("{grade} ({})", grade.meaning()),
        // The first reason already begins with "wrong".
        Grade::Wrong => reasons,
        Grade::Fails => format!("{grade}: {reasons}"),
        Grade::Ok => format!("{grade}, but {reasons}"),
        _ => format!("{grade} ({}), and {reasons}", grade.meaning()),
    }
}

/// Short phrases that say why a cell is `WRONG` or `FAILS`, or why it has `!` or `*`, worst first.
/// Any other cell has none.
pub fn reasons_for_mark(cell: &Cell) -> Vec<String> {
    if Mark::of_cell(cell).grade == Grade::Refused {
        return Vec::new();
    }
    let effects = Effect::of_cell(cell)
        .into_iter()
        .filter(|e| e.status != Status::Imprecise || e.is_intended);
    let effects = effects.map(|effect| effect.to_string());
    effects.chain(requirements(cell).map(String::from)).collect()
}

/// Short phrases for the constraint and the workaround that a cell needs, if it takes ordinary
/// input with their help.
pub fn requirements(cell: &Cell) -> impl Iterator<Item = &'static str> + use<> {
    let constraint = (!cell.constraints.is_empty()).then_some("works only within a constraint");
    let workaround = cell.workaround.as_ref().filter(|used| used.helps()).map(|used| {
        if used.need == Need::Lossy { "needs a lossy workaround" } else { "needs a workaround" }
    });
    let phrases = constraint.into_iter().chain(workaround);
    let takes_input = Mark::of_cell(cell).grade.takes_ordinary_input();
    phrases.filter(move |_| takes_input)
}

/// How a cell differs from its claim, if the gate would fail it for that.
pub fn mismatch(cell: &Cell) -> Option<&'static str> {
    match cell.workaround.as_ref().map_or(cell.claimed, |used| used.claimed_natively) {
        false if cell.works_natively() == Some(true) => Some("works, but is not claimed"),
        true if cell.works.is_some() && cell.is_refused_natively() => {
            Some("is claimed, but refused")
        }
        _ => None,
    }
}

/// A fact about a cell that is not a defect.
pub struct Note {
    /// `constraint`, `workaround`, `cast`, `result`, `intended`, `samples` or `answer`.
    pub topic: &'static str,
    /// The fact, as a phrase.
    pub text: String,
}

/// The details of a cell's constraints and workaround, the cast that would make it work, the
/// samples that were not sent, and where the library's own answer about its dtypes is wrong.
pub fn of_cell(cell: &Cell) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut add = |topic, text| notes.push(Note { topic, text });
    for (constraint, state) in constraints(cell) {
        add("constraint", format!("works only when {constraint} ({state})"));
    }
    if let Some(used) = &cell.workaround {
        add("workaround", describe_workaround(used));
    }
    if let Some(cast) = &cell.suggested_cast {
        let loss = cast.loss.as_ref().map(|loss| format!(", but {loss}")).unwrap_or_default();
        add("cast", format!("would work by {cast}{loss}"));
    }
    if !cell.returns.is_empty() {
        add(
            "result",
            format!("returns {}", Vec::from_iter(cell.returns.iter().map(list)).join(", or ")),
        );
    }
    for word in BTreeSet::from_iter(cell.findings.iter().flat_map(|finding| &finding.intended)) {
        add("intended", format!("differs by design: {word}"));
    }
    if cell.cut_short {
        add("samples", "some samples were not sent, since similar ones crashed or hung".into());
    }
    for (dtype, contradiction) in contradictions(cell) {
        add("answer", contradiction.sentence(dtype));
    }
    notes
}

fn describe_workaround(used: &WorkaroundUse) -> String {
    let WorkaroundUse { name, need, native, reason, .. } = used;
    let method = match used.through.is_empty() {
        true => "a switch".to_owned(),
        false => format!("through {}", list(&used.through)),
    };
    let detail = used.detail.as_ref().map(|detail| format!("; {detail}")).unwrap_or_default();
    format!("{name} ({method}) is {need}, and without it the cell is {native}; {reason}{detail}")
}

/// Each constraint of a cell, declared or inferred, with what the run found out about it.
pub(crate) fn constraints(cell: &Cell) -> impl Iterator<Item = (&Constraint, &'static str)> {
    // Mixed and backward cells never get a sample that breaks a constraint, so "not put to the
    // test" would be said of all of them.
    let could_be_tested = cell.pass == Pass::Forward && cell.signature.with.is_empty();
    let declared = cell.constraints.iter().filter_map(move |used| match used.needed {
        Some(true) => Some((&used.constraint, "declared, and needed")),
        Some(false) => Some((&used.constraint, "declared, but not needed")),
        None => could_be_tested.then_some((&used.constraint, "declared, and not put to the test")),
    });
    let inferred =
        cell.inferred.iter().map(|constraint| (constraint, "inferred, and not declared"));
    declared.chain(inferred).filter(|_| cell.status != Status::Refused)
}

/// How a cell contradicts the library's own answer to "is this dtype supported?".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Contradiction {
    UnsupportedButMisbehaves,
    UnsupportedButWorks,
    SupportedButRefused,
}

impl Contradiction {
    pub fn sentence(self, dtype: DType) -> String {
        let (answer, seen) = match self {
            Self::UnsupportedButMisbehaves => {
                ("does not support", "takes it and is wrong, crashes or hangs")
            }
            Self::UnsupportedButWorks => ("does not support", "works in it"),
            Self::SupportedButRefused => ("supports", "refuses it"),
        };
        format!("the library says that it {answer} {dtype}, yet {seen}")
    }
}

pub(super) fn contradictions(cell: &Cell) -> impl Iterator<Item = (DType, Contradiction)> {
    let shows = |symptom| cell.findings.iter().any(|finding| finding.symptom == Some(symptom));
    let misbehaves = |effect: &Effect| effect.input == InputKind::Ordinary && effect.is_dangerous();
    let unsupported = cell.disclaimed.iter().filter_map(move |&dtype| {
        match Effect::of_cell(cell).iter().any(misbehaves) {
            true => Some((dtype, Contradiction::UnsupportedButMisbehaves)),
            false => shows(SymptomKind::Disclaimed)
                .then_some((dtype, Contradiction::UnsupportedButWorks)),
        }
    });
    let refused = (cell.signature.dtype, Contradiction::SupportedButRefused);
    let works = (cell.signature.dtype, Contradiction::UnsupportedButWorks);
    // A library may also disclaim one call, and no whole dtype.
    let disclaims_call = cell.disclaimed.is_empty() && shows(SymptomKind::Disclaimed);
    unsupported
        .chain(shows(SymptomKind::Advertised).then_some(refused))
        .chain(disclaims_call.then_some(works))
}

/// The finding whose message has the library's own words for refusing a cell.
pub fn refusal(cell: &Cell) -> Option<&Finding> {
    let refusals = cell.findings.iter().filter(|finding| finding.status == Status::Refused);
    refusals.min_by_key(|finding| finding.family)
}

/// The command that shows a finding again, if the run recorded how it was started.
pub fn rerun(results: &Results, cell: &Cell, finding: &Finding) -> Option<String> {
    let mut sample = format!("{}/{}", cell_name(cell.pass, &cell.signature), finding.family);
    let template = match finding.samples.first() {
        Some(name) => {
            sample += &format!("/{name}");
            &results.rerun
        }
        // A finding that names no sample may show only when the trial's other cells run too.
        None => results.rerun_trial().unwrap_or(&results.rerun),
    };
    let trial = shell_word(&format!("{}::{}", results.backend, trial_name(&cell.device, &cell.op)));
    // Splitting first keeps a name that contains `{sample}` or `{trial}` from being replaced too.
    let pieces = template.split("{sample}").map(|piece| piece.replace("{trial}", &trial));
    let command = pieces.collect::<Vec<_>>().join(&shell_word(&sample));
    (!command.is_empty()).then_some(command)
}
