//! What was measured of one cell: the plain data that reports and the gate read.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Accuracy, Finding, Status, SuggestedCast, WorkaroundUse};
use crate::call::{Family, Pass, Signature};
use crate::declare::Constraint;
use crate::tensor::DType;

/// One op, device, pass and dtype signature, as measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The device's name.
    pub device: String,
    /// The op's name, followed by `.variant` for a second implementation.
    pub op: String,
    /// Forward or backward.
    pub pass: Pass,
    /// The dtypes.
    #[serde(flatten)]
    pub signature: Signature,
    /// Whether the signature is claimed.
    pub claimed: bool,
    /// The worst status of the cell's findings. Without findings it is `ok` or `unchecked`.
    pub status: Status,
    /// How many samples were sent.
    pub samples: usize,
    /// How many were judged and right.
    pub passed: usize,
    /// How many ran but could not be judged.
    #[serde(default)]
    pub unjudged: usize,
    /// Whether valid samples ran, but no result could be judged. The cell may still have findings
    /// of other kinds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub nothing_judged: bool,
    /// Whether the `basic` samples all ran with none worse than `imprecise`; absent where the run
    /// left some of them out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub works: Option<bool>,
    /// Whether repeated hangs or crashes kept some samples from being sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
    /// The dtypes that came back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<DType>,
    /// The dtypes of the results of every valid sample, if some are not those that the conventions
    /// give. These must be claimed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub returns: BTreeSet<Vec<DType>>,
    /// How close the float results came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<Accuracy>,
    /// For an elementwise op of one operand: pairs of an input and the worst error near it, in
    /// ULPs, sorted by input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<[f64; 2]>,
    /// The dtypes of its signature that the device, by the library's own answer, does not support.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disclaimed: Vec<DType>,
    /// The constraints that its samples were fitted to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub constraints: Vec<ConstraintUse>,
    /// Constraints, not declared, that together explain its refusals and held on fresh samples.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inferred: Vec<Constraint>,
    /// The workaround that covers it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workaround: Option<WorkaroundUse>,
    /// If it is refused, the cast that would make it work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested_cast: Option<SuggestedCast>,
    /// Everything that was not right, worst first.
    pub findings: Vec<Finding>,
}

impl Cell {
    /// Whether the cell runs, but nothing is known of its answers.
    pub fn is_unjudged(&self) -> bool {
        self.nothing_judged || self.status == Status::Unchecked
    }

    /// What `works` is without a workaround.
    pub fn works_natively(&self) -> Option<bool> {
        self.works.map(|works| self.workaround.as_ref().map_or(works, |used| used.works_natively))
    }

    /// Whether the kernel itself takes no sample, and refuses the `basic` ones. The cell's status
    /// need not be `refused` then, since other samples may have panicked.
    pub fn is_refused_natively(&self) -> bool {
        let refuses_basics = |finding: &Finding| {
            (finding.status, finding.family) == (Status::Refused, Family::Basic)
        };
        self.native_status() == Status::Refused
            || self.workaround.is_none() && self.findings.iter().any(refuses_basics)
    }

    /// Adds a finding that was made outside the cell's own samples, unless the cell has one of the
    /// same family, status and symptom. Returns whether it was added.
    pub fn add_finding(&mut self, finding: Finding) -> bool {
        let is_alike = |old: &Finding| old.family == finding.family && old.is_like(&finding);
        let is_new = !self.findings.iter().any(is_alike);
        if is_new {
            self.status = self.status.min(finding.status);
            self.findings.push(finding);
            self.findings.sort_by_key(|finding| (finding.status, finding.family));
        }
        is_new
    }

    /// What `status` is without a workaround.
    pub fn native_status(&self) -> Status {
        self.workaround.as_ref().map_or(self.status, |used| used.native)
    }
}

/// A declared constraint in one cell.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConstraintUse {
    /// What it requires.
    #[serde(flatten)]
    pub constraint: Constraint,
    /// False if every sample that breaks it came back right; absent if none was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed: Option<bool>,
}
