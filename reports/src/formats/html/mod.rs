//! The HTML report: one page that needs no other file and no network.
//!
//! The page is a fixed template, followed by one line of JSON for each run. The template's scripts
//! read those lines and draw the view that is open. Its sources are in `reports/page/`.

mod bless;
mod cell;
mod pool;
mod run;
mod template;
mod vocabulary;

use serde_json::json;

use crate::results::{ReadError, Results};
use crate::text::escape_controls;

/// The page of some runs.
pub fn render(runs: &[Results]) -> String {
    assemble(&Vec::from_iter(runs.iter().map(|results| run_line(results, ""))))
}

/// Makes a page of lines from [`run_line`], [`find_run_line`] and [`unreadable_line`].
pub(crate) fn assemble(lines: &[String]) -> String {
    format!("{}{}</body>\n</html>\n", preamble(), lines.concat())
}

/// The line that holds a run's data. `fingerprint` identifies the version of the result file, so
/// that [`find_run_line`] can reuse the line for as long as that file is unchanged.
pub(crate) fn run_line(results: &Results, fingerprint: &str) -> String {
    json_line(&run_attributes(fingerprint), &run::encode(results))
}

/// The line with this fingerprint in an earlier page. A page with other scripts has none that
/// can be reused, since its data may have another format.
pub(crate) fn find_run_line(page: &str, fingerprint: &str) -> Option<String> {
    if fingerprint.is_empty() {
        return None;
    }
    let start = format!("<script {}", run_attributes(fingerprint));
    let mut lines = page.strip_prefix(&preamble())?.split_inclusive('\n');
    lines.find(|line| line.starts_with(&start) && line.ends_with("</script>\n")).map(String::from)
}

/// The line that tells the reader that a result file is left out, and why.
pub(crate) fn unreadable_line(error: &ReadError) -> String {
    json_line("class=\"unreadable\"", &json!(escape_controls(&error.to_string())).to_string())
}

/// Everything that comes before the runs. It is the same in every page.
fn preamble() -> String {
    // The class must not change: `store` knows by it that opinfo wrote a page and may replace it.
    template::markup() + &json_line("class=\"words\"", &vocabulary::encode().to_string())
}

fn run_attributes(fingerprint: &str) -> String {
    format!("class=\"run\" data-fingerprint=\"{fingerprint}\"")
}

/// Wraps JSON in a `script` element. Every `<` is escaped, so no text in it can end the element.
fn json_line(attributes: &str, json: &str) -> String {
    let escaped = json.replace('<', "\\u003c");
    format!("<script {attributes} type=\"application/json\">{escaped}</script>\n")
}
