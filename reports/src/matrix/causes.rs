//! Groups the defects of many cells by their cause.

use std::collections::BTreeSet;

use opinfo_core::{Cell, Finding};

use super::effect::Effect;
use crate::text::{cell_names, group};

/// The findings that have one explanation, in the cells where it has the same worst effect.
#[derive(Debug)]
pub struct Cause<'a> {
    /// The worst effect that the cause has in each of these cells.
    pub effect: Effect,
    /// The explanation, from [`Cause::text_of`].
    pub text: &'a str,
    /// Whether a known entry excuses the findings.
    pub is_known: bool,
    /// Each finding, with its cell.
    pub findings: Vec<(&'a Cell, &'a Finding)>,
}

impl<'a> Cause<'a> {
    /// The causes of the defects of some cells, worst first.
    pub fn among(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<Self> {
        let mut keyed = Vec::new();
        for cell in cells {
            let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
            let by_text = group(defects.map(|f| ((f.known.is_some(), Self::text_of(f)), f)));
            for ((is_known, text), findings) in by_text {
                let worst = findings.iter().map(|finding| Effect::of_finding(finding)).min();
                let key = (worst.expect("a group is not empty"), is_known, text);
                keyed.extend(findings.into_iter().map(|finding| (key, (cell, finding))));
            }
        }
        let cause =
            |((effect, is_known, text), findings)| Self { effect, text, is_known, findings };
        group(keyed).into_iter().map(cause).collect()
    }

    /// The best explanation that a finding has: the reason of its known entry, or else the cause
    /// that the evidence suggests, or else what was seen.
    pub fn text_of(finding: &Finding) -> &str {
        let texts = [finding.known.as_deref().unwrap_or(""), &finding.cause, &finding.message];
        texts.into_iter().find(|text| !text.trim().is_empty()).unwrap_or(finding.status.name())
    }

    /// Every effect of the findings, worst first.
    pub fn effects(&self) -> BTreeSet<Effect> {
        self.findings.iter().map(|(_, finding)| Effect::of_finding(finding)).collect()
    }

    /// The cell of each finding. A cell with several findings comes several times.
    pub fn cells(&self) -> impl Iterator<Item = &'a Cell> {
        self.findings.iter().map(|&(cell, _)| cell)
    }

    /// Lists the names of the cells, such as `f16, backward/f16`.
    pub fn cell_names(&self) -> String {
        cell_names(self.cells().map(|cell| (cell.pass, &cell.signature)))
    }
}
