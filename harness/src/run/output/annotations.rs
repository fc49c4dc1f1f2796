//! Workflow commands that make GitHub Actions show a failure at its line in the code review.

use std::env;

use opinfo_reports::results::GateFailure;
use opinfo_reports::text::{clip, count};

use super::failure::file_and_line;
use crate::messages::sanitize;
use crate::run::error::RunError;

/// GitHub shows no more errors than this for one step.
const MAX_ANNOTATIONS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 4000;

pub(super) fn is_github_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The lines to print for some failures. Outside GitHub Actions there are none.
pub fn failure_annotations<'a>(
    backend: &str,
    failures: impl IntoIterator<Item = &'a GateFailure>,
) -> Vec<String> {
    if !is_github_actions() {
        return Vec::new();
    }
    let annotate = |GateFailure { trial, message, file, line }: &GateFailure| {
        let title = if trial.is_empty() { backend.into() } else { format!("{backend}::{trial}") };
        error_command(&title, message, file.clone().zip(*line))
    };
    let mut failures = failures.into_iter();
    let mut lines: Vec<String> = failures.by_ref().take(MAX_ANNOTATIONS).map(annotate).collect();
    let unlisted = failures.count();
    if unlisted > 0 {
        let (title, number) = (escape_property(backend), count(unlisted, "more failure"));
        lines.push(format!("::notice title={title}::{number}: see the summary of the job"));
    }
    lines
}

/// The line to print for an error that ends the run. Outside GitHub Actions there is none.
pub(super) fn error_annotation(error: &RunError) -> Option<String> {
    is_github_actions().then(|| {
        let location = error.location().as_ref().and_then(file_and_line);
        error_command("opinfo could not run", &sanitize(&error.to_string()), location)
    })
}

fn error_command(title: &str, message: &str, location: Option<(String, u32)>) -> String {
    let mut properties = Vec::new();
    if let Some((file, line)) = location {
        properties.push(format!("file={},line={line}", escape_property(&file)));
    }
    properties.push(format!("title={}", escape_property(title)));
    format!("::error {}::{}", properties.join(","), escape_data(&clip(message, MAX_MESSAGE_CHARS)))
}

/// The text is sanitized too, since it may come from a result file that anyone could have written.
fn escape_data(text: &str) -> String {
    sanitize(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
