//! The lines that end an interrupted run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use opinfo_reports::matrix::gate;
use opinfo_reports::results::Results;
use opinfo_reports::text::{count, shell_word};

use super::commands::{Commands, shell_words};
use super::text::{MAX_LISTED, brief_list, path_list, sanitize};

/// What an interrupted run has saved.
pub struct InterruptionSummary<'a> {
    pub results: &'a Results,
    pub written: &'a [PathBuf],
    /// An absolute path, since Cargo runs a test in another directory than the user's.
    pub out_dir: &'a Path,
    /// How many trials this process was to run.
    pub selected_trials: usize,
    pub was_to_bless: bool,
    pub commands: Commands<'a>,
}

impl InterruptionSummary<'_> {
    pub fn render(&self) -> String {
        let Results { cells, interrupted, failures, run, .. } = self.results;
        let (cells, trials) = (count(cells.len(), "cell"), count(interrupted.len(), "trial"));
        // libtest-mimic or the terminal may have left a line unfinished.
        let mut lines = vec![format!("\ninterrupted after {cells}, with {trials} unfinished")];
        let failed = BTreeSet::from_iter(failures.iter().flatten().map(gate::test_name));
        lines
            .extend((!failed.is_empty()).then(|| format!("failed so far: {}", brief_list(failed))));
        lines.push(format!("wrote {}", path_list(self.written)));
        if self.was_to_bless {
            lines.push("nothing was blessed".into());
        } else if run.is_none() && (1..self.selected_trials).contains(&interrupted.len()) {
            lines.push(format!("to run the rest and merge it:\n  {}", self.rest_command()));
        }
        sanitize(&lines.join("\n"))
    }

    fn rest_command(&self) -> String {
        let Results { backend, interrupted, missing, .. } = self.results;
        let rest_dir = self.out_dir.join("rest");
        let word = |path: &Path| shell_word(&path.display().to_string());
        let [part, rest] =
            [self.out_dir, &rest_dir].map(|dir| word(&dir.join(format!("{backend}.json"))));
        let trials = if interrupted.len() <= MAX_LISTED {
            shell_words(&Vec::from_iter(
                interrupted.iter().map(|name| format!("{backend}::{name}")),
            ))
        } else {
            format!("$(jq -r '.backend + \"::\" + .interrupted[]' {part})")
        };
        let run = self.commands.trials_into(&trials, &rest_dir);
        let partial = if missing == interrupted { "" } else { " --partial" };
        format!("{run}; opinfo merge{partial} {part} {rest} --out {}", word(self.out_dir))
    }
}
