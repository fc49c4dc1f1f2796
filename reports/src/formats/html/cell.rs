//! Encodes cells for the page, as entries of a [`Pool`].
//!
//! An entry is an array rather than an object, since a run has thousands of them. The `decode`
//! functions in `page/model/runs.js` read each array in the order in which it is written here.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Finding, Pass, Signature};
use serde_json::json;

use super::pool::Pool;
use crate::matrix::{Cause, Effect, Mark, Sign, notes};
use crate::text::{clip, escape_controls, list, ulps};

/// Most cells are refused, so the page keeps less of a refusal than of other texts.
const MAX_REFUSAL_CHARS: usize = 200;

/// Each public method adds an entry to the pool, and returns its index.
#[derive(Default)]
pub(super) struct CellEncoder {
    pub pool: Pool,
    // Writing JSON is most of the cost in an unoptimized build, so what repeats most is cached.
    signatures: BTreeMap<(Pass, Signature), usize>,
    marks: BTreeMap<(Mark, Vec<String>), usize>,
}

impl CellEncoder {
    pub fn signature(&mut self, pass: Pass, signature: &Signature) -> usize {
        *self.signatures.entry((pass, signature.clone())).or_insert_with(|| {
            let roles = signature.with.iter().map(|(role, dtype)| (escape_controls(role), dtype));
            self.pool.add(json!([pass, signature.dtype, Vec::from_iter(roles)]))
        })
    }

    /// Everything that was measured of a cell. It leaves out which cell that is, so cells with the
    /// same outcome share one entry.
    pub fn outcome(&mut self, cell: &Cell) -> usize {
        let mark = self.mark(cell);
        let worst_ulps = worst_error(cell).map(ulps);
        let is_worst_plotted = worst_ulps == worst_plotted_error(cell).map(ulps);
        let refusal = notes::refusal(cell).map_or("", |finding| &finding.message);
        let texts = [
            self.pool.add_text(cell.status.name()),
            self.pool.add_text(notes::mismatch(cell).unwrap_or_default()),
            self.pool.add_text(&worst_ulps.unwrap_or_default()),
            self.pool.add_text(&list(&cell.outputs)),
            self.pool.add_text(&clip(refusal, MAX_REFUSAL_CHARS)),
            self.pool.add(format!("\"{}\"", plot_points(cell))),
        ];
        let numbers = [
            cell.samples,
            cell.passed,
            cell.unjudged,
            cell.claimed.into(),
            cell.cut_short.into(),
            is_worst_plotted.into(),
        ];
        let notes = Vec::from_iter(notes::of_cell(cell).iter().map(|note| {
            self.pool.add(json!({"topic": note.topic, "text": escape_controls(&note.text)}))
        }));
        let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
        let findings = Vec::from_iter(defects.map(|finding| self.finding_json(finding))).join(",");

        let [texts, numbers, notes] = [&texts[..], &numbers, &notes].map(json_array);
        self.pool.add(format!("[{mark},{texts},{numbers},{notes},[{findings}]]"))
    }

    /// A cell's mark, with the words that explain it.
    fn mark(&mut self, cell: &Cell) -> usize {
        let mark = Mark::of_cell(cell);
        *self.marks.entry((mark, notes::reasons_for_mark(cell))).or_insert_with(|| {
            let (description, requirements) = (notes::describe(cell), notes::requirements(cell));
            self.pool.add(json!([mark.grade.name(), sign(mark), description, list(requirements)]))
        })
    }

    fn finding_json(&mut self, finding: &Finding) -> String {
        let effect = Effect::of_finding(finding);
        let mark = Mark::of_effects([effect]);
        // Many findings agree in these fields, so the fields have an entry of their own.
        let kind = json!([
            finding.status,
            finding.family,
            finding.symptom,
            effect.to_string(),
            mark.grade.name(),
            sign(mark),
            finding.known.is_some(),
            self.pool.add_text(Cause::text_of(finding)),
        ]);
        json_array(&[
            self.pool.add(kind),
            finding.samples.len(),
            self.pool.add_text(&finding.message),
            self.pool.add_text(finding.smallest.as_deref().unwrap_or_default()),
            self.pool.add_text(&finding.evidence.join("; ")),
            self.pool.add_text(&finding.printed),
            self.pool.add_text(finding.samples.first().map_or("", String::as_str)),
        ])
    }
}

fn sign(mark: Mark) -> &'static str {
    mark.sign.map_or("", Sign::symbol)
}

fn json_array(numbers: &[usize]) -> String {
    format!("[{}]", Vec::from_iter(numbers.iter().map(usize::to_string)).join(","))
}

/// The greatest error in ULPs, plotted or not. A cell's table and its plot both give this figure.
fn worst_error(cell: &Cell) -> Option<f64> {
    let measured = cell.accuracy.map(|accuracy| accuracy.ulps);
    measured.into_iter().chain(worst_plotted_error(cell)).reduce(f64::max)
}

fn worst_plotted_error(cell: &Cell) -> Option<f64> {
    cell.errors.iter().map(|&[_, error]| error).reduce(f64::max)
}

/// The input and the error of each finite point, in turn, with spaces between the numbers.
fn plot_points(cell: &Cell) -> String {
    let finite = cell.errors.iter().filter(|point| point.iter().all(|number| number.is_finite()));
    let shortest = |number: &f64| format!("{number:e}").trim_end_matches("e0").to_owned();
    Vec::from_iter(finite.flatten().map(shortest)).join(" ")
}
