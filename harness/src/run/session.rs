//! Owns everything that the trials of one process share.
//!
//! Only the few functions that drive a run take the whole [`Session`]. It lends all others a view
//! with just the parts that they need, such as a [`Selection`] or a [`Measurer`].

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::error::RunError;
use super::probing::{FirstError, Measurer, ProberFactory};
use super::setup::{ClaimsFile, Selection, check_filters, trials_of_other_shards};
use crate::claims::gate::{Gate, GateContext};
use crate::claims::model::Machine;
use crate::claims::support;
use crate::config::{Config, Environment, Flags, Invocation, Settings};
use crate::messages::failure::{Detail, FailureContext, FailureMessage};
use crate::messages::{Audience, Commands};
use crate::suite::{Catalog, Suite};
use crate::worker::Launcher;

/// A first run with more trials than this does not print their defects.
const MAX_TRIALS_WITH_DEFECTS: usize = 5;

/// One run of the gate in one process.
pub struct Session {
    pub suite: Suite,
    pub launcher: Launcher,
    pub config: Config,
    pub context: GateContext,
    pub claims_file: ClaimsFile,
    /// The error that stopped the trials, if one did.
    pub first_error: FirstError,
    /// Why the trial of `SUPPORT.md` failed, if it did.
    pub support_failure: OnceLock<FailureMessage>,
    other_shards: BTreeSet<String>,
    disabled_workarounds: BTreeSet<String>,
}

impl Session {
    /// Checks the suite, the variables and the claims, in that order. No worker is started.
    pub fn new(
        suite: Suite,
        launcher: Launcher,
        flags: Flags,
        invocation: Invocation,
    ) -> Result<Self, RunError> {
        let catalog = Catalog::from_suite(&suite)?;
        let cells = catalog.ops.values().flat_map(|op| &op.cells);
        let settings = Settings::new(Environment::of_this_process()?, &catalog.devices, cells)?;
        if invocation.is_opinfo_run() {
            check_filters(&flags, &catalog)?;
        }
        let config = Config::new(invocation, flags, settings)?;
        let other_shards = config.shard.map(|shard| trials_of_other_shards(shard, &catalog));
        let claims_file = ClaimsFile::of_run(&config, &catalog)?;

        let settings = &config.settings;
        let workarounds =
            claims_file.claims.workarounds.iter().map(|entry| &*entry.workaround.name);
        let disabled_workarounds = settings.environment.disabled_workarounds(workarounds)?;
        let context = GateContext {
            catalog,
            machine: Machine {
                os: suite.os.clone(),
                arch: suite.arch.clone(),
                profile: suite.profile,
                tags: settings.tags.clone(),
            },
            reseeded: settings.is_reseeded(),
            narrowed: settings.is_narrowed(),
            without_workarounds: !disabled_workarounds.is_empty(),
            blesses: settings.bless.is_some(),
            keeps_support: support::path(&claims_file.path, &suite.backend).exists(),
        };
        Ok(Self {
            suite,
            launcher,
            config,
            context,
            claims_file,
            first_error: FirstError::default(),
            support_failure: OnceLock::new(),
            other_shards: other_shards.unwrap_or_default(),
            disabled_workarounds,
        })
    }

    /// The gate with the claims as the run found them.
    pub fn gate(&self) -> Gate<'_> {
        Gate::new(&self.context, &self.claims_file.claims)
    }

    pub fn selection(&self) -> Selection<'_> {
        Selection { config: &self.config, gate: self.gate(), other_shards: &self.other_shards }
    }

    pub fn probers(&self) -> ProberFactory<'_> {
        let Self { suite, disabled_workarounds, .. } = self;
        ProberFactory { suite, selection: self.selection(), disabled_workarounds }
    }

    pub fn measurer(&self) -> Measurer<'_> {
        let Self { context, claims_file, first_error, .. } = self;
        Measurer { probers: self.probers(), context, claims_file, first_error }
    }

    pub fn commands(&self, audience: Audience) -> Commands<'_> {
        Commands {
            audience,
            config: &self.config,
            catalog: &self.context.catalog,
            claims_path: &self.claims_file.path,
            has_claims_file: self.claims_file.exists || self.context.blesses,
        }
    }

    /// The context for failures on the console.
    pub fn failure_context(&self) -> FailureContext<'_> {
        FailureContext {
            gate: self.gate(),
            bless: self.config.settings.bless,
            detail: self.detail(),
            is_foreign: self.suite.is_foreign,
            commands: self.commands(Audience::Console),
        }
    }

    pub fn detail(&self) -> Detail {
        let Settings { only_cell, bless, .. } = &self.config.settings;
        if !self.claims_file.claims.is_empty() || only_cell.is_some() || bless.is_some() {
            Detail::Full
        } else if self.selection().trials().nth(MAX_TRIALS_WITH_DEFECTS).is_some() {
            Detail::LargeFirstRun
        } else {
            Detail::FirstRun
        }
    }
}
