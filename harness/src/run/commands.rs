//! The commands that repeat a run, or a part of it.

use super::Session;
use crate::claims::bless::Bless;
use crate::config::invocation::Form;
use crate::config::settings::NARROWING;
use crate::messages;

/// The variables that any repetition of a run needs.
const CARRIED: [&str; 6] = ["OUT", "TAGS", "TIMEOUT", "START_TIMEOUT", "SEED", "EFFORT"];

impl Session {
    /// The command that runs one trial again.
    pub fn trial_command(&self, device: &str, op: &str) -> String {
        let arguments = vec!["--exact".to_owned(), self.catalog().trial_name(device, op)];
        self.command(None, &NARROWING, arguments)
    }

    /// The command that runs one cell, family or sample again.
    pub fn rerun_command(&self, device: &str, op: &str, sample: &str) -> String {
        let arguments = vec!["--exact".to_owned(), self.catalog().trial_name(device, op)];
        self.command(Some(("OPINFO_SAMPLE", sample)), &["WITHOUT"], arguments)
    }

    /// The same for any sample and trial, as the result file has it.
    pub fn rerun_template(&self) -> String {
        let arguments = vec!["--exact".to_owned(), "{trial}".to_owned()];
        let mut command =
            self.command(Some(("OPINFO_SAMPLE", "{sample}")), &["WITHOUT"], arguments);
        // Where the project lies is no part of its results.
        if !self.names_claims() {
            let claims = self.claims_path.display().to_string();
            command = without(&command, &[("OPINFO_CLAIMS".to_owned(), &claims)]);
        }
        self.without_out(&command).replace("'{sample}'", "{sample}").replace("'{trial}'", "{trial}")
    }

    /// Takes `OPINFO_OUT` out of the commands in a text that goes into the result file, which says
    /// the same wherever it is written.
    pub fn without_out(&self, text: &str) -> String {
        without(text, &Vec::from_iter(self.settings.given(&["OUT"])))
    }

    fn names_claims(&self) -> bool {
        self.flags.claims.is_some() || self.settings.claims.is_some()
    }

    /// The command that repeats this run and blesses it.
    pub fn bless_command(&self, level: Bless) -> String {
        self.command(Some(("OPINFO_BLESS", level.name())), &NARROWING, self.flags.selection())
    }

    fn command(
        &self,
        first: Option<(&str, &str)>,
        also: &[&str],
        arguments: Vec<String>,
    ) -> String {
        let mut variables = Vec::from_iter(first.map(|(name, value)| (name.to_owned(), value)));
        let claims = self.claims_path.display().to_string();
        let is_named = self.names_claims();
        let mut words = self.invocation.command.clone();
        match &self.invocation.form {
            Form::Command(worker) => {
                words.extend(
                    ["--claims".to_owned(), claims.clone()].into_iter().filter(|_| is_named),
                );
                words.extend([arguments, vec!["--".to_owned()], worker.public.clone()].concat());
            }
            form => {
                // To name a file that is not there is an error, except in blessing.
                let blesses = self.settings.bless.is_some()
                    || first.is_some_and(|(name, _)| name == "OPINFO_BLESS");
                if is_named
                    || matches!(form, Form::Binary) && (blesses || self.claims_path.exists())
                {
                    variables.push(("OPINFO_CLAIMS".to_owned(), &claims));
                }
                words.extend(arguments);
                words.pop_if(|word| word == "--");
            }
        }
        variables.extend(self.settings.given(&CARRIED).chain(self.settings.given(also)));
        messages::shell_command(&variables, &words)
    }

    /// Commands are made without the secrets that a worker's arguments may hold. This puts those
    /// back for the person who typed them, but not for the log of a CI job.
    pub fn for_console(&self, text: &str) -> String {
        match &self.invocation.form {
            Form::Command(worker) if !self.is_ci => {
                let [public, typed] = [&worker.public, &worker.typed].map(|words| {
                    messages::safe(&format!(" -- {}", messages::shell_command(&[], words)))
                });
                text.replace(&public, &typed)
            }
            _ => text.to_owned(),
        }
    }
}

/// A text whose commands no longer set a variable.
fn without(text: &str, variable: &[(String, &str)]) -> String {
    match messages::shell_command(variable, &[]) {
        setting if setting.is_empty() => text.to_owned(),
        setting => text.replace(&format!(" {setting} "), " "),
    }
}
