//! Keeps the results of an earlier run from passing for those of a run that ended in an error.

use opinfo_reports::{Results, result_files};

use crate::config::invocation::{Form, Invocation};
use crate::messages;
use crate::run::output::Output;
use crate::suite::catalog::check_name;

/// `backend` is `None` where the worker never said what it is. Whatever goes wrong here is left
/// unsaid, since the run's own error matters more.
pub fn mark(invocation: &Invocation, backend: Option<&str>, error: &str) {
    let dir = invocation.out_dir();
    let backends =
        backend.map_or_else(|| earlier_backends(invocation), |name| vec![name.to_owned()]);
    for backend in backends {
        if check_name("backend", &backend).is_ok() && dir.join(format!("{backend}.json")).is_file()
        {
            let _ =
                Output::lock(&dir, &backend).and_then(|out| out.mark_stale(&messages::gist(error)));
        }
    }
}

/// The backends whose results came of the same command. If `opinfo run` finds none, the command may
/// be what was broken, and it takes the only backend of the directory.
fn earlier_backends(invocation: &Invocation) -> Vec<String> {
    let files = result_files(&invocation.out_dir()).unwrap_or_default();
    let mut all: Vec<Results> = files.iter().flat_map(|file| Results::read(file)).collect();
    let is_ours = |results: &Results| match &invocation.form {
        Form::Command(worker) => results
            .rerun
            .ends_with(&format!(" -- {}", messages::shell_command(&[], &worker.public))),
        _ => {
            // The flags after `cargo test -p PACKAGE --test NAME` may have changed since.
            let program = &invocation.command[..invocation.command.len().min(6)];
            results.rerun.contains(&format!(" {} ", messages::shell_command(&[], program)))
        }
    };
    if all.len() > 1 || !matches!(invocation.form, Form::Command(_)) {
        all.retain(is_ours);
    }
    all.into_iter().map(|results| results.backend).collect()
}
