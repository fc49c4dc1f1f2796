//! Everything that is settled before the first trial runs.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::bless::Bless;
use crate::catalog::{Catalog, Place};
use crate::claims::{Claims, Machine};
use crate::flags::Flags;
use crate::gate::{Conditions, Gate};
use crate::invocation::{Form, Invocation};
use crate::settings::{NARROWING, Settings};
use crate::wording::Paragraph;
use crate::{Suite, files, support, wording};

/// What the trials of one process share.
pub struct Session {
    pub suite: Suite,
    pub flags: Flags,
    pub settings: Settings,
    pub conditions: Conditions,
    pub claims: Claims,
    pub claims_path: PathBuf,
    /// The claims file as the run found it.
    pub claims_text: String,
    /// The names of the workarounds that are not used.
    pub turned_off: BTreeSet<String>,
    pub out_dir: PathBuf,
    /// What nextest calls the run of which this process is a part.
    pub nextest_run: Option<String>,
    /// The first error that ends the run.
    pub error: OnceLock<String>,
    /// Why the trial of `SUPPORT.md` failed.
    pub outdated_support: OnceLock<Paragraph>,
    invocation: Invocation,
}

/// The variables that any repetition of a run needs.
const CARRIED: [&str; 6] = ["OUT", "TAGS", "TIMEOUT", "START_TIMEOUT", "SEED", "EFFORT"];

impl Session {
    pub fn new(suite: Suite, mut flags: Flags, invocation: Invocation) -> Result<Self, String> {
        let catalog = Catalog::new(&suite)?;
        let settings = Settings::read(env::vars_os(), &catalog)?;
        let parsed =
            |text: &String| text.parse().map_err(|error| format!("--shard {text}: {error}"));
        let shard = flags.shard.as_ref().map(parsed).transpose()?.or(settings.shard);
        if let Some(shard) = shard {
            let trials = catalog.trials().map(|(device, op)| catalog.trial_name(device, op));
            // The first shard has the trial of SUPPORT.md, and the first op too.
            let support = [format!("{}::{}", suite.backend, support::FILE_NAME)];
            flags
                .elsewhere
                .extend(shard.leaves_out(trials).chain(shard.leaves_out(support.into_iter())));
            flags.shard = Some(shard.to_string());
        }
        let named = flags.claims.as_ref().or(settings.claims.as_ref());
        let claims_path =
            named.cloned().unwrap_or_else(|| invocation.package_dir.join("claims.toml"));
        let text = files::read(&claims_path)?;
        if text.is_none() && named.is_some() && settings.bless.is_none() {
            let by = if flags.claims.is_some() { "--claims" } else { "OPINFO_CLAIMS" };
            let path = claims_path.display();
            return Err(format!(
                "{by} names {path}, which does not exist; OPINFO_BLESS=claims creates it"
            ));
        }
        let text = text.unwrap_or_default();
        let claims = Claims::read(&text, &claims_path, &catalog)?;
        Ok(Self {
            turned_off: settings.turned_off(&claims)?,
            claims,
            claims_path,
            claims_text: text,
            out_dir: settings.out.clone().unwrap_or_else(|| invocation.target_dir.join("opinfo")),
            conditions: Conditions {
                catalog,
                machine: Machine {
                    os: suite.os.clone(),
                    arch: suite.arch.clone(),
                    profile: suite.profile,
                    tags: settings.tags.clone(),
                },
                reseeded: settings.is_reseeded(),
                narrowed: !settings.narrowing().is_empty(),
            },
            nextest_run: env::var("NEXTEST_RUN_ID").ok().filter(|run| !run.is_empty()),
            error: OnceLock::new(),
            outdated_support: OnceLock::new(),
            suite,
            flags,
            settings,
            invocation,
        })
    }

    pub fn catalog(&self) -> &Catalog {
        &self.conditions.catalog
    }

    pub fn gate(&self) -> Gate<'_> {
        Gate { conditions: &self.conditions, claims: &self.claims }
    }

    fn claims_dir(&self) -> &Path {
        let parent = self.claims_path.parent().filter(|dir| !dir.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    pub fn support_path(&self) -> PathBuf {
        self.claims_dir().join(support::FILE_NAME)
    }

    /// Why a cell is never probed on this machine.
    pub fn skip_reason(&self, place: Place<'_>) -> Option<&str> {
        let is_probed =
            self.catalog().devices[place.device].dtypes.contains(&place.signature.dtype);
        let stated = self.claims.skip_reason(place, &self.conditions.machine);
        stated.or((!is_probed).then_some(wording::UNPROBED_DTYPE))
    }

    /// The cells that a trial probes.
    pub fn places<'a>(&'a self, device: &'a str, op: &'a str) -> impl Iterator<Item = Place<'a>> {
        let selected =
            self.catalog().places(device, op).filter(|place| self.settings.selects(*place));
        selected.filter(|place| self.skip_reason(*place).is_none())
    }

    pub fn has_cells(&self, device: &str, op: &str) -> bool {
        self.places(device, op).next().is_some()
    }

    /// The devices and ops of the trials that the filters select and that have a cell to probe.
    pub fn selected_trials(&self) -> impl Iterator<Item = (&str, &str)> {
        self.catalog().trials().filter(|(device, op)| {
            self.flags.selects(&self.catalog().trial_name(device, op)) && self.has_cells(device, op)
        })
    }

    pub fn devices_to_open(&self) -> BTreeSet<&str> {
        // A plain list looks the same whether a trial is ignored or not.
        let matters = self.flags.runs_trials() || self.flags.arguments.ignored;
        self.selected_trials().filter(|_| matters).map(|(device, _)| device).collect()
    }

    pub fn is_required(&self, device: &str) -> bool {
        // nextest starts a trial only if its device was there when it listed them.
        let was_present = self.nextest_run.is_some()
            && self.flags.runs_trials()
            && self.flags.arguments.exact
            && !self.flags.arguments.include_ignored;
        was_present || self.settings.required.contains(device)
    }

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
                words.extend([arguments, vec!["--".to_owned()], worker.clone()].concat());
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
        wording::shell_command(&variables, &words)
    }

    /// Prints beside the output of the trials.
    pub fn say(&self, text: &str) {
        self.flags.say(text);
    }
}

/// A text whose commands no longer set a variable.
fn without(text: &str, variable: &[(String, &str)]) -> String {
    match wording::shell_command(variable, &[]) {
        setting if setting.is_empty() => text.to_owned(),
        setting => text.replace(&format!(" {setting} "), " "),
    }
}
