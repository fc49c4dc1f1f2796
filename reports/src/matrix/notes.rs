//! What reports say of a cell beside its mark, in plain text.

use opinfo_core::{Cell, DType, Finding, Pass, Rule, Status, SymptomKind};

use crate::text::{cell_name, list, shell_word};
use crate::{Mark, Results, Safety};

/// How a cell differs from its claim, as the gate sees it.
pub fn mismatch(cell: &Cell) -> Option<&'static str> {
    match cell.workaround.as_ref().map_or(cell.claimed, |used| used.claimed_natively) {
        false if cell.works_natively() == Some(true) => Some("works, but is not claimed"),
        true if cell.works.is_some() && cell.is_refused_natively() => {
            Some("is claimed, but refused")
        }
        _ => None,
    }
}

/// Each rule that a cell works only within, and what is known of it.
pub fn constraints(cell: &Cell) -> impl Iterator<Item = (&Rule, &'static str)> {
    // Mixed and backward cells get no sample that breaks a constraint, so they add nothing.
    let is_plain = cell.pass == Pass::Forward && cell.signature.with.is_empty();
    let declared = cell.constraints.iter().filter_map(move |used| match used.needed {
        Some(true) => Some((&used.rule, "declared, and needed")),
        Some(false) => Some((&used.rule, "declared, but not needed")),
        None => is_plain.then_some((&used.rule, "declared, and not put to the test")),
    });
    let inferred = cell.inferred.iter().map(|rule| (rule, "inferred, and not declared"));
    declared.chain(inferred).filter(|_| cell.status != Status::Refused)
}

/// How a cell differs from the library's own answer to "is this dtype supported?".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Contradiction {
    Unsafe,
    Works,
    Refused,
}

impl Contradiction {
    pub(crate) fn sentence(self, dtype: DType) -> String {
        let (answer, seen) = match self {
            Self::Unsafe => ("does not support", "takes it and is wrong, crashes or hangs"),
            Self::Works => ("does not support", "works in it"),
            Self::Refused => ("supports", "refuses it"),
        };
        format!("the library says that it {answer} {dtype}, yet {seen}")
    }
}

pub(crate) fn contradictions(cell: &Cell) -> impl Iterator<Item = (DType, Contradiction)> {
    let shows = |symptom| cell.findings.iter().any(|finding| finding.symptom == Some(symptom));
    let how = match Mark::of_cell(cell).safety() {
        Safety::Unsafe => Some(Contradiction::Unsafe),
        _ => shows(SymptomKind::Disclaimed).then_some(Contradiction::Works),
    };
    let refused = (cell.signature.dtype, Contradiction::Refused);
    let disclaimed = cell.disclaimed.iter().filter_map(move |&dtype| Some((dtype, how?)));
    disclaimed.chain(shows(SymptomKind::Advertised).then_some(refused))
}

/// Its constraints, its workaround, the cast that would help it, the samples that were left out, and
/// what the library says of its dtypes, each under a topic.
pub fn terms(cell: &Cell) -> Vec<(&'static str, String)> {
    let rules = constraints(cell).map(|(rule, state)| format!("works only when {rule} ({state})"));
    let mut terms: Vec<_> = rules.map(|text| ("constraint", text)).collect();
    if let Some(used) = &cell.workaround {
        let how = match used.through.is_empty() {
            true => "a switch".to_owned(),
            false => format!("through {}", list(&used.through)),
        };
        let (name, need, native, reason) = (&used.name, used.need, used.native, &used.reason);
        let mut text = format!("{name} ({how}) is {need}, and without it the cell is {native}");
        text.extend([reason].into_iter().chain(&used.detail).map(|more| format!("; {more}")));
        terms.push(("workaround", text));
    }
    if let Some(cast) = &cell.suggested_cast {
        let loss = cast.loss.as_ref().map(|loss| format!(", but {loss}")).unwrap_or_default();
        terms.push(("cast", format!("would work by {cast}{loss}")));
    }
    if cell.cut_short {
        terms.push(("samples", "some samples were not sent, as their like crashed or hung".into()));
    }
    terms.extend(contradictions(cell).map(|(dtype, how)| ("answer", how.sentence(dtype))));
    terms
}

/// The library's own words for refusing a cell.
pub fn refusal(cell: &Cell) -> Option<&Finding> {
    cell.findings
        .iter()
        .filter(|finding| finding.status == Status::Refused)
        .min_by_key(|f| f.family)
}

/// The command that shows a finding again, if the run recorded how it was started.
pub fn rerun(results: &Results, cell: &Cell, finding: &Finding) -> Option<String> {
    let mut sample = format!("{}/{}", cell_name(cell.pass, &cell.signature), finding.family);
    sample.extend(finding.samples.first().map(|name| format!("/{name}")));
    let trial = shell_word(&format!("{}::{}::{}", results.backend, cell.device, cell.op));
    // A finding that names no sample may need the trial's other cells.
    let whole = results.rerun.strip_prefix("OPINFO_SAMPLE={sample} ");
    let template = whole.filter(|_| finding.samples.is_empty()).unwrap_or(&results.rerun);
    let parts = template.split("{sample}").map(|part| part.replace("{trial}", &trial));
    let command = parts.collect::<Vec<_>>().join(&shell_word(&sample));
    (!command.is_empty()).then_some(command)
}
