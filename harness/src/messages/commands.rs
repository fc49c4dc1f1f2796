//! Commands for a POSIX shell that repeat a run, or a part of it.

use std::path::Path;

use opinfo_reports::text::shell_word;

use crate::config::{BlessLevel, Config, InvocationKind, Variable};
use crate::suite::Catalog;

/// The variables that every command repeats, if they are set. Result files hold them in this order.
const ALWAYS_REPEATED: [Variable; 6] = [
    Variable::Effort,
    Variable::Out,
    Variable::Seed,
    Variable::StartTimeout,
    Variable::Tags,
    Variable::Timeout,
];

/// Where a command is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    /// The console. It shows a worker's arguments as they were typed, unless it is the log of a CI
    /// job.
    Console,
    /// The result file. It never shows a worker's secret arguments, and it leaves out `OPINFO_OUT`
    /// so that the file is the same wherever it is written.
    ResultFile,
}

/// Writes the commands that repeat one run.
#[derive(Clone, Copy)]
pub struct Commands<'a> {
    pub audience: Audience,
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    pub claims_path: &'a Path,
    /// Whether there is a file at `claims_path`, or the run will create one.
    pub has_claims_file: bool,
}

impl Commands<'_> {
    /// The command that runs one trial again.
    pub fn trial(self, device: &str, op: &str) -> String {
        self.command(None, &Variable::NARROWING, self.exact(device, op))
    }

    /// The command that runs one cell, family or sample again. `selector` is for `OPINFO_SAMPLE`.
    pub fn sample(self, device: &str, op: &str, selector: &str) -> String {
        let first = assignment(Variable::Sample, selector);
        self.command(Some(first), &[Variable::Without], self.exact(device, op))
    }

    /// Like [`sample`](Self::sample), with the placeholders `{sample}` and `{trial}`. It is the
    /// field `rerun` of the result file.
    pub fn sample_template(self) -> String {
        let first = format!("{}={{sample}}", Variable::Sample);
        // The usual path of the claims file is left out, since it depends on where the project is.
        let commands = Self { has_claims_file: false, ..self };
        commands.command(Some(first), &[Variable::Without], "--exact {trial}".into())
    }

    /// The command that repeats this run and blesses it.
    pub fn bless(self, level: BlessLevel) -> String {
        let first = assignment(Variable::Bless, level.name());
        let selection = shell_words(&self.config.flags.selection_words(self.config.shard));
        let commands = Self { has_claims_file: true, ..self };
        commands.command(Some(first), &Variable::NARROWING, selection)
    }

    /// The command that runs some trials with another output directory. `trials` are their full
    /// names, quoted already.
    pub fn trials_into(self, trials: &str, out_dir: &Path) -> String {
        let first = assignment(Variable::Out, &out_dir.display().to_string());
        self.command(Some(first), &Variable::NARROWING, format!("--exact {trials}"))
    }

    fn exact(self, device: &str, op: &str) -> String {
        format!("--exact {}", shell_word(&self.catalog.trial_name(device, op)))
    }

    /// `first` is an assignment that leads the command, and `also_repeated` are further variables
    /// to take over from this run. `first` and `arguments` are quoted already.
    fn command(
        self,
        first: Option<String>,
        also_repeated: &[Variable],
        arguments: String,
    ) -> String {
        let Config { invocation, settings, .. } = self.config;
        let claims_path = self.claims_path.display().to_string();
        let is_path_given = self.config.given_claims_path().is_some();
        let sets_claims_variable = match invocation.kind {
            InvocationKind::CargoTest => is_path_given,
            // Without Cargo, the binary may not find its package again.
            InvocationKind::Binary => is_path_given || self.has_claims_file,
            InvocationKind::OpinfoRun { .. } | InvocationKind::Pytest { .. } => false,
        };

        let has_other_out_dir =
            first.as_ref().is_some_and(|first| first.starts_with(&format!("{}=", Variable::Out)));
        let repeats_out_dir = self.audience == Audience::Console && !has_other_out_dir;

        let mut parts = Vec::from_iter(first);
        parts.extend(sets_claims_variable.then(|| assignment(Variable::Claims, &claims_path)));
        for variables in [&ALWAYS_REPEATED, also_repeated] {
            for (variable, value) in settings.environment.values_of(variables) {
                if variable != Variable::Out || repeats_out_dir {
                    parts.push(assignment(variable, value));
                }
            }
        }
        parts.extend(invocation.command.iter().map(|word| shell_word(word)));
        if let InvocationKind::OpinfoRun { worker, redacted_worker } = &invocation.kind {
            let shows_secrets = self.audience == Audience::Console && !invocation.is_ci;
            let worker = shell_words(if shows_secrets { worker } else { redacted_worker });
            parts.extend(is_path_given.then(|| format!("--claims {}", shell_word(&claims_path))));
            parts.extend([arguments, format!("-- {worker}")]);
        } else if let InvocationKind::Pytest { file } = &invocation.kind {
            // The plugin names a trial's item after the file and the trial.
            let trial = arguments.strip_prefix("--exact ").map(|trial| format!("::{trial}"));
            parts.push(shell_word(file) + &trial.unwrap_or_default());
        } else if arguments.is_empty() {
            parts.pop_if(|word| word == "--");
        } else {
            parts.push(arguments);
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}

/// Quotes some words and joins them.
pub fn shell_words(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

fn assignment(variable: Variable, value: &str) -> String {
    format!("{variable}={}", shell_word(value))
}
