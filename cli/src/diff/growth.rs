//! Whether a defect that two runs of one library share has spread, or become worse.

use std::collections::BTreeMap;

use opinfo_core::{Cell, Family, Finding, Severity, Status, SymptomKind};
use opinfo_reports::text::{severity, ulps};

/// The factor by which the worst error of a cell must grow, where a file has no finer figures.
const TENFOLD: f64 = 10.0;

/// How one cell is worse than another.
pub enum Growth<'a> {
    /// This sample fails in the worse cell alone. The counts are of its family's failing samples.
    Spread {
        family: Family,
        sample: &'a str,
        counts: [usize; 2],
    },
    Worse {
        family: Family,
        sample: &'a str,
        severities: [Severity; 2],
    },
    Ulps([f64; 2]),
}

pub fn of<'a>(milder: &'a Cell, worse: &'a Cell) -> Option<Growth<'a>> {
    let has_sizes = has_sizes(milder) && has_sizes(worse);
    let [old, new] = [milder, worse].map(|cell| failing(cell, has_sizes, Finding::severity));
    let allowed = failing(milder, has_sizes, Finding::allowance);
    let sent_all = !milder.cut_short && (milder.samples == worse.samples || worse.cut_short);
    let by_sample =
        new.iter().find_map(|(&(family, sample), &now)| match old.get(&(family, sample)) {
            Some(&was) => now
                .is_clearly_worse_than(allowed[&(family, sample)])
                .then_some(Growth::Worse { family, sample, severities: [was, now] }),
            None => {
                let counts =
                    [&old, &new].map(|all| all.keys().filter(|key| key.0 == family).count());
                (sent_all && !now.is_marginal()).then_some(Growth::Spread {
                    family,
                    sample,
                    counts,
                })
            }
        });
    by_sample.or_else(|| {
        let errors = [milder.accuracy?.ulps, worse.accuracy?.ulps];
        let has_grown = errors[1] > TENFOLD * errors[0].max(1.0) && !old.is_empty();
        (!has_sizes && sent_all && has_grown).then_some(Growth::Ulps(errors))
    })
}

impl Growth<'_> {
    /// `is_fix` says that the worse cell is the older one.
    pub fn describe(self, is_fix: bool) -> String {
        let change = |mut ends: [String; 2]| {
            ends.rotate_left(usize::from(is_fix));
            format!("went from {} to {}", ends[0], ends[1])
        };
        match self {
            Self::Spread { family, sample, counts: [old, new] } if old >= new => {
                format!(
                    "{family}/{sample} {}",
                    if is_fix { "no longer fails" } else { "now fails" }
                )
            }
            Self::Spread { family, counts, .. } => {
                format!("in {family}, failing samples {}", change(counts.map(|n| n.to_string())))
            }
            Self::Worse { family, sample, severities } => {
                format!("{family}/{sample} {}", change(severities.map(severity)))
            }
            Self::Ulps(errors) => format!("the worst error {} ULPs", change(errors.map(ulps))),
        }
    }
}

/// Whether the cell's file says how large the error of each sample is.
fn has_sizes(cell: &Cell) -> bool {
    use SymptomKind::*;
    cell.findings.iter().all(|finding| {
        let is_of_values = matches!(finding.symptom, Some(Value | NotFinite | LostNan | Overflow));
        !is_of_values || finding.samples.is_empty() || !finding.sizes.is_empty()
    })
}

fn failing(
    cell: &Cell,
    with_sizes: bool,
    measure: fn(&Finding, &str) -> Severity,
) -> BTreeMap<(Family, &str), Severity> {
    let defects = cell.findings.iter().filter(|finding| Status::is_defect(finding.status));
    let samples = defects.flat_map(|finding| {
        finding.samples.iter().map(move |sample| {
            let size = measure(finding, sample).size.filter(|_| with_sizes);
            ((finding.family, &**sample), Severity { status: finding.status, size })
        })
    });
    samples.collect()
}
