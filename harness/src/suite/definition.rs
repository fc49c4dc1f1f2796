//! What a test binary or a worker tells the harness about its backend.

use std::env::consts::{ARCH, OS};

use opinfo_core::conventions::Rule;
use opinfo_core::{Backend, Declaration, DeviceSettings};

use crate::config::Package;

/// One backend and its ops, without any of the library's own types.
pub struct Suite {
    /// The name that trials and reports carry.
    pub backend: String,
    /// The library's version.
    pub version: String,
    /// Every device that claims may name.
    pub devices: Vec<DeviceSettings>,
    /// The library's choices where correct libraries differ.
    pub rules: Vec<Rule>,
    /// Where the backend is made, if that is known. An error in its rules points there.
    pub source: Option<String>,
    /// The library's dtypes that opinfo does not have.
    pub other_dtypes: Vec<String>,
    /// Whether the library differentiates its ops.
    pub autograd: bool,
    /// The registered ops, in any order.
    pub declarations: Vec<Declaration>,
    /// Whether another program described the suite over the protocol. That program may be written
    /// in any language.
    pub is_foreign: bool,
    /// The package that the test binary was compiled in. It is needed when Cargo did not start the
    /// binary.
    pub package: Option<Package>,
    /// The profile that the workers were built in: `dev` or `release`.
    pub profile: &'static str,
    /// The operating system of the workers.
    pub os: String,
    /// The processor architecture of the workers.
    pub arch: String,
}

impl Suite {
    /// The suite of a backend that is linked into the running program.
    pub fn new(
        backend: &impl Backend,
        mut declarations: Vec<Declaration>,
        profile: &'static str,
    ) -> Self {
        declarations.sort_by_cached_key(|declared| (declared.name(), declared.source.clone()));
        Self {
            backend: backend.name().to_owned(),
            version: backend.version().to_owned(),
            devices: backend.devices().into_iter().map(Into::into).collect(),
            rules: [backend.conventions().into()].into_iter().chain(backend.rules()).collect(),
            source: None,
            other_dtypes: backend.other_dtypes(),
            autograd: backend.autograd().is_some(),
            declarations,
            is_foreign: false,
            package: None,
            profile,
            os: OS.into(),
            arch: ARCH.into(),
        }
    }
}
