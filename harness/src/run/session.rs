//! Everything that is settled before the first trial runs.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::claims::file::{Claims, Machine, Record};
use crate::claims::gate::{Conditions, Gate};
use crate::claims::support;
use crate::config::flags::Flags;
use crate::config::invocation::{Form, Invocation};
use crate::config::settings::Settings;
use crate::messages;
use crate::messages::Paragraph;
use crate::suite::Suite;
use crate::suite::catalog::{Catalog, Place};
use crate::worker::Launch;
use opinfo_reports::files;

/// What the trials of one process share.
pub struct Session {
    pub suite: Suite,
    pub launch: Launch,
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
    /// Whether the variable `CI` is set, as every CI service does.
    pub is_ci: bool,
    /// The first error that ends the run.
    pub error: OnceLock<String>,
    /// Why the trial of `SUPPORT.md` failed.
    pub outdated_support: OnceLock<Paragraph>,
    pub(super) invocation: Invocation,
}

/// Why the run fails if a device is absent.
#[derive(Clone, Copy)]
pub enum Requirement {
    Asked,
    ClaimedInCi,
    /// No other device of the run is present.
    NothingElse,
}

impl Session {
    pub fn new(
        suite: Suite,
        launch: Launch,
        mut flags: Flags,
        invocation: Invocation,
    ) -> Result<Self, String> {
        let catalog = Catalog::new(&suite)?;
        let settings = Settings::read(env::vars_os(), &catalog)?;
        if matches!(invocation.form, Form::Command(_)) {
            check_filters(&flags, &catalog)?;
        }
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
        let record_path = Record::path(&claims_path);
        let record = Record::read(&files::read(&record_path)?.unwrap_or_default(), &record_path)?;
        let claims = Claims::read(&text, &claims_path, &catalog)?.with_record(record, &catalog);
        let turned_off = settings.turned_off(&claims)?;
        let keeps_support = support::path(&claims_path, &suite.backend).exists();
        Ok(Self {
            launch,
            claims,
            claims_path,
            claims_text: text,
            out_dir: invocation.out_dir(),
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
                is_native: !turned_off.is_empty(),
                blesses: settings.bless.is_some(),
                keeps_support,
            },
            turned_off,
            is_ci: env::var("CI")
                .is_ok_and(|ci| !["", "0", "false"].contains(&&*ci.to_lowercase())),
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

    pub fn support_path(&self) -> PathBuf {
        support::path(&self.claims_path, &self.suite.backend)
    }

    /// Why a cell is never probed on this machine.
    pub fn skip_reason(&self, place: Place<'_>) -> Option<&str> {
        let is_probed =
            self.catalog().devices[place.device].dtypes.contains(&place.signature.dtype);
        let stated = self.claims.skip_reason(place, &self.conditions.machine);
        stated.or((!is_probed).then_some(messages::UNPROBED_DTYPE))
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

    /// `absent` holds the devices of this run that could not be opened.
    pub fn requirement(
        &self,
        device: &str,
        absent: &BTreeMap<String, String>,
    ) -> Option<Requirement> {
        // nextest starts a trial only if its device was there when it listed them.
        let was_present = self.nextest_run.is_some()
            && self.flags.runs_trials()
            && self.flags.arguments.exact
            && !self.flags.arguments.include_ignored;
        let devices = &self.catalog().devices;
        // A backend all of whose devices are optional means to be skipped on most machines.
        let is_all_absent = || {
            devices.values().any(|device| !device.optional)
                && self.devices_to_open().iter().all(|device| absent.contains_key(*device))
        };
        match () {
            () if was_present || self.settings.required.contains(device) => {
                Some(Requirement::Asked)
            }
            () if self.is_ci && !devices[device].optional && self.claims.names_device(device) => {
                Some(Requirement::ClaimedInCi)
            }
            () => is_all_absent().then_some(Requirement::NothingElse),
        }
    }

    /// Prints beside the output of the trials.
    pub fn say(&self, text: &str) {
        self.flags.say(text);
    }
}

/// A slip in a filter would otherwise pass. A test binary cannot tell, since Cargo gives the same
/// filter to every binary of a workspace.
fn check_filters(flags: &Flags, catalog: &Catalog) -> Result<(), String> {
    let trials = || {
        let support = format!("{}::{}", catalog.backend, support::FILE_NAME);
        catalog.trials().map(|(device, op)| catalog.trial_name(device, op)).chain([support])
    };
    if let Some(filter) =
        flags.filters.iter().find(|f| !trials().any(|trial| flags.matches(f, &trial)))
    {
        return Err(messages::no_such_trial(filter, trials()));
    }
    match trials().any(|trial| flags.selects(&trial)) {
        true => Ok(()),
        false => Err("--skip leaves no trial to run".into()),
    }
}
