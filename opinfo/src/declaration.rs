//! What a registration says of an op, apart from its kernel.

use std::panic::Location;

use crate::samples::Limit;
use crate::{DType, DeclaredConstraint, DeclaredWorkaround, Op, Pass, Signature, Tolerance};

/// An `OpInfo` without its kernel: all that the parent process needs.
#[derive(Clone)]
pub struct Declaration {
    /// The op's operands, samples and reference.
    pub op: Op,
    /// The name of this implementation, where the library has several.
    pub variant: Option<String>,
    /// Where it was declared.
    pub location: &'static Location<'static>,
    /// The claims that stand in the code.
    pub claims: Vec<CodeClaim>,
    /// The cells that are not probed.
    pub skips: Vec<CodeSkip>,
    /// Tolerances that replace the derived bound; later ones win.
    pub tolerances: Vec<StatedTolerance>,
    /// What the library's API cannot express.
    pub limits: Vec<Limit>,
    /// What its kernel needs of shapes and attributes.
    pub constraints: Vec<DeclaredConstraint>,
    /// The detours by which it works in some dtypes.
    pub workarounds: Vec<DeclaredWorkaround>,
    /// Whether it brings a backward kernel of its own.
    pub has_backward: bool,
    /// What is wrong with the declaration itself. Each is an error of the run.
    pub mistakes: Vec<String>,
}

impl Declaration {
    /// The name in trials, claims and results: `softmax`, or `softmax.fused`.
    pub fn name(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{}.{variant}", self.op.name),
            None => self.op.name.clone(),
        }
    }

    /// The tolerance stated for this device and dtype. One for the device beats a general one.
    pub fn tolerance(&self, device: &str, dtype: DType) -> Option<Tolerance> {
        let stated = self.tolerances.iter();
        let fitting =
            stated.filter(|t| t.dtype == dtype && t.device.as_ref().is_none_or(|d| d == device));
        fitting.max_by_key(|t| t.device.is_some()).map(|t| t.tolerance)
    }
}

/// One call of `dtypes`, `mixed` or `backward`.
#[derive(Debug, Clone)]
pub struct CodeClaim {
    /// The device.
    pub device: String,
    /// The pass.
    pub pass: Pass,
    /// What is claimed. It may be nothing.
    pub signatures: Vec<Signature>,
    /// Where the call stands.
    pub location: &'static Location<'static>,
}

/// One call of `skip`.
#[derive(Debug, Clone)]
pub struct CodeSkip {
    /// The device.
    pub device: String,
    /// The dtypes whose cells are not probed.
    pub dtypes: Vec<DType>,
    /// Why.
    pub reason: String,
    /// Where the call stands.
    pub location: &'static Location<'static>,
}

/// One call of `tolerance` or `tolerance_on`.
#[derive(Debug, Clone)]
pub struct StatedTolerance {
    /// The device; `None` is every device.
    pub device: Option<String>,
    /// The cell's dtype.
    pub dtype: DType,
    /// The tolerance.
    pub tolerance: Tolerance,
}
