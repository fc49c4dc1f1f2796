//! Makes the commands that the page offers for blessing a run whose gate failed.

use serde::Serialize;

use crate::results::{GateFailure, Results};
use crate::text::escape_controls;

#[derive(Serialize)]
pub(super) struct BlessCommand {
    /// The sentence that the page shows above the command.
    purpose: &'static str,
    command: String,
}

/// Empty if blessing cannot help, or if the run did not record how it was started.
pub(super) fn commands(results: &Results, failures: &[GateFailure]) -> Vec<BlessCommand> {
    // A failure with neither a trial nor a file is one of the run itself. No claim would mend it.
    let concerns_claims =
        |failure: &GateFailure| !failure.trial.is_empty() || failure.file.is_some();
    if !failures.iter().any(concerns_claims) {
        return Vec::new();
    }
    let Some(one_trial) = results.rerun_trial() else {
        return Vec::new();
    };
    let every_trial = one_trial.replacen(" --exact {trial}", "", 1).replacen("::{trial}", "", 1);
    let every_trial = escape_controls(every_trial.trim_end_matches(" --"));
    let bless = |level, purpose| BlessCommand {
        purpose,
        command: format!("OPINFO_BLESS={level} {every_trial}"),
    };

    let mut commands = vec![bless("claims", "To make the claims say what was measured:")];
    // `OPINFO_BLESS=all` refuses to run with any but the default seed and effort.
    if (results.seed, results.effort) == (0, 1) {
        commands.push(bless("all", "Once you have read the defects, to record them as known too:"));
    }
    commands
}
