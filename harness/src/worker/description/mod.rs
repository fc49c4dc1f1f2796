//! What a worker says of its backend: a [`Suite`] as JSON.

mod op;
mod rules;

use std::env::consts::{ARCH, OS};
use std::sync::Arc;
use std::time::Duration;

use opinfo_core::conventions::Conventions;
use opinfo_core::{DType, Device, DeviceSettings, Family, Precision, UnknownName, parse_dtypes};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

pub use self::op::{NO_SOURCE, OpForm};
use super::Launch;
use super::references::References;
use crate::suite::Suite;
use crate::suite::catalog::resolve;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    backend: String,
    version: String,
    /// `file:line` of the code that makes the backend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    devices: Vec<DeviceForm>,
    ops: Vec<OpForm>,
    #[serde(default)]
    autograd: bool,
    #[serde(default)]
    conventions: Map<String, Value>,
    #[serde(default)]
    other_dtypes: Vec<String>,
    profile: Option<String>,
    os: Option<String>,
    arch: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceForm {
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
    dtypes: Option<DTypes>,
    families: Option<Vec<Family>>,
    #[serde(default)]
    precision: Precision,
}

/// A list that may name groups too.
#[derive(Debug, Clone, PartialEq, Serialize)]
struct DTypes(Vec<DType>);

impl<'de> Deserialize<'de> for DTypes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let names = Vec::<String>::deserialize(deserializer)?;
        let groups: Result<Vec<_>, _> = names.iter().map(|name| parse_dtypes(name)).collect();
        Ok(Self(groups.map_err(D::Error::custom)?.concat()))
    }
}

impl Description {
    /// An error says which sample generator failed.
    pub fn of(suite: &Suite) -> Result<Self, String> {
        Ok(Self {
            backend: suite.backend.clone(),
            version: suite.version.clone(),
            devices: suite.devices.iter().map(DeviceForm::of).collect(),
            ops: suite.declarations.iter().map(OpForm::of).collect::<Result<_, _>>()?,
            autograd: suite.autograd,
            conventions: as_map(suite.conventions),
            source: None,
            other_dtypes: suite.other_dtypes.clone(),
            profile: Some(suite.profile.into()),
            os: Some(suite.os.clone()),
            arch: Some(suite.arch.clone()),
        })
    }

    /// `limit` is how long one of the worker's references may take.
    pub fn into_suite(self, launch: &Launch, limit: Duration) -> Result<Suite, String> {
        if self.ops.is_empty() {
            return Err("it lists no op".into());
        }
        let conventions = conventions(self.conventions).map_err(|error| match &self.source {
            Some(source) => format!("{source}: {error}"),
            None => error,
        })?;
        let references = Arc::new(References::new(launch, limit));
        let profile = self.profile.as_deref().unwrap_or("release");
        let declarations = self.ops.into_iter().map(|op| op.declare(&references));
        Ok(Suite {
            backend: self.backend,
            version: self.version,
            devices: self
                .devices
                .into_iter()
                .map(DeviceForm::settings)
                .collect::<Result<_, _>>()?,
            conventions,
            other_dtypes: self.other_dtypes,
            autograd: self.autograd,
            declarations: declarations.collect::<Result<_, _>>()?,
            is_foreign: true,
            package: None,
            profile: resolve("profile", profile, ["dev", "release"]).map_err(|e| e.to_string())?,
            os: self.os.unwrap_or_else(|| OS.into()),
            arch: self.arch.unwrap_or_else(|| ARCH.into()),
        })
    }
}

fn as_map(conventions: Conventions) -> Map<String, Value> {
    serde_json::to_value(conventions).and_then(serde_json::from_value).expect("it is a struct")
}

/// A convention that was ignored would turn right answers into defects, so an unknown one is an error.
fn conventions(given: Map<String, Value>) -> Result<Conventions, String> {
    let known = as_map(Conventions::default());
    for (name, value) in &given {
        if !known.contains_key(name) {
            return Err(UnknownName::new("convention", name, known.keys()).to_string());
        }
        let alone = Value::from_iter([(name.clone(), value.clone())]);
        Conventions::deserialize(alone)
            .map_err(|error| format!("the convention {name}: {error}"))?;
    }
    Conventions::deserialize(Value::Object(given)).map_err(|error| error.to_string())
}

impl DeviceForm {
    fn of(device: &DeviceSettings) -> Self {
        Self {
            name: device.name.clone(),
            workers: device.workers,
            exclusive: device.exclusive,
            optional: device.optional,
            start_limit: Some(device.start_limit.as_secs_f64()),
            sample_limit: Some(device.sample_limit.as_secs_f64()),
            largest_sample: Some(device.largest_sample).filter(|&most| most < usize::MAX),
            quick: device.quick,
            in_full: device.in_full.clone(),
            dtypes: Some(DTypes(device.dtypes.clone())),
            families: Some(device.families.clone()),
            precision: device.precision,
        }
    }

    fn settings(self) -> Result<DeviceSettings, String> {
        let usual = DeviceSettings::from(Device::new(&self.name));
        let limit = |seconds: Option<f64>, usual| match seconds {
            Some(seconds) => Duration::try_from_secs_f64(seconds)
                .map_err(|_| format!("device {}: {seconds} is not a number of seconds", self.name)),
            None => Ok(usual),
        };
        Ok(DeviceSettings {
            name: usual.name,
            workers: self.workers,
            start_limit: limit(self.start_limit, usual.start_limit)?,
            sample_limit: limit(self.sample_limit, usual.sample_limit)?,
            largest_sample: self.largest_sample.unwrap_or(usual.largest_sample),
            exclusive: self.exclusive,
            optional: self.optional,
            quick: self.quick,
            in_full: self.in_full,
            dtypes: self.dtypes.map_or(usual.dtypes, |dtypes| dtypes.0),
            families: self.families.unwrap_or(usual.families),
            precision: self.precision,
        })
    }
}
