//! One device of a description.

use std::time::Duration;

use opinfo_core::{Device, DeviceSettings, Family, Precision};
use serde::{Deserialize, Serialize};

use super::dtype_list::DTypeList;
use super::error::DescriptionError;

/// [`DeviceSettings`] as JSON. Time limits are in seconds, and a key that is left out has its
/// default.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceDescription {
    name: String,
    workers: Option<usize>,
    #[serde(default)]
    exclusive: bool,
    #[serde(default)]
    optional: bool,
    start_limit: Option<f64>,
    sample_limit: Option<f64>,
    largest_sample: Option<usize>,
    #[serde(default)]
    quick: bool,
    #[serde(default)]
    in_full: Vec<Family>,
    #[serde(default)]
    few_shapes: bool,
    dtypes: Option<DTypeList>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_dtypes: Option<DTypeList>,
    families: Option<Vec<Family>>,
    #[serde(default)]
    precision: Precision,
}

impl From<&DeviceSettings> for DeviceDescription {
    fn from(device: &DeviceSettings) -> Self {
        Self {
            name: device.name.clone(),
            workers: device.workers,
            exclusive: device.exclusive,
            optional: device.optional,
            start_limit: Some(device.start_limit.as_secs_f64()),
            sample_limit: Some(device.sample_limit.as_secs_f64()),
            largest_sample: Some(device.largest_sample).filter(|&elements| elements < usize::MAX),
            quick: device.quick,
            in_full: device.in_full.clone(),
            few_shapes: device.few_shapes,
            dtypes: Some(DTypeList(device.dtypes.clone())),
            extra_dtypes: None,
            families: Some(device.families.clone()),
            precision: device.precision,
        }
    }
}

impl DeviceDescription {
    pub fn into_settings(self, revision: u32) -> Result<DeviceSettings, DescriptionError> {
        let defaults = DeviceSettings::from(Device::new(&self.name));
        let duration = |seconds: f64| {
            Duration::try_from_secs_f64(seconds)
                .map_err(|_| DescriptionError::TimeLimit { device: self.name.clone(), seconds })
        };
        let mut dtypes = self.dtypes.map_or(defaults.dtypes, |dtypes| dtypes.0);
        dtypes.extend(self.extra_dtypes.into_iter().flat_map(|extra| extra.0));
        Ok(DeviceSettings {
            name: defaults.name,
            workers: self.workers,
            start_limit: self.start_limit.map_or(Ok(defaults.start_limit), duration)?,
            sample_limit: self.sample_limit.map_or(Ok(defaults.sample_limit), duration)?,
            largest_sample: self.largest_sample.unwrap_or(defaults.largest_sample),
            exclusive: self.exclusive,
            optional: self.optional,
            quick: self.quick,
            in_full: self.in_full,
            few_shapes: self.few_shapes,
            dtypes,
            families: self.families.unwrap_or(defaults.families),
            precision: self.precision,
            revision,
        })
    }
}
