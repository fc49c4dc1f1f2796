//! What a run tells GitHub Actions: annotations, and the summary of the job.

mod summary;

use std::env;

use opinfo_reports::Failure;
use opinfo_reports::text::{clip, count};

pub use summary::summarize;

use crate::messages;
use crate::run::repository;

/// GitHub shows no more errors than this for one step.
const MOST_ANNOTATIONS: usize = 10;
const LONGEST_MESSAGE: usize = 4000;

fn is_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The workflow commands that put failures on their lines. Outside GitHub Actions there are none.
pub fn annotations<'a>(
    backend: &str,
    failures: impl IntoIterator<Item = &'a Failure>,
) -> Vec<String> {
    if !is_actions() {
        return Vec::new();
    }
    let mut failures = failures.into_iter();
    let error = |failure: &Failure| {
        let title = if failure.trial.is_empty() {
            backend.into()
        } else {
            format!("{backend}::{}", failure.trial)
        };
        command(&title, failure)
    };
    let mut lines: Vec<String> = failures.by_ref().take(MOST_ANNOTATIONS).map(error).collect();
    lines.extend(Some(failures.count()).filter(|&rest| rest > 0).map(|rest| {
        let rest = count(rest, "more failure");
        format!("::notice title={}::{rest}: see the summary of the job", property(backend))
    }));
    lines
}

/// The same for an error of the run, which starts with its place if it has one.
pub fn error_annotation(error: &str) -> Option<String> {
    let source = error.split_once(": ").map(|(source, _)| source);
    let failure = || repository::failure("", messages::safe(error), source);
    is_actions().then(|| command("opinfo could not run", &failure()))
}

fn command(title: &str, failure: &Failure) -> String {
    let place = failure.file.as_deref().zip(failure.line);
    let place = place.map(|(file, line)| format!("file={},line={line},", property(file)));
    let message = data(&clip(&failure.message, LONGEST_MESSAGE));
    format!("::error {}title={}::{message}", place.unwrap_or_default(), property(title))
}

/// The runner undoes these escapes. The text may come from a result file of anyone's making.
fn data(text: &str) -> String {
    messages::safe(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
