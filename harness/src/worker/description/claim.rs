//! The claims and skips of a described op, which stand in the worker's code and not in a claims
//! file.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{CodeClaim, CodeSkip, DType, Pass, Signature};
use serde::{Deserialize, Serialize};

use super::dtype_list::DTypeList;

/// A [`CodeClaim`] as JSON. It claims every combination of one of `dtypes` with one dtype for each
/// role in `with`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimDescription {
    device: String,
    pass: Option<Pass>,
    dtypes: DTypeList,
    #[serde(default)]
    with: BTreeMap<String, DTypeList>,
    source: Option<String>,
}

impl From<&CodeClaim> for ClaimDescription {
    /// Nothing is lost, because the signatures of a claim in the code are every combination of some
    /// lists.
    fn from(claim: &CodeClaim) -> Self {
        let dtypes = BTreeSet::from_iter(claim.signatures.iter().map(|signature| signature.dtype));
        let mut by_role = BTreeMap::<String, BTreeSet<DType>>::new();
        for (role, &dtype) in claim.signatures.iter().flat_map(|signature| &signature.with) {
            by_role.entry(role.clone()).or_default().insert(dtype);
        }
        let list = |dtypes: BTreeSet<DType>| DTypeList(Vec::from_iter(dtypes));
        Self {
            device: claim.device.clone(),
            pass: Some(claim.pass),
            dtypes: list(dtypes),
            with: by_role.into_iter().map(|(role, dtypes)| (role, list(dtypes))).collect(),
            source: Some(claim.source.clone()),
        }
    }
}

impl ClaimDescription {
    pub fn into_claim(self, op_source: &str) -> CodeClaim {
        let mut signatures = Vec::from_iter(self.dtypes.0.into_iter().map(Signature::plain));
        for (role, DTypeList(dtypes)) in &self.with {
            let with_role = |signature: Signature| {
                dtypes.iter().map(move |&dtype| signature.clone().with(role, dtype))
            };
            signatures = signatures.into_iter().flat_map(with_role).collect();
        }
        CodeClaim {
            device: self.device,
            pass: self.pass.unwrap_or(Pass::Forward),
            signatures,
            source: self.source.unwrap_or_else(|| op_source.into()),
        }
    }
}

/// A [`CodeSkip`] as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct SkipDescription {
    device: String,
    dtypes: DTypeList,
    reason: String,
    source: Option<String>,
}

impl From<&CodeSkip> for SkipDescription {
    fn from(skip: &CodeSkip) -> Self {
        let CodeSkip { device, dtypes, reason, source } = skip.clone();
        Self { device, dtypes: DTypeList(dtypes), reason, source: Some(source) }
    }
}

impl SkipDescription {
    pub fn into_skip(self, op_source: &str) -> CodeSkip {
        let Self { device, dtypes: DTypeList(dtypes), reason, source } = self;
        CodeSkip { device, dtypes, reason, source: source.unwrap_or_else(|| op_source.into()) }
    }
}
