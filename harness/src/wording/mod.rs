//! What a run says on the console: a function for each situation.

mod claims;
mod constraints;
mod defects;
mod summary;
mod workarounds;

use std::path::Path;

use opinfo_core::{Cell, DeviceSettings, Family, Pass, Signature};
use opinfo_reports::text::{list, neutral};

pub use summary::summary;

use crate::catalog::CellKey;
use crate::claims::Claims;
use crate::gate::Verdict;
use crate::run::Session;

pub const UNPROBED_DTYPE: &str = "the device is set not to probe this dtype";
pub const NO_SAMPLE: &str = "no sample is selected";
pub const RUN_FAILED: &str = "the run could not be made; its last line says why";
pub const PROGRESS: &str = "{bar:30} {pos}/{len} cells, {eta} left  {wide_msg}";

/// The most items of a list that are spelled out.
const LONGEST_LIST: usize = 12;

/// Why a trial fails. `cells` are its own.
pub fn failure(
    session: &Session,
    claims: &Claims,
    cells: &[Cell],
    verdict: &Verdict<'_>,
) -> String {
    let settings = &session.settings;
    if claims.is_empty() && settings.cell.is_none() && settings.bless.is_none() {
        return claims::none_yet(&cells[0], verdict);
    }
    let faults = verdict.workarounds.iter();
    let mut paragraphs: Vec<_> = faults.map(|f| workarounds::fault(session, claims, f)).collect();
    paragraphs.extend(claims::mismatches(session, cells, verdict));
    paragraphs.extend(defects::unknown(session, verdict));
    paragraphs.extend(verdict.stale.iter().map(|stale| defects::stale(claims, stale)));
    paragraphs.extend(verdict.stale_constraints.iter().map(|s| constraints::stale(claims, s)));
    safe(&paragraphs.join("\n\n"))
}

/// An error of the run.
pub fn error(text: &str) -> String {
    format!("error: {}", safe(text))
}

pub fn op_error(session: &Session, op: &str, cell: Option<&CellKey>, error: &str) -> String {
    let cell = cell.map(|(pass, signature)| format!(" in {}", cell_name(*pass, signature)));
    format!("{}: {op}{}: {error}", session.catalog().ops[op].source, cell.unwrap_or_default())
}

pub fn no_such_sample(sample: &str) -> String {
    format!(
        "OPINFO_SAMPLE={sample} selects no sample in the trials that ran. Check the name, and that \
         OPINFO_SEED and OPINFO_EFFORT are as in the run that showed it"
    )
}

pub fn absent_device(device: &str, reason: &str, is_required: bool) -> String {
    let consequence = if is_required { "fail" } else { "are ignored" };
    format!("device {device} is absent, so its trials {consequence}: {}", neutral(reason.trim()))
}

pub fn required_device(device: &str) -> String {
    format!("device {device} is required, but absent.")
}

pub fn outdated_support(path: &Path, (line, is, should): (usize, &str, &str)) -> String {
    safe(&format!(
        "SUPPORT.md does not show the present claims and known defects.\n  --> {}:{line}\n  \
         it has: {is}\n  wanted: {should}\n  fix: run with OPINFO_BLESS=claims",
        path.display()
    ))
}

pub fn set_aside(path: &Path, kept: &Path) -> String {
    safe(&format!("opinfo did not write {}, so it is kept as {}", path.display(), kept.display()))
}

/// The samples that a device's own settings leave out, if any.
pub fn limits(device: &DeviceSettings) -> Option<String> {
    let limits = [
        device.quick.then(|| "a quick subset of the samples".to_owned()),
        Family::ALL
            .iter()
            .any(|family| !device.families.contains(family))
            .then(|| format!("only the families {}", list(&device.families))),
        (device.largest_sample < usize::MAX)
            .then(|| format!("no sample of over {} elements", device.largest_sample)),
    ];
    let limits: Vec<String> = limits.into_iter().flatten().collect();
    (!limits.is_empty()).then(|| limits.join("; "))
}

/// A command for a POSIX shell.
pub fn shell_command(variables: &[(String, &str)], words: &[String]) -> String {
    let quoted = |word: &str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,=+@".contains(c);
        match !word.is_empty() && word.chars().all(is_plain) {
            true => word.to_owned(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        }
    };
    let variables = variables.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
    variables.chain(words.iter().map(|word| quoted(word))).collect::<Vec<_>>().join(" ")
}

/// A cell's name within its trial, as `OPINFO_SAMPLE` takes it.
fn cell_name(pass: Pass, signature: &Signature) -> String {
    match pass {
        Pass::Forward => signature.to_string(),
        Pass::Backward => format!("backward/{signature}"),
    }
}

fn name_of(cell: &Cell) -> String {
    cell_name(cell.pass, &cell.signature)
}

/// Keeps the lines of a text, and nothing else that could steer a terminal.
fn safe(text: &str) -> String {
    text.lines().map(neutral).collect::<Vec<_>>().join("\n")
}
