//! The `OPINFO_*` variables of a run, parsed and checked against each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use opinfo_core::samples::SampleOptions;
use opinfo_core::{DType, DeviceSettings, Family, Pass, Signature, parse_dtypes};

use super::bless::BlessLevel;
use super::environment::Environment;
use super::error::ConfigError;
use super::shard::Shard;
use super::values;
use super::variable::Variable;

const MAX_EFFORT: u64 = 10_000;

/// What the environment asks of a run.
pub struct Settings {
    pub bless: Option<BlessLevel>,
    pub claims_path: Option<PathBuf>,
    /// The devices that must be present.
    pub required_devices: BTreeSet<String>,
    pub tags: BTreeSet<String>,
    /// Which samples are sent to each cell.
    pub sample_options: SampleOptions,
    pub workers: Option<usize>,
    pub timeout: Option<Duration>,
    pub start_timeout: Option<Duration>,
    pub shard: Option<Shard>,
    /// The only dtypes that are probed, if `OPINFO_DTYPES` is set.
    only_dtypes: Option<Vec<DType>>,
    /// The only cell of each trial that is probed, if `OPINFO_SAMPLE` is set.
    pub only_cell: Option<(Pass, Signature)>,
    /// The variables as they were written, for commands that repeat the run.
    pub environment: Environment,
}

impl Settings {
    /// `devices` and `cells` are what the suite has, and so what the variables may name.
    pub fn new<'a>(
        mut environment: Environment,
        devices: &BTreeMap<String, DeviceSettings>,
        cells: impl Iterator<Item = &'a (Pass, Signature)>,
    ) -> Result<Self, ConfigError> {
        let mut options = sample_options(&environment)?;
        if !options.quick {
            // `OPINFO_QUICK=0` must not count as narrowing the run.
            environment.unset(Variable::Quick);
        }
        let parse_selector = |text: &str| values::sample_selector(text, &Vec::from_iter(cells));
        let mut only_cell = None;
        if let Some(selector) = environment.parse(Variable::Sample, parse_selector)? {
            only_cell = Some(selector.cell);
            options.families = selector.family.map_or(options.families, |family| vec![family]);
            options.sample = selector.name;
        }
        let parse_tags = |text: &str| values::list(text, |tag| Ok(tag.to_lowercase()));
        let parse_dtypes = |text: &str| Ok(values::list(text, parse_dtypes)?.concat());
        let settings = Self {
            bless: environment.parse(Variable::Bless, values::bless_level)?,
            claims_path: environment.get(Variable::Claims).map(PathBuf::from),
            required_devices: required_devices(&environment, devices)?,
            tags: environment.parse(Variable::Tags, parse_tags)?.into_iter().flatten().collect(),
            sample_options: options,
            workers: environment.workers()?,
            timeout: environment.parse(Variable::Timeout, values::seconds)?,
            start_timeout: environment.start_timeout()?,
            shard: environment.parse(Variable::Shard, |text| Ok(text.parse()?))?,
            only_dtypes: environment.parse(Variable::DTypes, parse_dtypes)?,
            only_cell,
            environment,
        };
        match settings.bless {
            Some(BlessLevel::All) if settings.is_reseeded() => {
                Err(ConfigError::BlessAllWithOtherSamples)
            }
            Some(BlessLevel::All) if settings.is_set(Variable::Without) => {
                Err(ConfigError::BlessAllWithoutWorkarounds)
            }
            _ => Ok(settings),
        }
    }

    pub fn is_set(&self, variable: Variable) -> bool {
        self.environment.get(variable).is_some()
    }

    /// Whether a seed or an effort gives the run other samples than the default ones.
    pub fn is_reseeded(&self) -> bool {
        let default = SampleOptions::default();
        let SampleOptions { seed, effort, .. } = self.sample_options;
        (seed, effort) != (default.seed, default.effort)
    }

    /// Whether `OPINFO_DTYPES` and `OPINFO_SAMPLE` let a cell be probed.
    pub fn selects(&self, pass: Pass, signature: &Signature) -> bool {
        self.only_dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(&signature.dtype))
            && self.only_cell.as_ref().is_none_or(|only| (only.0, &only.1) == (pass, signature))
    }

    pub fn is_narrowed(&self) -> bool {
        Variable::NARROWING.into_iter().any(|variable| self.is_set(variable))
    }

    /// The variables that narrow the run, each as `NAME=value`.
    pub fn narrowing(&self) -> Vec<String> {
        let set = self.environment.values_of(&Variable::NARROWING);
        set.map(|(variable, value)| format!("{variable}={value}")).collect()
    }
}

fn sample_options(environment: &Environment) -> Result<SampleOptions, ConfigError> {
    let quick = environment.parse(Variable::Quick, values::boolean)?.unwrap_or(false);
    let seed = environment.parse(Variable::Seed, |text| values::number(text, 0..=u64::MAX))?;
    let effort =
        environment.parse(Variable::Effort, |text| values::number(text, 1..=MAX_EFFORT))?;
    let parse_families = |text: &str| values::list(text, str::parse::<Family>);

    let mut options = SampleOptions { quick, ..SampleOptions::default() };
    options.seed = seed.unwrap_or(options.seed);
    options.effort = effort.unwrap_or(options.effort);
    if let Some(families) = environment.parse(Variable::Families, parse_families)? {
        options.families = Family::ALL.iter().copied().filter(|f| families.contains(f)).collect();
    }
    Ok(options)
}

/// An optional device is required only if `OPINFO_REQUIRE` lists it by name, and not by `all`.
fn required_devices(
    environment: &Environment,
    devices: &BTreeMap<String, DeviceSettings>,
) -> Result<BTreeSet<String>, ConfigError> {
    let text = environment.get(Variable::Require).unwrap_or_default();
    let is_listed = |name: &str| values::items(text).any(|item| item.eq_ignore_ascii_case(name));
    let mut required = environment.required_devices(devices.keys().map(String::as_str))?;
    required.retain(|name| !devices[name].optional || is_listed(name));
    Ok(required)
}
