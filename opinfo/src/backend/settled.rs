//! What all of a backend's rules add up to in one cell.

use super::conventions::Conventions;
use super::rule::{Choice, Preset, Rule};
use super::{DeviceSettings, Precision};
use crate::tensor::DType;

/// The conventions and the precision of one op on one device, for data of one dtype.
#[derive(Debug, Clone, Default)]
pub(crate) struct Settled {
    pub conventions: Conventions,
    pub precision: Precision,
    /// Every choice that holds, in order. The dtype of a result is wrong only against one of these.
    choices: Vec<Choice>,
}

impl Settled {
    /// `op` is the op's name with its variant.
    pub fn new(rules: &[Rule], device: &DeviceSettings, op: &str, dtype: DType) -> Self {
        let holding = |rules: &[Rule]| {
            let holds = |rule: &&Rule| {
                rule.dtypes.as_ref().is_none_or(|dtypes| dtypes.contains(&dtype))
                    && rule.is_about(&device.name, op)
            };
            Vec::from_iter(rules.iter().filter(holds).flat_map(|rule| rule.choices.clone()))
        };
        let own = holding(rules);
        let preset = own.iter().rev().find_map(|choice| match choice {
            Choice::Preset(preset) => Some(*preset),
            _ => None,
        });
        let start = Self { precision: device.precision, ..Self::default() };
        holding(preset.unwrap_or(Preset::None).rules())
            .into_iter()
            .chain(own)
            .fold(start, Self::with)
    }

    pub fn with(mut self, choice: Choice) -> Self {
        self.conventions.apply(&choice);
        self.precision.apply(&choice);
        self.choices.push(choice);
        self
    }

    /// What `read` makes of the last choice that it takes.
    pub fn stated<T>(&self, read: impl Fn(&Choice) -> Option<T>) -> Option<T> {
        self.choices.iter().rev().find_map(read)
    }

    pub fn states(&self, is_meant: impl Fn(&Choice) -> bool) -> bool {
        self.choices.iter().any(is_meant)
    }

    /// Whether the library defines a result for the `invalid` sample of this name.
    pub fn defines(&self, sample: &str) -> bool {
        self.states(|choice| matches!(choice, Choice::Defines(names) if names.iter().any(|name| name == sample)))
    }
}
