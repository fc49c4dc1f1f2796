//! The text of the record file.
//!
//! It has a line for each group of samples that fail alike, under a heading for each trial, all
//! sorted. Changes to different ops so never touch the same lines. A heading or a sample may stand
//! twice, as after a merge that kept both sides, and the worse figure then counts.

use std::fmt::{Display, Write};
use std::path::Path;
use std::str::FromStr;

use opinfo_core::{DType, ErrorSize, Family, Pass, Severity, Signature, Status};
use opinfo_reports::text::{cell_name, clip, group};

use super::{Heading, Record, Section};
use crate::suite::catalog::CellKey;
use opinfo_reports::files::with_plain_lines;

const FORMAT: &str = "format 1";
const PREAMBLE: &str = "\
# opinfo writes this file when it blesses. Commit it, and do not edit it.
# It holds each known defect to the samples that failed, and to about the size of their errors.
# FAMILY STATUS [ERROR ELEMENTS] | CELLS | SAMPLES";
const UNJUDGED: &str = "unjudged";

impl Record {
    /// `text` is that of the file at `path`; it is blank where there is none.
    pub fn read(text: &str, path: &Path) -> Result<Self, String> {
        let text = with_plain_lines(text);
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let at = |number: usize, problem: &str| format!("{}:{number}: {problem}", path.display());
        match lines.next() {
            Some((number, line)) if line != FORMAT && line.starts_with("format ") => {
                let line = clip(line, 30);
                let problem = format!(
                    "the file has {line}, but this opinfo reads only {FORMAT}; update opinfo"
                );
                return Err(at(number, &problem));
            }
            first if first.map(|first| first.1) != Some(FORMAT) && !text.trim().is_empty() => {
                let problem = "opinfo keeps the samples of known defects under this name, but did \
                               not write this file. Move it away";
                return Err(at(first.map_or(1, |first| first.0), problem));
            }
            _ => {}
        }
        let (mut record, mut heading) = (Self::default(), None);
        for (number, line) in lines {
            record.read_line(line, &mut heading).map_err(|problem| {
                let advice = "Restore the file; after a merge, keeping both sides will do";
                at(number, &format!("{problem}. {advice}"))
            })?;
        }
        Ok(record)
    }

    fn read_line(&mut self, line: &str, heading: &mut Option<Heading>) -> Result<(), String> {
        let malformed = || format!("{:?} is no line of a record", clip(line, 60));
        if let Some(inside) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            let (trial, when) = inside.split_once(" when ").unwrap_or((inside, ""));
            let (device, op) = trial.trim().split_once("::").ok_or_else(malformed)?;
            let heading = heading.insert(Heading::new(device, op, when.trim().to_owned()));
            self.sections.entry(heading.clone()).or_default();
            return Ok(());
        }
        let section = heading.as_ref().and_then(|heading| self.sections.get_mut(heading));
        let section = section.ok_or_else(malformed)?;
        let fields: Vec<Vec<&str>> =
            line.split('|').map(|field| field.split_whitespace().collect()).collect();
        let cells =
            |names: &[&str]| names.iter().map(|name| cell(name)).collect::<Result<Vec<_>, _>>();
        match &Vec::from_iter(fields.iter().map(Vec::as_slice))[..] {
            [[UNJUDGED], names] => section.unjudged.extend(cells(names)?),
            [[family, status, size @ ..], names, samples] => {
                let size = match size {
                    [] => None,
                    [error, elements] => Some(ErrorSize {
                        error: Some(parsed::<f64>(error)?)
                            .filter(|e| e.is_finite())
                            .ok_or_else(malformed)?,
                        elements: parsed(elements)?,
                        marginal: false,
                    }),
                    _ => return Err(malformed()),
                };
                let (family, status) = (parsed::<Family>(family)?, parsed::<Status>(status)?);
                let severity = Severity { status, size };
                for cell in cells(names)? {
                    let failing = section.failing.entry((cell, family)).or_default();
                    for &sample in *samples {
                        let kept = failing.entry(sample.to_owned()).or_insert(severity);
                        *kept =
                            if severity.is_clearly_worse_than(*kept) { severity } else { *kept };
                    }
                }
            }
            _ => return Err(malformed()),
        }
        Ok(())
    }

    /// The text of the file, which is empty if there is nothing to record.
    pub fn render(&self) -> String {
        let mut text = String::new();
        for (Heading { device, op, when }, section) in &self.sections {
            let when = if when.is_empty() { String::new() } else { format!(" when {when}") };
            let _ = write!(text, "\n[{device}::{op}{when}]\n{}", section.render());
        }
        if text.is_empty() { text } else { format!("{PREAMBLE}\n{FORMAT}\n{text}") }
    }
}

impl Section {
    fn render(&self) -> String {
        let samples = self.failing.iter().flat_map(|((cell, family), samples)| {
            samples.iter().map(move |(name, Severity { status, size })| {
                let size = size.map(|size| format!(" {:e} {}", size.error, size.elements));
                ((family, format!("{status}{}", size.unwrap_or_default()), name.as_str()), cell)
            })
        });
        let lines = group(samples).into_iter();
        let lines = group(lines.map(|((family, how, name), cells)| ((family, how, cells), name)));
        let mut text = String::new();
        for ((family, how, cells), names) in lines {
            let _ = writeln!(text, "{family} {how} | {} | {}", cell_names(cells), names.join(" "));
        }
        if !self.unjudged.is_empty() {
            let _ = writeln!(text, "{UNJUDGED} | {}", cell_names(&self.unjudged));
        }
        text
    }
}

fn cell_names<'a>(cells: impl IntoIterator<Item = &'a CellKey>) -> String {
    let names = cells.into_iter().map(|(pass, signature)| cell_name(*pass, signature));
    Vec::from_iter(names).join(" ")
}

/// Reads `[backward/]DTYPE[,ROLE=DTYPE]...`. The op may have lost that cell since.
fn cell(name: &str) -> Result<CellKey, String> {
    let (pass, signature) = name.split_once('/').unwrap_or((Pass::Forward.name(), name));
    let mut parts = signature.split(',');
    let mut signature = Signature::plain(parsed(parts.next().unwrap_or_default())?);
    for part in parts {
        let (role, dtype) = part.split_once('=').unwrap_or((part, ""));
        signature = signature.with(role, parsed::<DType>(dtype)?);
    }
    Ok((parsed(pass)?, signature))
}

fn parsed<T: FromStr<Err: Display>>(word: &str) -> Result<T, String> {
    word.parse().map_err(|error: T::Err| error.to_string())
}
