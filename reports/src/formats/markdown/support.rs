//! `SUPPORT.md`: what a backend claims, which is the same on every machine.

use super::matrix::matrices;
use super::{Page, Square, escape};
use crate::NotCovered;
use crate::text::list;

const IMPRINT: &str = "opinfo writes this file";

/// Everything that `SUPPORT.md` shows.
pub struct Support<'a> {
    /// The backend's name.
    pub backend: &'a str,
    /// Every cell of the devices that have claims.
    pub squares: Vec<Square<'a>>,
    /// The name of the file that records the failing samples, if there is one.
    pub record: Option<&'a str>,
    /// The devices for which nothing is claimed.
    pub unclaimed_devices: Vec<&'a str>,
    /// The claims that hold only under a condition.
    pub conditional: Vec<Note>,
    /// The constraints.
    pub constraints: Vec<Note>,
    /// The workarounds.
    pub workarounds: Vec<Note>,
    /// The known defects.
    pub known: Vec<Note>,
    /// The cells that are not probed.
    pub skipped: Vec<Note>,
    /// What is never probed.
    pub not_covered: NotCovered,
}

/// Something that is said of some cells, in plain text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    /// The reason of a defect, a skip or a workaround, a constraint, or the condition of a claim.
    pub text: String,
    /// The devices.
    pub devices: String,
    /// The ops.
    pub ops: String,
    /// The dtypes.
    pub dtypes: String,
    /// How and when a defect shows, when a skip applies, or what a workaround does.
    pub detail: String,
}

impl Support<'_> {
    /// Whether a text was once rendered here, however outdated it is.
    pub fn wrote(text: &str) -> bool {
        text.contains(&format!("{IMPRINT} from the claims"))
    }

    /// Whether such a text is of this backend.
    pub fn is_of(text: &str, backend: &str) -> bool {
        text.contains(&format!("# {}: dtype support", escape(backend)))
    }

    /// The file's text.
    pub fn render(&self) -> String {
        let mut page = Page::default();
        page.block(format!("# {}: dtype support", escape(self.backend)));
        page.block(format!(
            "{IMPRINT} from the claims and known defects, and checks those against the library in \
             every run. Do not edit it: run the tests with `OPINFO_BLESS=claims`."
        ));
        if !self.unclaimed_devices.is_empty() {
            let devices = escape(&list(&self.unclaimed_devices));
            page.block(format!("Nothing is claimed on: {devices}."));
        }
        matrices(&mut page, &self.squares, &escape);
        notes(&mut page, "## Conditional claims", &["when"], &self.conditional);
        notes(&mut page, "## Constraints", &["works only when"], &self.constraints);
        notes(&mut page, "## Workarounds", &["workaround", "what it does"], &self.workarounds);
        notes(&mut page, "## Known defects", &["cause", "how it shows"], &self.known);
        if let Some(record) = self.record {
            let record = escape(record);
            page.block(format!(
                "{record} records which samples fail, and which cells are not judged."
            ));
        }
        notes(&mut page, "## Skipped", &["reason", "when"], &self.skipped);
        page.not_covered(&self.not_covered);
        page.finish()
    }
}

/// `headings` name a note's text and, if it is shown, its detail.
fn notes(page: &mut Page, title: &str, headings: &[&str], notes: &[Note]) {
    let header = [&[headings[0], "devices", "ops", "dtypes"], &headings[1..]].concat();
    let rows = notes.iter().map(|note| {
        let texts = [&note.text, &note.devices, &note.ops, &note.dtypes, &note.detail];
        texts.into_iter().take(header.len()).map(|text| escape(text)).collect()
    });
    page.table(title, &header, rows.collect());
}
