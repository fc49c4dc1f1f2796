//! JUnit XML: a suite for each run, and a case for each trial.

use std::collections::BTreeMap;

use opinfo_core::Cell;

use crate::text::{cell_names, clip, neutral, neutral_lines};
use crate::{Cause, Failure, Results, about, gate};

#[derive(Default)]
struct Case<'a> {
    cells: Vec<&'a Cell>,
    failures: Vec<&'a Failure>,
    /// Why it did not run.
    excuse: Option<String>,
}

impl Case<'_> {
    fn skip_reason(&self) -> Option<&str> {
        self.excuse.as_deref().filter(|_| self.cells.is_empty() && self.failures.is_empty())
    }
}

/// The trials of some runs. One fails if it failed the gate; known defects are its output.
pub fn render(runs: &[Results]) -> String {
    let suites: String = runs.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"opinfo\">\n{suites}</testsuites>\n"
    )
}

fn suite(results: &Results) -> String {
    let failures = gate::failures(results);
    let mut cases = BTreeMap::<String, Case<'_>>::new();
    for cell in &results.cells {
        cases.entry(format!("{}::{}", cell.device, cell.op)).or_default().cells.push(cell);
    }
    for failure in failures.iter() {
        cases.entry(gate::name(failure).into()).or_default().failures.push(failure);
    }
    let skipped = results.skipped.iter().map(|s| (format!("{}::{}", s.device, s.op), &*s.reason));
    let missing = results.missing.iter().map(|trial| (trial.clone(), about::PART));
    let absent = results.absent.iter().map(|(device, reason)| (device.clone(), &**reason));
    for (name, reason) in skipped.chain(missing).chain(absent) {
        cases.entry(name).or_default().excuse = Some(reason.into());
    }

    let part = if results.is_whole() { "" } else { " (part of a run)" };
    let mut xml = format!(
        "  <testsuite name=\"{}{part}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
        attribute(&results.backend),
        cases.len(),
        cases.values().filter(|case| !case.failures.is_empty()).count(),
        cases.values().filter_map(Case::skip_reason).count(),
    );
    xml += &properties(results);
    xml.extend(cases.iter().map(|(name, found)| case(&results.backend, name, found)));
    xml + "  </testsuite>\n"
}

fn properties(results: &Results) -> String {
    let stated = [
        ("version", results.version.clone()),
        ("os", results.os.clone()),
        ("arch", results.arch.clone()),
        ("profile", results.profile.clone()),
        ("seed", results.seed.to_string()),
        ("effort", results.effort.to_string()),
        ("whole", results.is_whole().to_string()),
    ];
    let part = about::why_part(results).map(|why| ("part", why));
    let stated = stated.into_iter().chain(part).map(|(name, value)| (name.to_owned(), value));
    let devices = about::devices(results).into_iter();
    let devices = devices.map(|name| (format!("device.{name}"), about::device_line(results, name)));
    let lines = stated.chain(devices).map(|(name, value)| {
        format!("      <property name=\"{}\" value=\"{}\"/>\n", attribute(&name), attribute(&value))
    });
    format!("    <properties>\n{}    </properties>\n", String::from_iter(lines))
}

fn case(backend: &str, trial: &str, case: &Case<'_>) -> String {
    let (class, name) = match trial.split_once("::") {
        Some((device, op)) => (format!("{backend}::{device}"), op),
        None => (backend.to_owned(), trial),
    };
    let mut xml =
        format!("    <testcase classname=\"{}\" name=\"{}\"", attribute(&class), attribute(name));
    let source = case.failures.iter().find_map(|f| f.file.as_deref().zip(f.line));
    xml.extend(source.map(|(file, line)| format!(" file=\"{}\" line=\"{line}\"", attribute(file))));
    xml += ">\n";
    if !case.failures.is_empty() {
        let messages: Vec<&str> = case.failures.iter().map(|failure| &*failure.message).collect();
        let first = attribute(&clip(messages[0].lines().next().unwrap_or_default(), 200));
        let all = content(&messages.join("\n\n"));
        xml += &format!("      <failure type=\"gate\" message=\"{first}\">{all}</failure>\n");
    }
    if let Some(reason) = case.skip_reason() {
        xml += &format!("      <skipped message=\"{}\"/>\n", attribute(reason));
    }
    let mut defects: Vec<String> =
        Cause::among(case.cells.iter().copied()).iter().map(defect).collect();
    let unjudged = case.cells.iter().filter(|cell| cell.is_unjudged());
    let unjudged = cell_names(unjudged.map(|cell| (cell.pass, &cell.signature)));
    defects.extend((!unjudged.is_empty()).then(|| format!("runs, not judged, in {unjudged}")));
    if !defects.is_empty() {
        xml += &format!("      <system-out>{}</system-out>\n", content(&defects.join("\n")));
    }
    xml + "    </testcase>\n"
}

fn defect(cause: &Cause<'_>) -> String {
    let cells = cell_names(cause.found.iter().map(|(cell, _)| (cell.pass, &cell.signature)));
    let standing = if cause.is_known { "known" } else { "new" };
    let (harm, text) = (cause.safety, neutral(&clip(cause.text, 400)));
    format!("{} in {cells} ({}). The {standing} cause: {text}", harm.name(), harm.meaning())
}

fn content(text: &str) -> String {
    neutral_lines(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn attribute(text: &str) -> String {
    content(&neutral(text)).replace('"', "&quot;")
}
