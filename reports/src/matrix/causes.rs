//! Defects, grouped by what causes them.

use opinfo_core::{Cell, Finding};

use crate::Safety;
use crate::text::group;

/// The defects that have one cause and do the same harm.
#[derive(Debug)]
pub struct Cause<'a> {
    /// The worst that it does in each of its cells.
    pub safety: Safety,
    /// The reason of its known entry, or else what the evidence suggests.
    pub text: &'a str,
    /// Whether a known entry excuses it.
    pub is_known: bool,
    /// Where it shows.
    pub found: Vec<(&'a Cell, &'a Finding)>,
}

impl<'a> Cause<'a> {
    /// The causes of the defects of some cells, worst first.
    pub fn among(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<Self> {
        let of_cell = |cell: &'a Cell| {
            let defects = cell.findings.iter().filter(|finding| finding.status.is_defect());
            let causes = group(defects.map(|f| ((f.known.is_some(), Self::text_of(f)), f)));
            causes.into_iter().flat_map(move |((is_known, text), findings)| {
                let worst = findings.iter().map(|f| Safety::of(f.status, f.family)).min();
                let key = (worst.expect("a group is not empty"), is_known, text);
                findings.into_iter().map(move |finding| (key, (cell, finding)))
            })
        };
        let cause = |((safety, is_known, text), found)| Self { safety, text, is_known, found };
        group(cells.into_iter().flat_map(of_cell)).into_iter().map(cause).collect()
    }

    /// The best words that a finding has for its cause.
    pub fn text_of(finding: &Finding) -> &str {
        let texts = [finding.known.as_deref().unwrap_or(""), &finding.cause, &finding.message];
        texts.into_iter().find(|text| !text.trim().is_empty()).unwrap_or(finding.status.name())
    }
}
