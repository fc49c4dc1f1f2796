//! JUnit XML for CI systems, with a test suite for each run and a test case for each trial.

use std::collections::BTreeMap;

use opinfo_core::Cell;
use xml::writer::{EmitterConfig, EventWriter, XmlEvent};

use super::format::{Format, ReportFile};
use crate::matrix::{Cause, Grade, about, gate};
use crate::results::{GateFailure, Results, split_trial_name, trial_name};
use crate::text::{cell_names, clip, escape_controls, escape_controls_in_lines, list};

pub(super) const FORMAT: Format = Format {
    name: "junit",
    aliases: &[],
    help: "A test case for each trial",
    render,
    file: Some(ReportFile { extension: "junit.xml", is_ours }),
};

fn is_ours(start: &str) -> bool {
    start.contains("<testsuites name=\"opinfo\">")
}

/// Renders the trials of some runs. A case fails if its trial failed the gate. The trial's defects,
/// known or not, are the case's output.
pub fn render(runs: &[Results]) -> String {
    let mut xml = Writer::new();
    xml.element("testsuites", &[("name", "opinfo")], |xml| {
        runs.iter().for_each(|results| write_suite(xml, results));
    });
    xml.finish()
}

/// What is known about one trial.
#[derive(Default)]
struct TestCase<'a> {
    cells: Vec<&'a Cell>,
    failures: Vec<&'a GateFailure>,
    /// Why some or all of the trial's cells did not run.
    not_run: Option<&'a str>,
}

impl<'a> TestCase<'a> {
    /// The cases of a run, by name.
    fn all(results: &'a Results, failures: &'a [GateFailure]) -> BTreeMap<String, Self> {
        let mut cases = BTreeMap::<String, Self>::new();
        // An unfinished trial has not passed, so it is shown as skipped.
        for cell in results.cells.iter().filter(|cell| !results.is_of_unfinished_trial(cell)) {
            cases.entry(trial_name(&cell.device, &cell.op)).or_default().cells.push(cell);
        }
        for failure in failures {
            cases.entry(gate::test_name(failure).into()).or_default().failures.push(failure);
        }
        let skipped = results.skipped.iter().map(|s| (trial_name(&s.device, &s.op), &*s.reason));
        let missing = results.missing.iter().map(|trial| (trial.clone(), about::PART));
        let absent = results.absent.iter().map(|(device, reason)| (device.clone(), &**reason));
        for (name, reason) in skipped.chain(missing).chain(absent) {
            cases.entry(name).or_default().not_run = Some(reason);
        }
        cases
    }

    /// A case counts as skipped only if nothing of it ran.
    fn skip_reason(&self) -> Option<&str> {
        self.not_run.filter(|_| self.cells.is_empty() && self.failures.is_empty())
    }

    /// A line for each cause of a defect, and one for the cells that were not judged.
    fn output(&self) -> Vec<String> {
        let describe = |cause: &Cause<'_>| {
            let (cells, effects) = (cause.cell_names(), list(cause.effects()));
            let known = if cause.is_known { "known" } else { "new" };
            let text = escape_controls(&clip(cause.text, 400));
            format!("In {cells}: {effects}. The {known} cause: {text}")
        };
        let mut lines: Vec<_> = Cause::among(self.cells.clone()).iter().map(describe).collect();
        let unjudged = self.cells.iter().filter(|cell| cell.is_unjudged());
        let unjudged = cell_names(unjudged.map(|cell| (cell.pass, &cell.signature)));
        if !unjudged.is_empty() {
            lines.push(format!("In {unjudged}: {}", Grade::Unchecked.meaning()));
        }
        lines
    }
}

fn write_suite(xml: &mut Writer, results: &Results) {
    let failures = gate::failures(results);
    let cases = TestCase::all(results, &failures);
    let part = if results.is_whole() { "" } else { " (part of a run)" };
    let failed = cases.values().filter(|case| !case.failures.is_empty()).count();
    let skipped = cases.values().filter_map(TestCase::skip_reason).count();
    let attributes = [
        ("name", &*format!("{}{part}", results.backend)),
        ("tests", &cases.len().to_string()),
        ("failures", &failed.to_string()),
        ("errors", "0"),
        ("skipped", &skipped.to_string()),
    ];
    xml.element("testsuite", &attributes, |xml| {
        xml.element("properties", &[], |xml| write_properties(xml, results));
        for (name, case) in &cases {
            write_case(xml, &results.backend, name, case);
        }
    });
}

fn write_properties(xml: &mut Writer, results: &Results) {
    let mut property = |name: &str, value: &str| {
        xml.empty_element("property", &[("name", name), ("value", value)])
    };
    property("version", &results.version);
    property("os", &results.os);
    property("arch", &results.arch);
    property("profile", &results.profile);
    property("seed", &results.seed.to_string());
    property("effort", &results.effort.to_string());
    property("whole", &results.is_whole().to_string());
    if let Some(why) = about::why_part(results) {
        property("part", &why);
    }
    for device in results.devices() {
        property(&format!("device.{device}"), &about::device_line(results, device));
    }
}

fn write_case(xml: &mut Writer, backend: &str, trial: &str, case: &TestCase<'_>) {
    let (class, name) = match split_trial_name(trial) {
        Some((device, op)) => (format!("{backend}::{device}"), op),
        None => (backend.to_owned(), trial),
    };
    let source = case.failures.iter().find_map(|f| Some((f.file.as_deref()?, f.line?.to_string())));
    let mut attributes = vec![("classname", &*class), ("name", name)];
    if let Some((file, line)) = &source {
        attributes.extend([("file", *file), ("line", line)]);
    }
    xml.element("testcase", &attributes, |xml| {
        let messages: Vec<&str> = case.failures.iter().map(|failure| &*failure.message).collect();
        if let Some(first) = messages.first() {
            let headline = clip(first.lines().next().unwrap_or_default(), 200);
            let attributes = [("type", "gate"), ("message", &headline)];
            xml.element("failure", &attributes, |xml| xml.text(&messages.join("\n\n")));
        }
        if let Some(reason) = case.skip_reason() {
            xml.empty_element("skipped", &[("message", reason)]);
        }
        let output = case.output();
        if !output.is_empty() {
            xml.element("system-out", &[], |xml| xml.text(&output.join("\n")));
        }
    });
}

/// Writes indented XML. It spells out control characters, which XML cannot hold even when escaped.
struct Writer(EventWriter<Vec<u8>>);

impl Writer {
    fn new() -> Self {
        Self(EmitterConfig::new().perform_indent(true).create_writer(Vec::new()))
    }

    fn element(
        &mut self,
        name: &str,
        attributes: &[(&str, &str)],
        content: impl FnOnce(&mut Self),
    ) {
        let values: Vec<_> = attributes.iter().map(|(_, value)| escape_controls(value)).collect();
        let mut start = XmlEvent::start_element(name);
        for ((key, _), value) in attributes.iter().zip(&values) {
            start = start.attr(*key, value);
        }
        self.write(start);
        content(self);
        self.write(XmlEvent::end_element());
    }

    fn empty_element(&mut self, name: &str, attributes: &[(&str, &str)]) {
        self.element(name, attributes, |_| {});
    }

    fn text(&mut self, text: &str) {
        self.write(XmlEvent::characters(&escape_controls_in_lines(text)));
    }

    fn write<'a>(&mut self, event: impl Into<XmlEvent<'a>>) {
        self.0.write(event).expect("elements are balanced, and writing to memory cannot fail");
    }

    fn finish(self) -> String {
        String::from_utf8(self.0.into_inner()).expect("every text is UTF-8") + "\n"
    }
}
