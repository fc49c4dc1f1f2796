//! CSV with one row for each cell, for spreadsheets and scripts.

use std::borrow::Cow;
use std::collections::BTreeSet;

use csv_core::{Terminator, WriterBuilder};
use opinfo_core::{Cell, Status};

use super::format::{Format, ReportFile};
use crate::matrix::{
    Cause, Effect, Grade, InputKind, Mark, MatrixEntry, SKIP_MEANING, Sign, about, notes,
};
use crate::results::{Results, Skipped};
use crate::text::{clip, escape_controls, is_printable_ascii_without, list};

pub(super) const FORMAT: Format = Format {
    name: "csv",
    aliases: &[],
    help: "A row for each cell",
    render,
    file: Some(ReportFile { extension: "csv", is_ours }),
};

const HEADER: &str = "backend,version,device,group,op,pass,dtype,with,verdict,meaning,status,claimed,\
    mismatch,samples,passed,worst_ulps,families,causes,notes,hardware,profile,seed,run";

fn is_ours(start: &str) -> bool {
    start.lines().next() == Some(HEADER)
}

/// Renders the cells of some runs under one header.
pub fn render(runs: &[Results]) -> String {
    let mut csv = Writer::new();
    csv.row(HEADER.split(','));
    for results in runs {
        for cell in &results.cells {
            add_row(&mut csv, results, MatrixEntry::probed(results, cell), Outcome::probed(cell));
        }
        for skip in &results.skipped {
            add_row(&mut csv, results, MatrixEntry::skipped(results, skip), Outcome::skipped(skip));
        }
    }
    csv.finish()
}

fn add_row(csv: &mut Writer, results: &Results, entry: MatrixEntry<'_>, outcome: Outcome) {
    let run = match (&results.stale, results.is_whole()) {
        (Some(_), _) => "stale",
        (None, true) => "whole",
        (None, false) => "part",
    };
    csv.row([
        &results.backend,
        &results.version,
        entry.device,
        entry.group,
        entry.op,
        entry.pass.name(),
        entry.signature.dtype.name(),
        &list(entry.signature.with.iter().map(|(role, dtype)| format!("{role}={dtype}"))),
        outcome.verdict,
        &outcome.meaning,
        outcome.status,
        &outcome.claimed,
        outcome.mismatch,
        &outcome.samples,
        &outcome.passed,
        &outcome.worst_ulps,
        &outcome.families,
        &outcome.causes,
        &outcome.notes,
        &about::hardware(results, entry.device),
        &results.profile,
        &results.seed.to_string(),
        run,
    ]);
}

/// The columns that say what became of a cell. Most are empty for a skipped cell.
#[derive(Default)]
struct Outcome {
    verdict: &'static str,
    meaning: String,
    status: &'static str,
    claimed: String,
    mismatch: &'static str,
    samples: String,
    passed: String,
    worst_ulps: String,
    families: String,
    causes: String,
    notes: String,
}

impl Outcome {
    fn probed(cell: &Cell) -> Self {
        let defects = || cell.findings.iter().filter(|finding| finding.status.is_defect());
        let causes: BTreeSet<_> = defects().map(|f| clip(Cause::text_of(f), 400)).collect();
        let notes: Vec<_> = notes::of_cell(cell).into_iter().map(|note| note.text).collect();
        Self {
            verdict: verdict(cell),
            meaning: notes::describe(cell),
            status: cell.status.name(),
            claimed: cell.claimed.to_string(),
            mismatch: notes::mismatch(cell).unwrap_or_default(),
            samples: cell.samples.to_string(),
            passed: cell.passed.to_string(),
            worst_ulps: cell.accuracy.map(|worst| format!("{:?}", worst.ulps)).unwrap_or_default(),
            families: list(defects().map(|finding| finding.family).collect::<BTreeSet<_>>()),
            causes: Vec::from_iter(causes).join(" | "),
            notes: notes.join(" | "),
        }
    }

    fn skipped(skip: &Skipped) -> Self {
        let (meaning, notes) = (SKIP_MEANING.to_owned(), skip.reason.clone());
        Self { verdict: "skipped", meaning, notes, ..Self::default() }
    }
}

/// The `verdict` column. Scripts depend on these values, so they do not follow the grades' names.
fn verdict(cell: &Cell) -> &'static str {
    let (mark, effects) = (Mark::of_cell(cell), Effect::of_cell(cell));
    let is_imprecise = |effect: &Effect| effect.status == Status::Imprecise;
    let crashes_on_ordinary_input =
        |effect: &Effect| effect.input == InputKind::Ordinary && effect.is_dangerous();
    match mark.grade {
        Grade::Refused => "refused",
        Grade::Wrong => "unsafe",
        Grade::Fails if effects.iter().any(crashes_on_ordinary_input) => "unsafe",
        Grade::Fails => "failing",
        _ if mark.sign == Some(Sign::BadEdgeCase) => "risky",
        Grade::Unchecked if effects.is_empty() || !effects.iter().all(is_imprecise) => "unchecked",
        Grade::Unchecked | Grade::Imprecise => "imprecise",
        Grade::Ok if effects.is_empty() => "right",
        Grade::Ok => "limited",
    }
}

/// Writes rows whose fields a spreadsheet takes as text, whether it splits at `,` or at `;`.
struct Writer {
    encoder: csv_core::Writer,
    bytes: Vec<u8>,
}

impl Writer {
    fn new() -> Self {
        // A field that holds the comment character gets quotes, which `;` needs too.
        let encoder = WriterBuilder::new().terminator(Terminator::CRLF).comment(Some(b';')).build();
        Self { encoder, bytes: Vec::new() }
    }

    fn row<'a>(&mut self, fields: impl IntoIterator<Item = &'a str>) {
        for (index, field) in fields.into_iter().enumerate() {
            if index > 0 {
                self.encode(0, |encoder, output| encoder.delimiter(output).1);
            }
            let field = escape_formulas(field);
            self.encode(field.len(), |encoder, output| encoder.field(field.as_bytes(), output).2);
        }
        self.encode(0, |encoder, output| encoder.terminator(output).1);
    }

    /// Gives `write` room for a field of `field_len` bytes. It returns how many bytes it used.
    fn encode(
        &mut self,
        field_len: usize,
        write: impl FnOnce(&mut csv_core::Writer, &mut [u8]) -> usize,
    ) {
        // At worst every byte is a quote, which is doubled. A closing quote and a CRLF take three.
        let start = self.bytes.len();
        self.bytes.resize(start + 2 * field_len + 3, 0);
        let written = write(&mut self.encoder, &mut self.bytes[start..]);
        self.bytes.truncate(start + written);
    }

    fn finish(self) -> String {
        String::from_utf8(self.bytes).expect("every field is UTF-8")
    }
}

/// Puts an apostrophe before text that a spreadsheet would take for a formula. In some locales
/// spreadsheets split rows at semicolons, so the text after each semicolon is treated the same way.
fn escape_formulas(field: &str) -> Cow<'_, str> {
    const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
    let escape = |part: &str| match part.trim_start_matches([' ', '"']).starts_with(FORMULA_STARTS)
    {
        true => format!("'{part}"),
        false => part.to_owned(),
    };
    let starts_safely = field.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric);
    match starts_safely && is_printable_ascii_without(field, b';') {
        true => field.into(),
        false => escape_controls(field).split(';').map(escape).collect::<Vec<_>>().join(";").into(),
    }
}
