//! The audit as one page without scripts: its findings, and each module's largest value.

use std::fmt::Display;

use opinfo_core::Pass;
use opinfo_reports::text::escape_controls_in_lines;

use super::recording::ModuleRange;
use super::report::AuditReport;
use super::text::size;

/// The bars have a logarithmic scale between these values.
const SCALE: [f64; 2] = [1e-2, 1e7];
const GREATEST_F16: f64 = 65504.0;
/// A module is marked once its largest value is this share of the limit.
const NEAR: f64 = 0.25;

pub fn render(report: &AuditReport) -> String {
    let body = [
        format!("<h1>{}</h1>\n<p>{}</p>\n", AuditReport::MARK, text(report.summary())),
        section("Errors", "bad", &report.errors),
        section("Findings", "bad", &report.findings),
        section("Warnings", "near", &report.warnings),
        section("On another backend", "plain", &report.against),
        section("Not judged", "plain", &report.unjudged),
        section("Notes", "plain", &report.notes),
        ranges(report, Pass::Forward, "Largest values"),
        ranges(report, Pass::Backward, "Largest gradients"),
    ];
    include_str!("page.html").replace("<!-- body -->", &body.concat())
}

/// The content of an element. No name or message stands in an attribute.
fn text(item: impl Display) -> String {
    escape_controls_in_lines(item.to_string().trim_end()).replace('&', "&amp;").replace('<', "&lt;")
}

fn section(title: &str, class: &str, items: &[impl Display]) -> String {
    let paragraph = |item| format!("<pre class=\"{class}\">{}</pre>\n", text(item));
    let heading = (!items.is_empty()).then(|| format!("<h2>{title}</h2>\n"));
    heading.into_iter().chain(items.iter().map(paragraph)).collect()
}

fn ranges(report: &AuditReport, pass: Pass, title: &str) -> String {
    let rows = String::from_iter(report.modules.iter().filter(|range| range.pass == pass).map(row));
    if rows.is_empty() {
        return rows;
    }
    format!(
        "<h2>{title}</h2>\n<p>What each module's own ops computed, in the order of the run and without \
         masks. The scale is logarithmic, and the line on it is the limit of f16.</p>\n\
         <table>\n<tr><th>module<th>dtype<th class=\"number\">largest<th class=\"number\">limit\
         <th class=\"number\">of the limit<th class=\"scale\">0.01 to 10,000,000\n{rows}</table>\n"
    )
}

fn row(range: &ModuleRange) -> String {
    let share = range.largest / range.limit;
    let (class, share) = match share {
        _ if share > 1.0 => ("bad", format!("{} times", size(share))),
        NEAR.. => ("near", format!("{:.0}%", 100.0 * share)),
        0.001.. => ("", format!("{:.1}%", 100.0 * share)),
        _ => ("", "under 0.1%".into()),
    };
    let name = if range.module.is_empty() { &range.model } else { &range.module };
    format!(
        "<tr class=\"{class}\"><td>{} <small>{}</small><td>{}<td class=\"number\">{}\
         <td class=\"number\">{}<td class=\"number\">{share}\
         <td class=\"scale\"><b style=\"width:{:.1}%\"></b><i style=\"left:{:.1}%\"></i>\n",
        text(name),
        text(&range.class),
        range.dtype,
        size(range.largest),
        size(range.limit),
        position(range.largest),
        position(GREATEST_F16),
    )
}

/// Where a value lies on the scale, in percent.
fn position(value: f64) -> f64 {
    let [low, high] = SCALE;
    100.0 * (value.clamp(low, high) / low).ln() / (high / low).ln()
}
