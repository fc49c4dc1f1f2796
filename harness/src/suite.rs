//! What a test binary hands to the harness.

use std::path::PathBuf;

use opinfo_core::conventions::Conventions;
use opinfo_core::{Declaration, DeviceSettings};

use crate::worker::Launch;

/// One backend and its ops, without any of the library's own types.
pub struct Suite {
    /// The name that trials and reports carry.
    pub backend: String,
    /// The library's version.
    pub version: String,
    /// Every device that claims may name.
    pub devices: Vec<DeviceSettings>,
    /// The library's choices where correct libraries differ.
    pub conventions: Conventions,
    /// The library's dtypes that opinfo does not have.
    pub other_dtypes: Vec<String>,
    /// Whether the library differentiates its ops.
    pub autograd: bool,
    /// The registered ops, in any order.
    pub declarations: Vec<Declaration>,
    /// How to start a worker.
    pub launch: Launch,
    /// The package that the binary was compiled in, for when Cargo did not start it.
    pub package: Option<Package>,
    /// `dev` or `release`.
    pub profile: &'static str,
}

/// A Cargo package.
#[derive(Debug, Clone)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// The directory of its `Cargo.toml`.
    pub dir: PathBuf,
}
