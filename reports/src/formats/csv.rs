//! One row for each cell, for spreadsheets and scripts.

use std::collections::BTreeSet;

use opinfo_core::Cell;

use crate::text::{clip, is_plain, list, neutral};
use crate::{Cause, Results, Square, about, notes};

pub(crate) const HEADER: &str = "backend,version,device,group,op,pass,dtype,with,verdict,meaning,status,claimed,\
    mismatch,samples,passed,worst_ulps,families,causes,notes,hardware,profile,seed,run";

/// The cells of some runs, under one header.
pub fn render(runs: &[Results]) -> String {
    let mut text = format!("{HEADER}\r\n");
    for results in runs {
        let extent = match (&results.stale, results.is_whole()) {
            (Some(_), _) => "stale",
            (None, true) => "whole",
            (None, false) => "part",
        };
        let probed = results.cells.iter().map(measured);
        let skipped = results.skipped.iter().map(|skip| {
            let mut fields: [String; 9] = Default::default();
            fields[8].clone_from(&skip.reason);
            fields
        });
        for (square, measured) in Square::all(results).iter().zip(probed.chain(skipped)) {
            let Square { device, group, op, pass, signature, mark, .. } = *square;
            let with = list(signature.with.iter().map(|(role, dtype)| format!("{role}={dtype}")));
            let (meaning, seed) = (mark.meaning(), results.seed.to_string());
            let hardware = about::hardware(results, device);
            let place = [&results.backend, &results.version, device, group, op, pass.name()];
            let verdict = [signature.dtype.name(), &with, mark.safety().name(), &meaning];
            let fields = (place.into_iter().chain(verdict))
                .chain(measured.iter().map(String::as_str))
                .chain([&hardware, &results.profile, &seed, extent]);
            for value in fields {
                add_field(&mut text, value);
                text.push(',');
            }
            text.pop();
            text += "\r\n";
        }
    }
    text
}

/// The columns from `status` to `notes`.
fn measured(cell: &Cell) -> [String; 9] {
    let defects = || cell.findings.iter().filter(|finding| finding.status.is_defect());
    let causes: BTreeSet<_> = defects().map(|f| clip(Cause::text_of(f), 400)).collect();
    let terms: Vec<_> = notes::terms(cell).into_iter().map(|(_, text)| text).collect();
    [
        cell.status.to_string(),
        cell.claimed.to_string(),
        notes::mismatch(cell).unwrap_or_default().to_owned(),
        cell.samples.to_string(),
        cell.passed.to_string(),
        cell.accuracy.map(|accuracy| format!("{:?}", accuracy.ulps)).unwrap_or_default(),
        list(defects().map(|finding| finding.family).collect::<BTreeSet<_>>()),
        Vec::from_iter(causes).join(" | "),
        terms.join(" | "),
    ]
}

fn add_field(row: &mut String, text: &str) {
    let starts_as_word = !matches!(text.as_bytes(), [b' ' | b'=' | b'+' | b'-' | b'@', ..]);
    match starts_as_word && is_plain(text, *b",\";") {
        true => *row += text,
        false => *row += &escaped(text),
    }
}

/// An apostrophe keeps a spreadsheet from taking text for a formula. In some languages it splits
/// rows at semicolons instead, so what follows one is guarded too.
fn escaped(text: &str) -> String {
    let guarded =
        |part: &str| match part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
            true => format!("'{part}"),
            false => part.to_owned(),
        };
    let text = neutral(text).split(';').map(guarded).collect::<Vec<_>>().join(";");
    match text.contains([',', '"', ';']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}
