//! Reads and writes the text of the record file.
//!
//! ```text
//! [cpu::sum]
//! long imprecise 1e0 3 | f16 bf16 | trailing-ones trailing-constant
//! unjudged | c64
//! smallest | f16 | 5be01c-77a2-d6b4
//! ```
//!
//! Each trial has a heading, followed by a line for each group of samples that fail in the same
//! way. Everything is sorted, so changes to different ops never touch the same lines. A heading or
//! a sample may appear twice after a merge that kept both sides, and then the worse figure counts.

use std::fmt::Write;
use std::path::Path;

use opinfo_core::{ErrorSize, Family, Pass, Severity, Signature, Status, UnknownName};
use opinfo_reports::files::with_plain_lines;
use opinfo_reports::text::{cell_name, clip, group};

use super::error::{LineProblem, RecordError, RecordProblem};
use super::sections::{Record, RecordSection, SectionKey};
use crate::suite::{CellKey, Location};

const FORMAT_LINE: &str = "format 1";
const PREAMBLE: &str = "\
# opinfo writes this file when it blesses. Commit it, and do not edit it.
# It holds each known defect to the samples that failed, and to about the size of their errors.
# FAMILY STATUS [ERROR ELEMENTS] | CELLS | SAMPLES
# smallest | CELL | CODES, which lead to the smallest failing inputs without a search";
const UNJUDGED: &str = "unjudged";
const SMALLEST: &str = "smallest";

/// Reads the text of the record file at `path`. Blank text gives an empty record.
pub fn read_record(text: &str, path: &Path) -> Result<Record, RecordError> {
    let error_at = |line, problem| RecordError {
        location: Location { file: path.display().to_string(), line: Some(line) },
        problem: Box::new(problem),
    };
    let text = with_plain_lines(text);
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    match lines.next() {
        Some((_, FORMAT_LINE)) => {}
        Some((number, line)) if line.starts_with("format ") => {
            let found = clip(line, 30);
            return Err(error_at(
                number,
                RecordProblem::OtherFormat { found, supported: FORMAT_LINE },
            ));
        }
        Some((number, _)) => return Err(error_at(number, RecordProblem::NotARecord)),
        None if text.trim().is_empty() => {}
        None => return Err(error_at(1, RecordProblem::NotARecord)),
    }
    let (mut record, mut section) = (Record::default(), None);
    for (number, line) in lines {
        let damaged = |problem| error_at(number, RecordProblem::DamagedLine(problem));
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            let key = read_heading(heading).ok_or_else(|| damaged(malformed(line)))?;
            section = Some(record.sections.entry(key).or_default());
        } else {
            let section = section.as_mut().ok_or_else(|| damaged(malformed(line)))?;
            read_line(line, section).map_err(damaged)?;
        }
    }
    Ok(record)
}

/// Reads `DEVICE::OP[ when CONDITION]`.
fn read_heading(heading: &str) -> Option<SectionKey> {
    let (trial, when) = heading.split_once(" when ").unwrap_or((heading, ""));
    let (device, op) = trial.trim().split_once("::")?;
    Some(SectionKey::new(device, op, when.trim().to_owned()))
}

/// Adds what one line says to its section.
fn read_line(line: &str, section: &mut RecordSection) -> Result<(), LineProblem> {
    let fields: Vec<Vec<&str>> =
        line.split('|').map(|field| field.split_whitespace().collect()).collect();
    match &Vec::from_iter(fields.iter().map(Vec::as_slice))[..] {
        [[UNJUDGED], cells] => section.unjudged.extend(read_cells(cells)?),
        [[SMALLEST], [cell], codes] => {
            let paths = section.shrink_paths.entry(read_cell(cell)?).or_default();
            paths.extend(codes.iter().map(|&code| code.to_owned()));
        }
        [[family, status, size @ ..], cells, samples] => {
            let size = match size {
                [] => None,
                [error, elements] if error.parse::<f64>()?.is_finite() => Some(ErrorSize {
                    error: error.parse()?,
                    elements: elements.parse()?,
                    marginal: false,
                }),
                _ => return Err(malformed(line)),
            };
            let (family, status) = (family.parse::<Family>()?, status.parse::<Status>()?);
            let severity = Severity { status, size };
            for cell in read_cells(cells)? {
                let failing = section.failing.entry((cell, family)).or_default();
                for &sample in *samples {
                    let worst = failing.entry(sample.to_owned()).or_insert(severity);
                    if severity.is_clearly_worse_than(*worst) {
                        *worst = severity;
                    }
                }
            }
        }
        _ => return Err(malformed(line)),
    }
    Ok(())
}

fn read_cells(names: &[&str]) -> Result<Vec<CellKey>, UnknownName> {
    names.iter().map(|name| read_cell(name)).collect()
}

/// Reads `[backward/]DTYPE[,ROLE=DTYPE]...`. The name is not checked against the catalog, because
/// the op may have lost the cell since the last blessing.
fn read_cell(name: &str) -> Result<CellKey, UnknownName> {
    let (pass, signature) = name.split_once('/').unwrap_or((Pass::Forward.name(), name));
    let mut parts = signature.split(',');
    let mut signature = Signature::plain(parts.next().unwrap_or_default().parse()?);
    for part in parts {
        let (role, dtype) = part.split_once('=').unwrap_or((part, ""));
        signature = signature.with(role, dtype.parse()?);
    }
    Ok((pass.parse()?, signature))
}

fn malformed(line: &str) -> LineProblem {
    LineProblem::Malformed { line: clip(line, 60) }
}

/// The text of the record file. It is empty if there is nothing to record.
pub fn render_record(record: &Record) -> String {
    let mut text = String::new();
    for (SectionKey { device, op, when }, section) in &record.sections {
        let when = if when.is_empty() { String::new() } else { format!(" when {when}") };
        let _ = write!(text, "\n[{device}::{op}{when}]\n{}", render_section(section));
    }
    if text.is_empty() { text } else { format!("{PREAMBLE}\n{FORMAT_LINE}\n{text}") }
}

fn render_section(section: &RecordSection) -> String {
    let failures = section.failing.iter().flat_map(|((cell, family), samples)| {
        samples.iter().map(move |(sample, Severity { status, size })| {
            let size = size.map(|size| format!(" {:e} {}", size.error, size.elements));
            ((family, format!("{status}{}", size.unwrap_or_default()), sample.as_str()), cell)
        })
    });
    // First gather the cells in which a sample fails alike, then the samples with the same cells.
    let samples = group(failures).into_iter();
    let lines = group(samples.map(|((family, how, sample), cells)| ((family, how, cells), sample)));
    let mut text = String::new();
    for ((family, how, cells), samples) in lines {
        let _ = writeln!(text, "{family} {how} | {} | {}", cell_names(cells), samples.join(" "));
    }
    if !section.unjudged.is_empty() {
        let _ = writeln!(text, "{UNJUDGED} | {}", cell_names(&section.unjudged));
    }
    for (cell, codes) in &section.shrink_paths {
        let codes = Vec::from_iter(codes.iter().map(String::as_str)).join(" ");
        let _ = writeln!(text, "{SMALLEST} | {} | {codes}", cell_names([cell]));
    }
    text
}

fn cell_names<'a>(cells: impl IntoIterator<Item = &'a CellKey>) -> String {
    let names = cells.into_iter().map(|(pass, signature)| cell_name(*pass, signature));
    Vec::from_iter(names).join(" ")
}
