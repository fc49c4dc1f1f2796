//! The invocation, the flags and the variables of a run, taken together.

use std::path::Path;

use super::error::ConfigError;
use super::flags::Flags;
use super::invocation::Invocation;
use super::settings::Settings;
use super::shard::Shard;

/// All that a run was asked to do. Where a flag and a variable overlap, the flag wins.
pub struct Config {
    pub invocation: Invocation,
    pub flags: Flags,
    pub settings: Settings,
    pub shard: Option<Shard>,
}

impl Config {
    pub fn new(
        invocation: Invocation,
        flags: Flags,
        settings: Settings,
    ) -> Result<Self, ConfigError> {
        let shard = flags.shard()?.or(settings.shard);
        Ok(Self { invocation, flags, settings, shard })
    }

    /// The path that `--claims` or `OPINFO_CLAIMS` gives.
    pub fn given_claims_path(&self) -> Option<&Path> {
        self.flags.claims_path.as_deref().or(self.settings.claims_path.as_deref())
    }

    /// Whether other processes run the rest of the trials: under nextest, or in other shards.
    pub fn is_split(&self) -> bool {
        self.invocation.is_one_of_many() || self.shard.is_some()
    }

    /// Prints a line of opinfo's own beside the output of the trials.
    pub fn print(&self, text: &str) {
        self.flags.console().print(text);
    }
}
