//! Marks earlier results as stale when a run ends in an error, so that no one takes them for new.

use opinfo_reports::results::Results;
use opinfo_reports::store::result_files;
use opinfo_reports::text::shell_word;

use super::result_file::ResultFile;
use crate::config::{Invocation, InvocationKind};
use crate::messages::{errors, shell_words};
use crate::run::error::RunError;
use crate::suite::check_name;

/// The number of words in `cargo test -p PACKAGE --test NAME`.
const CARGO_TEST_WORDS: usize = 6;

/// `backend` is `None` if the worker never said its name. A failure to mark the results is not
/// reported, since the run's own error matters more.
pub fn mark_results_stale(invocation: &Invocation, backend: Option<&str>, error: &RunError) {
    let dir = &invocation.out_dir;
    let backends = match backend {
        Some(name) => vec![name.to_owned()],
        None => backends_of_earlier_runs(invocation),
    };
    for backend in backends {
        if check_name("backend", &backend).is_ok()
            && ResultFile::path_in(dir, &backend).is_file()
            && let Ok(file) = ResultFile::lock(dir, &backend)
        {
            let _ = file.mark_stale(&errors::headline(error));
        }
    }
}

/// The backends whose results in the output directory came from the same command as this run.
fn backends_of_earlier_runs(invocation: &Invocation) -> Vec<String> {
    let paths = result_files(&invocation.out_dir).unwrap_or_default();
    let mut runs: Vec<Results> = paths.iter().flat_map(|path| Results::read(path)).collect();
    // The worker's command may be what is mistyped. So if `opinfo run` finds only one backend, it
    // takes that one whatever its command was.
    if runs.len() > 1 || !matches!(invocation.kind, InvocationKind::OpinfoRun { .. }) {
        runs.retain(|results| has_same_command(results, invocation));
    }
    runs.into_iter().map(|results| results.backend).collect()
}

/// The field `rerun` is the only record that a result file has of the command that made it.
fn has_same_command(results: &Results, invocation: &Invocation) -> bool {
    if let InvocationKind::OpinfoRun { redacted_worker, .. } = &invocation.kind {
        return results.rerun.ends_with(&format!(" -- {}", shell_words(redacted_worker)));
    }
    if let InvocationKind::Pytest { file } = &invocation.kind {
        return results.rerun.ends_with(&format!(" {}::{{trial}}", shell_word(file)));
    }
    // Later flags, such as `--release`, may have changed between the two runs.
    let program = &invocation.command[..invocation.command.len().min(CARGO_TEST_WORDS)];
    results.rerun.contains(&format!(" {} ", shell_words(program)))
}
