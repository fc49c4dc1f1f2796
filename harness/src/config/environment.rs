//! The `OPINFO_*` variables that are set, and the few that are needed before the suite is known.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::time::Duration;

use super::error::ConfigError;
use super::values::{self, ValueError};
use super::variable::{PREFIX, Variable};

/// The most workers that one device may have.
pub const MAX_WORKERS: usize = 1024;

/// The text of each `OPINFO_*` variable that is set and not empty.
pub struct Environment(BTreeMap<Variable, String>);

impl Environment {
    pub fn of_this_process() -> Result<Self, ConfigError> {
        Self::new(env::vars_os())
    }

    /// Picks our variables out of some names and values, and rejects a misspelled name.
    pub fn new(all: impl Iterator<Item = (OsString, OsString)>) -> Result<Self, ConfigError> {
        let mut ours = BTreeMap::new();
        // Sorting makes the first error the same on every system.
        for (name, value) in BTreeMap::from_iter(all) {
            let Some(name) = name.to_str() else { continue };
            let Some(suffix) = name.strip_prefix(PREFIX) else { continue };
            if let Some(variable) = Variable::named(suffix) {
                let value = value.to_str().ok_or(ConfigError::VariableNotUtf8(variable))?.trim();
                if !value.is_empty() {
                    ours.insert(variable, value.to_owned());
                }
            } else if let Some(meant) = Variable::misspelled_as(suffix) {
                return Err(ConfigError::MisspelledVariable { name: name.to_owned(), meant });
            }
        }
        Ok(Self(ours))
    }

    pub fn get(&self, variable: Variable) -> Option<&str> {
        self.0.get(&variable).map(String::as_str)
    }

    /// Those of `variables` that are set, each with its value.
    pub fn values_of(&self, variables: &[Variable]) -> impl Iterator<Item = (Variable, &str)> {
        variables.iter().filter_map(|&variable| Some((variable, self.get(variable)?)))
    }

    pub(super) fn unset(&mut self, variable: Variable) {
        self.0.remove(&variable);
    }

    /// Parses a variable, if it is set.
    pub(super) fn parse<T>(
        &self,
        variable: Variable,
        parser: impl FnOnce(&str) -> Result<T, ValueError>,
    ) -> Result<Option<T>, ConfigError> {
        let Some(value) = self.get(variable) else { return Ok(None) };
        parser(value).map(Some).map_err(|error| ConfigError::InvalidValue {
            variable,
            value: value.to_owned(),
            error: Box::new(error),
        })
    }

    pub fn workers(&self) -> Result<Option<usize>, ConfigError> {
        self.parse(Variable::Workers, |text| values::number(text, 1..=MAX_WORKERS as u64))
    }

    pub fn start_timeout(&self) -> Result<Option<Duration>, ConfigError> {
        self.parse(Variable::StartTimeout, values::seconds)
    }

    /// Those of `devices` that `OPINFO_REQUIRE` names. Here `all` includes optional devices.
    pub fn required_devices<'a>(
        &self,
        devices: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeSet<String>, ConfigError> {
        let named =
            self.parse(Variable::Require, |text| values::subset("device", text, devices))?;
        Ok(named.unwrap_or_default())
    }

    /// Those of `workarounds` that `OPINFO_WITHOUT` turns off.
    pub fn disabled_workarounds<'a>(
        &self,
        workarounds: impl IntoIterator<Item = &'a str>,
    ) -> Result<BTreeSet<String>, ConfigError> {
        let parser = |text: &str| values::subset("workaround", text, workarounds);
        Ok(self.parse(Variable::Without, parser)?.unwrap_or_default())
    }
}
