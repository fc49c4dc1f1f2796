//! What a run says on the console: a function for each situation.

mod blessing;
mod claims;
mod constraints;
mod defects;
mod growth;
mod hints;
mod merge;
mod summary;
mod workarounds;

use std::path::Path;

use opinfo_core::{Cell, DeviceSettings, Family};
use opinfo_reports::text::{cell_name, clip, list, neutral, shell_word};

pub use blessing::changes;
pub use defects::stale;
pub use merge::{merged, missing_parts};
pub use summary::summary;

use crate::claims::file::{Claims, Section};
use crate::claims::gate::Verdict;
use crate::run::{Requirement, Session};
use crate::suite::catalog::CellKey;

pub const UNPROBED_DTYPE: &str = "the device is set not to probe this dtype";
pub const NO_SAMPLE: &str = "no sample is selected";
pub const RUN_FAILED: &str = "the run could not be made; its last line says why";
pub const BLESSED_IN_CI: &str = "the gate fails, since blessing changed files while CI is set. Take \
    OPINFO_BLESS out of the job, bless on your own machine, and commit the files";
pub const PROGRESS: &str = "{bar:30} {pos}/{len} cells, {eta} left  {wide_msg}";

/// The most items of a list that are spelled out.
const LONGEST_LIST: usize = 12;

/// One reason why the gate fails.
#[derive(Clone)]
pub struct Paragraph {
    pub text: String,
    /// `file:line` of what is at fault.
    pub source: String,
}

impl Paragraph {
    fn new(text: &str, source: &str) -> Self {
        Self { text: safe(text), source: source.to_owned() }
    }
}

/// Why a trial fails. `cells` are its own.
pub fn failure(
    session: &Session,
    claims: &Claims,
    cells: &[Cell],
    verdict: &Verdict<'_>,
) -> Vec<Paragraph> {
    if is_first_run(session) {
        let source = claim_source(session, &cells[0]);
        let mut paragraphs = vec![Paragraph::new(&claims::none_yet(&cells[0], verdict), source)];
        if !hides_defects(session) {
            paragraphs.extend(defects::unknown(session, verdict));
        }
        return paragraphs;
    }
    let faults = verdict.workarounds.iter();
    let mut paragraphs: Vec<_> = faults.map(|f| workarounds::fault(session, claims, f)).collect();
    paragraphs.extend(claims::mismatches(session, cells, verdict));
    paragraphs.extend(defects::unknown(session, verdict));
    paragraphs.extend(growth::grown(session, &verdict.grown));
    paragraphs.extend(claims::unjudged(session, &verdict.unjudged));
    paragraphs.extend(verdict.stale.iter().map(|stale| defects::stale(claims, stale)));
    paragraphs.extend(verdict.stale_constraints.iter().map(|s| constraints::stale(claims, s)));
    paragraphs
}

fn is_first_run(session: &Session) -> bool {
    let settings = &session.settings;
    session.claims.is_empty() && settings.cell.is_none() && settings.bless.is_none()
}

/// A first run of a whole library would bury its summary under hundreds of defects.
fn hides_defects(session: &Session) -> bool {
    const FEW_TRIALS: usize = 5;
    is_first_run(session) && session.selected_trials().nth(FEW_TRIALS).is_some()
}

/// Where a cell is claimed or would be. For an op without claims, where it is registered.
fn claim_source<'a>(session: &'a Session, cell: &Cell) -> &'a str {
    match session.claims.table(&cell.device, &cell.op) {
        Some(table) => {
            table.sources.get(&Section::of(cell.pass, &cell.signature)).unwrap_or(&table.source)
        }
        None => &session.catalog().ops[&cell.op].source,
    }
}

pub const BLESS_WHOLE: &str =
    "\nThis was only part of a run. If these ops are really gone, bless a whole one.";

/// `cells` are those of one device.
pub fn refuses_all(cells: &[Cell]) -> String {
    let ordinary = cells.iter().find(|cell| cell.signature.dtype == opinfo_core::DType::F32);
    let example = ordinary.unwrap_or(&cells[0]);
    let device = &example.device;
    let seen = example.findings.iter().take(1).flat_map(defects::details);
    let opening = format!(
        "the worker refuses every call on device {device}, in every op and dtype, so it is taken to be broken. {} in {}:",
        example.op,
        name_of(example)
    );
    [opening].into_iter().chain(seen).collect::<Vec<_>>().join("\n  ")
}

/// An error of the run.
pub fn error(text: &str) -> String {
    format!("error: {}", safe(text))
}

/// The first line of an error. The others may hold whatever a worker printed.
pub fn gist(error: &str) -> String {
    clip(&safe(error.lines().next().unwrap_or_default()), 400)
}

pub fn op_error(session: &Session, op: &str, cell: Option<&CellKey>, error: &str) -> String {
    let cell = cell.map(|(pass, signature)| format!(" in {}", cell_name(*pass, signature)));
    let error = format!("{op}{}: {error}", cell.unwrap_or_default());
    match &*session.catalog().ops[op].source {
        crate::worker::NO_SOURCE => error,
        source => format!("{source}: {error}"),
    }
}

/// The failure of a trial that has already been reported.
pub fn late_failure(trial: &str, text: &str) -> String {
    format!("a later trial showed that {trial} fails:\n\n---- {trial} ----\n{text}\n")
}

/// `narrowing` holds each variable with its value.
pub fn selects_nothing(narrowing: &[String]) -> String {
    format!(
        "{} selects no sample in the trials that ran. Check the names, and that OPINFO_SEED and \
         OPINFO_EFFORT are as in the run that showed them",
        narrowing.join(" with ")
    )
}

pub fn no_such_trial(filter: &str, trials: impl Iterator<Item = String>) -> String {
    // A filter is any part of a name, so it is held against the parts with as many colons.
    let wanted: Vec<&str> = filter.split("::").filter(|part| !part.is_empty()).collect();
    let distance = |trial: &String| {
        let parts: Vec<&str> = trial.split("::").collect();
        let windows = parts.windows(wanted.len().clamp(1, parts.len()));
        let filter = clip(&wanted.join("::"), 200);
        windows.map(|window| strsim::damerau_levenshtein(&window.join("::"), &filter)).min()
    };
    let nearest = trials.min_by_key(distance).unwrap_or_default();
    format!("the filter {filter:?} selects no trial; did you mean {nearest:?}?")
}

pub fn absent_device(device: &str, reason: &str, is_required: bool) -> String {
    let consequence = if is_required { "fail" } else { "are ignored" };
    safe(&format!(
        "device {device} is absent, so its trials {consequence}: {}",
        neutral(reason.trim())
    ))
}

pub fn required_device(device: &str, why: Requirement) -> String {
    let why = match why {
        Requirement::Asked => "",
        Requirement::ClaimedInCi => {
            " In CI, a device with claims must be present, unless it is declared optional."
        }
        Requirement::NothingElse => " Without it, this run would check nothing.",
    };
    format!("device {device} is required, but absent.{why}")
}

pub fn outdated_support(path: &Path, (line, is, should): (usize, &str, &str)) -> Paragraph {
    let source = format!("{}:{line}", path.display());
    let text = format!(
        "SUPPORT.md does not show the present claims and known defects.\n  --> {source}\n  \
         it has: {is}\n  wanted: {should}\n  fix: run with OPINFO_BLESS=claims"
    );
    Paragraph::new(&text, &source)
}

pub fn set_aside(path: &Path, kept: &Path) -> String {
    safe(&format!("opinfo did not write {}, so it is kept as {}", path.display(), kept.display()))
}

/// The samples that a device's own settings leave out, if any.
pub fn limits(device: &DeviceSettings) -> Option<String> {
    let limits = [
        device.quick.then(|| match device.in_full.is_empty() {
            true => "a quick subset of the samples".to_owned(),
            false => {
                format!("a quick subset of the samples, but all of {}", list(&device.in_full))
            }
        }),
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
    let variables = variables.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
    variables.chain(words.iter().map(|word| shell_word(word))).collect::<Vec<_>>().join(" ")
}

fn name_of(cell: &Cell) -> String {
    cell_name(cell.pass, &cell.signature)
}

/// Keeps the lines of a text, and nothing else that could steer a terminal or a CI runner. GitHub's
/// takes a command from a line that starts with `::`, however indented, and from `##[` anywhere.
pub fn safe(text: &str) -> String {
    let line = |line: &str| {
        let line = neutral(line).replace("##[", "## [");
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        if rest.starts_with("::") { format!("{indent}| {rest}") } else { line }
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
