//! Ends a run that a signal cut short. It writes what was measured as a part, and blesses nothing.

use std::path;

use super::publish::publish;
use super::results::{Measured, gather};
use crate::config::Console;
use crate::messages::{Audience, InterruptionSummary, errors};
use crate::run::output::RunPeers;
use crate::run::session::Session;
use crate::run::trials::check_support;

/// Its lines go to standard error, because a reader that has stopped can block standard output.
pub fn finish_interrupted(session: &Session, measured: Measured, peers: Option<&RunPeers>) {
    let (selection, context) = (session.selection(), &session.context);
    // The trial of SUPPORT.md comes last, so it has hardly ever run.
    if selection.includes_support_trial()
        && let Ok(Some(failure)) = check_support(&session.claims_file, &context.catalog)
    {
        session.support_failure.get_or_init(|| failure);
    }
    let mut results = gather(session, measured);
    session.gate().annotate(&mut results.cells);
    let out_dir = &session.config.invocation.out_dir;
    Console::Stderr.print(&match publish(results, selection, &session.launcher, peers) {
        Ok(published) => InterruptionSummary {
            results: &published.results,
            written: &published.paths,
            out_dir: &path::absolute(out_dir).unwrap_or_else(|_| out_dir.clone()),
            selected_trials: selection.trials().count(),
            was_to_bless: context.blesses,
            commands: session.commands(Audience::Console),
        }
        .render(),
        Err(error) => errors::for_console(&error),
    });
}
