//! Everything that is settled before the first trial runs.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use crate::bless::Bless;
use crate::cargo::Build;
use crate::catalog::{Catalog, Place};
use crate::claims::{Claims, Machine};
use crate::flags::Flags;
use crate::gate::{Conditions, Gate};
use crate::settings::{NARROWING, Settings};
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
    pub support_is_outdated: AtomicBool,
    build: Build,
}

/// The variables that any repetition of a run needs.
const CARRIED: [&str; 6] = ["CLAIMS", "OUT", "TAGS", "TIMEOUT", "SEED", "EFFORT"];

impl Session {
    pub fn new(suite: Suite) -> Result<Self, String> {
        let flags = Flags::read(env::args_os())?;
        let catalog = Catalog::new(&suite)?;
        let settings = Settings::read(env::vars_os(), &catalog)?;
        let build = Build::of(&suite);
        let beside_package = || build.package_dir.join("claims.toml");
        let claims_path = settings.claims.clone().unwrap_or_else(beside_package);
        let text = files::read(&claims_path)?;
        if text.is_none() && settings.claims.is_some() && settings.bless.is_none() {
            let path = claims_path.display();
            return Err(format!(
                "OPINFO_CLAIMS names {path}, which does not exist; OPINFO_BLESS=claims creates it"
            ));
        }
        let text = text.unwrap_or_default();
        let claims = Claims::read(&text, &claims_path, &catalog)?;
        Ok(Self {
            turned_off: settings.turned_off(&claims)?,
            claims,
            claims_path,
            claims_text: text,
            out_dir: settings.out.clone().unwrap_or_else(|| build.target_dir.join("opinfo")),
            conditions: Conditions {
                catalog,
                machine: Machine { profile: suite.profile, tags: settings.tags.clone() },
                reseeded: settings.is_reseeded(),
                narrowed: !settings.narrowing().is_empty(),
            },
            nextest_run: env::var("NEXTEST_RUN_ID").ok().filter(|run| !run.is_empty()),
            error: OnceLock::new(),
            support_is_outdated: AtomicBool::new(false),
            suite,
            flags,
            settings,
            build,
        })
    }

    pub fn catalog(&self) -> &Catalog {
        &self.conditions.catalog
    }

    pub fn gate(&self) -> Gate<'_> {
        Gate { conditions: &self.conditions, claims: &self.claims }
    }

    pub fn claims_dir(&self) -> &Path {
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

    /// The command that runs one cell, family or sample again.
    pub fn rerun_command(&self, device: &str, op: &str, sample: &str) -> String {
        let arguments = vec!["--exact".to_owned(), self.catalog().trial_name(device, op)];
        self.command(("OPINFO_SAMPLE", sample), &["WITHOUT"], arguments)
    }

    /// The command that repeats this run and blesses it.
    pub fn bless_command(&self, level: Bless) -> String {
        self.command(("OPINFO_BLESS", level.name()), &NARROWING, self.flags.selection())
    }

    fn command(&self, first: (&str, &str), also: &[&str], arguments: Vec<String>) -> String {
        let mut variables = vec![(first.0.to_owned(), first.1)];
        variables.extend(self.settings.given(&CARRIED).chain(self.settings.given(also)));
        let claims = self.claims_path.display().to_string();
        if !self.build.through_cargo && self.settings.claims.is_none() {
            variables.push(("OPINFO_CLAIMS".to_owned(), &claims));
        }
        let mut words = [&self.build.command[..], &arguments].concat();
        words.pop_if(|word| word == "--");
        wording::shell_command(&variables, &words)
    }

    /// Prints beside the output of the trials.
    pub fn say(&self, text: &str) {
        // A reader that went away is no reason to fail the gate.
        let _ = match self.flags.is_machine_read() {
            true => writeln!(io::stderr(), "{text}"),
            false => writeln!(io::stdout(), "{text}"),
        };
    }
}
