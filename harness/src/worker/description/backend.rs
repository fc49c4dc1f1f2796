//! The description of a whole backend.

use std::env::consts::{ARCH, OS};

use opinfo_core::DeviceSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::device::DeviceDescription;
use super::error::{DescriptionError, InvalidOp};
use super::op::{ComputeReference, OpDescription};
use crate::suite::{Suite, find_name, parse_rules, rule_as_object};

/// The content of a `description` response.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    backend: String,
    version: String,
    /// Where the backend is made. An error in its conventions points there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// Which additions to the protocol the worker knows.
    #[serde(default)]
    revision: u32,
    devices: Vec<DeviceDescription>,
    ops: Vec<OpDescription>,
    #[serde(default)]
    autograd: bool,
    #[serde(default)]
    /// One rule, or a list of them.
    conventions: Value,
    #[serde(default)]
    other_dtypes: Vec<String>,
    profile: Option<String>,
    os: Option<String>,
    arch: Option<String>,
}

impl Description {
    /// Describes a suite. This runs each op's sample generator.
    pub fn from_suite(suite: &Suite) -> Result<Self, InvalidOp> {
        Ok(Self {
            backend: suite.backend.clone(),
            version: suite.version.clone(),
            source: None,
            revision: DeviceSettings::LATEST_REVISION,
            devices: suite.devices.iter().map(DeviceDescription::from).collect(),
            ops: suite
                .declarations
                .iter()
                .map(OpDescription::try_from)
                .collect::<Result<_, _>>()?,
            autograd: suite.autograd,
            conventions: suite.rules.iter().map(rule_as_object).collect(),
            other_dtypes: suite.other_dtypes.clone(),
            profile: Some(suite.profile.into()),
            os: Some(suite.os.clone()),
            arch: Some(suite.arch.clone()),
        })
    }

    /// The first op or device of a description that cannot be read, with the line that declares it.
    pub fn unreadable_part(json: &[u8]) -> Option<DescriptionError> {
        let whole: Value = serde_json::from_slice(json).ok()?;
        let first = |key: &str, read: fn(&Value) -> Option<serde_json::Error>| {
            let (part, error) =
                whole[key].as_array()?.iter().find_map(|part| Some((part, read(part)?)))?;
            let location = part["source"].as_str().or(whole["source"].as_str())?.to_owned();
            Some(DescriptionError::Unreadable {
                location,
                name: part["name"].as_str()?.to_owned(),
                error,
            })
        };
        first("ops", |op| OpDescription::deserialize(op).err())
            .or_else(|| first("devices", |device| DeviceDescription::deserialize(device).err()))
    }

    /// Builds the suite. The ops that the worker defines itself use `compute` as their reference.
    pub fn into_suite(self, compute: ComputeReference) -> Result<Suite, DescriptionError> {
        if self.ops.is_empty() {
            return Err(DescriptionError::NoOps);
        }
        let rules = parse_rules(self.conventions).map_err(|error| {
            DescriptionError::Convention { location: self.source.clone(), error }
        })?;
        let devices = self.devices.into_iter().map(|device| device.into_settings(self.revision));
        let declarations = self.ops.into_iter().map(|op| op.into_declaration(&compute));
        let profile = self.profile.as_deref().unwrap_or("release");
        Ok(Suite {
            backend: self.backend,
            version: self.version,
            devices: devices.collect::<Result<_, _>>()?,
            rules,
            source: self.source,
            other_dtypes: self.other_dtypes,
            autograd: self.autograd,
            declarations: declarations.collect::<Result<_, _>>()?,
            is_foreign: true,
            package: None,
            profile: find_name("profile", profile, ["dev", "release"])
                .map_err(DescriptionError::UnknownProfile)?,
            os: self.os.unwrap_or_else(|| OS.into()),
            arch: self.arch.unwrap_or_else(|| ARCH.into()),
        })
    }
}
