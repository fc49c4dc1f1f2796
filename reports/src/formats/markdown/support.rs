//! `SUPPORT.md`: what a backend claims. It is the same on every machine, so users commit it.

use super::document::{Document, escape};
use super::grids::{self, Basis};
use super::sections;
use crate::matrix::MatrixEntry;
use crate::results::NotCovered;
use crate::text::list;

/// The words by which opinfo recognizes the file, whichever release wrote it.
const GENERATED_NOTICE: &str = "opinfo writes this file from the claims";

/// Everything that `SUPPORT.md` shows.
pub struct SupportMatrix<'a> {
    /// The backend's name.
    pub backend: &'a str,
    /// Every cell of the devices that have claims. One that is not claimed has the grade `Refused`,
    /// unless it is known to be broken.
    pub entries: Vec<MatrixEntry<'a>>,
    /// The name of the file that records the failing samples, if there is one.
    pub record: Option<&'a str>,
    /// The devices for which nothing is claimed.
    pub unclaimed_devices: Vec<&'a str>,
    /// The claims that hold only under a condition.
    pub conditional: Vec<ClaimNote>,
    /// The constraints.
    pub constraints: Vec<ClaimNote>,
    /// The workarounds.
    pub workarounds: Vec<ClaimNote>,
    /// The cells whose results have other dtypes than the conventions give.
    pub returns: Vec<ClaimNote>,
    /// The known entries that are intended.
    pub differences: Vec<ClaimNote>,
    /// The known defects.
    pub known: Vec<ClaimNote>,
    /// The cells that are not probed.
    pub skipped: Vec<ClaimNote>,
    /// The ops and dtypes that are never probed.
    pub not_covered: NotCovered,
}

/// A row in one of the tables below the matrix. Its fields are plain text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaimNote {
    /// The reason of a defect, a skip or a workaround, a constraint, or the condition of a claim.
    pub text: String,
    /// The devices that the note is about.
    pub devices: String,
    /// The ops that the note is about.
    pub ops: String,
    /// The dtypes that the note is about.
    pub dtypes: String,
    /// How and when a defect shows, when a skip applies, or what a workaround does.
    pub detail: String,
}

impl SupportMatrix<'_> {
    /// Whether opinfo wrote a text as a `SUPPORT.md`, however outdated it is.
    pub fn is_generated(text: &str) -> bool {
        text.contains(GENERATED_NOTICE)
    }

    /// Whether such a text is about this backend.
    pub fn is_of_backend(text: &str, backend: &str) -> bool {
        text.contains(&title(backend))
    }

    /// The file's text.
    pub fn render(&self) -> String {
        let mut doc = Document::default();
        doc.block(title(self.backend));
        doc.block(format!(
            "{GENERATED_NOTICE} and known defects, and checks those against the library in every \
             run. Do not edit it: run the tests with `OPINFO_BLESS=claims`."
        ));
        if !self.unclaimed_devices.is_empty() {
            let devices = escape(&list(&self.unclaimed_devices));
            doc.block(format!("Nothing is claimed on: {devices}."));
        }
        self.add_legend(&mut doc);
        grids::devices(&mut doc, &self.entries, Basis::Claimed, &escape);
        add_notes(&mut doc, "## Conditional claims", &["when"], &self.conditional);
        add_notes(&mut doc, "## Constraints", &["works only when"], &self.constraints);
        add_notes(&mut doc, "## Workarounds", &["workaround", "what it does"], &self.workarounds);
        add_notes(&mut doc, "## Unusual result dtypes", &["returns"], &self.returns);
        let columns = ["difference", "the library says"];
        add_notes(&mut doc, "## Differences by design", &columns, &self.differences);
        add_notes(&mut doc, "## Known defects", &["cause", "how it shows"], &self.known);
        if let Some(record) = self.record.map(escape) {
            doc.block(format!(
                "{record} records which samples fail, and which cells are not judged."
            ));
        }
        add_notes(&mut doc, "## Skipped", &["reason", "when"], &self.skipped);
        sections::not_covered(&mut doc, &self.not_covered);
        doc.to_string()
    }

    fn add_legend(&self, doc: &mut Document) {
        grids::legend(doc, &self.entries, Basis::Claimed);
        if self.entries.iter().filter_map(|entry| entry.mark).any(|mark| mark.sign.is_some()) {
            doc.block(
                "A mark is for ordinary input, and the tables after the matrix give the reason for \
                 each `!` and `*`. In them, `basic` and `exact` are ordinary input, `layout` is \
                 strided operands, `invalid` is input that should be refused, and the other \
                 families are odd or long shapes and extreme values.",
            );
        }
    }
}

fn title(backend: &str) -> String {
    format!("# {}: dtype support", escape(backend))
}

/// Adds a table of notes. `columns` has the header of their `text` and, if their `detail` is to be
/// shown, the header of that.
fn add_notes(doc: &mut Document, heading: &str, columns: &[&str], notes: &[ClaimNote]) {
    let header = [&[columns[0], "devices", "ops", "dtypes"], &columns[1..]].concat();
    let rows = notes.iter().map(|note| {
        let texts = [&note.text, &note.devices, &note.ops, &note.dtypes, &note.detail];
        texts.into_iter().take(header.len()).map(|text| escape(text)).collect()
    });
    doc.table(heading, &header, rows.collect());
}
