//! Finds out whether a defect that two runs share has spread to more samples or become larger.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Family, Finding, Severity, SymptomKind};
use opinfo_reports::text::{severity, ulps};

/// If a file does not record the error of each sample, a cell's worst error must grow by this factor.
const MIN_ULPS_GROWTH: f64 = 10.0;

/// How one cell is worse than another. In each pair, the milder cell's value comes first.
pub enum Growth<'a> {
    /// A sample fails only in the worse cell. `counts` are the failing samples of its family.
    Spread { family: Family, sample: &'a str, counts: [usize; 2] },
    /// A sample fails in both cells, and clearly more badly in the worse one.
    Larger { family: Family, sample: &'a str, severities: [Severity; 2] },
    /// The worst error of the whole cell is larger.
    WorstUlps([f64; 2]),
}

impl<'a> Growth<'a> {
    /// The first way in which `worse` is really worse than `milder`, if there is one.
    pub fn between(milder: &'a Cell, worse: &'a Cell) -> Option<Self> {
        let has_sizes = records_sizes(milder) && records_sizes(worse);
        let comparable = |severity: Severity| match has_sizes {
            true => severity,
            false => Severity { size: None, ..severity },
        };
        let [in_milder, in_worse] = [milder, worse].map(failing_samples);
        // A sample that was never sent to the milder cell might have failed there too.
        let milder_got_all =
            !milder.cut_short && (milder.samples == worse.samples || worse.cut_short);

        for (&(family, sample), finding) in &in_worse {
            let severity = comparable(finding.severity(sample));
            match in_milder.get(&(family, sample)) {
                Some(mild)
                    if severity.is_clearly_worse_than(comparable(mild.allowance(sample))) =>
                {
                    let severities = [comparable(mild.severity(sample)), severity];
                    return Some(Self::Larger { family, sample, severities });
                }
                None if milder_got_all && !severity.is_marginal() => {
                    let counts = [&in_milder, &in_worse]
                        .map(|failing| failing.keys().filter(|key| key.0 == family).count());
                    return Some(Self::Spread { family, sample, counts });
                }
                _ => {}
            }
        }
        let errors = [milder.accuracy?.ulps, worse.accuracy?.ulps];
        let has_grown = !in_milder.is_empty() && errors[1] > MIN_ULPS_GROWTH * errors[0].max(1.0);
        (!has_sizes && milder_got_all && has_grown).then_some(Self::WorstUlps(errors))
    }

    /// Describes the change from the milder cell to the worse one.
    pub fn as_regression(&self) -> String {
        self.describe("now fails", |[milder, worse]| format!("went from {milder} to {worse}"))
    }

    /// Describes the change from the worse cell to the milder one.
    pub fn as_fix(&self) -> String {
        self.describe("no longer fails", |[milder, worse]| format!("went from {worse} to {milder}"))
    }

    fn describe(&self, sample_change: &str, from_to: fn([String; 2]) -> String) -> String {
        match *self {
            // Other samples of the family stopped failing, so the counts would be misleading.
            Self::Spread { family, sample, counts: [milder, worse] } if milder >= worse => {
                format!("{family}/{sample} {sample_change}")
            }
            Self::Spread { family, counts, .. } => {
                format!("in {family}, failing samples {}", from_to(counts.map(|n| n.to_string())))
            }
            Self::Larger { family, sample, severities } => {
                format!("{family}/{sample} {}", from_to(severities.map(severity)))
            }
            Self::WorstUlps(errors) => {
                format!("the worst error {} ULPs", from_to(errors.map(ulps)))
            }
        }
    }
}

/// Whether the cell says how large the error of each wrong value is. Early result files do not.
fn records_sizes(cell: &Cell) -> bool {
    use SymptomKind::{LostNan, NotFinite, Overflow, Value};
    cell.findings.iter().all(|finding| {
        let is_of_values = matches!(finding.symptom, Some(Value | NotFinite | LostNan | Overflow));
        !is_of_values || finding.samples.is_empty() || !finding.sizes.is_empty()
    })
}

/// The finding of each sample that shows a defect, by the sample's family and name.
fn failing_samples(cell: &Cell) -> BTreeMap<(Family, &str), &Finding> {
    let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
    let samples = defects.flat_map(|finding| {
        finding.samples.iter().map(move |sample| ((finding.family, &**sample), finding))
    });
    samples.collect()
}
