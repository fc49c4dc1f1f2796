//! What a description states of an op on one device. Each part has the op's source unless it names
//! its own.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{
    CodeClaim, CodeSkip, DType, DeclaredConstraint, DeclaredWorkaround, Detour, Measure, Pass,
    Rule, Signature, StatedTolerance, Tolerance,
};
use serde::{Deserialize, Serialize};

use super::DTypes;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimForm {
    device: String,
    pass: Option<Pass>,
    dtypes: DTypes,
    #[serde(default)]
    with: BTreeMap<String, DTypes>,
    source: Option<String>,
}

impl ClaimForm {
    /// A claim in the code is every combination of its lists.
    pub fn of(claim: &CodeClaim) -> Self {
        let dtypes = BTreeSet::from_iter(claim.signatures.iter().map(|signature| signature.dtype));
        let mut with = BTreeMap::<String, BTreeSet<DType>>::new();
        for (role, &dtype) in claim.signatures.iter().flat_map(|signature| &signature.with) {
            with.entry(role.clone()).or_default().insert(dtype);
        }
        Self {
            device: claim.device.clone(),
            pass: Some(claim.pass),
            dtypes: DTypes(Vec::from_iter(dtypes)),
            with: with.into_iter().map(|(role, all)| (role, DTypes(Vec::from_iter(all)))).collect(),
            source: Some(claim.source.clone()),
        }
    }

    pub fn declare(self, source: &str) -> CodeClaim {
        let mut signatures = Vec::from_iter(self.dtypes.0.into_iter().map(Signature::plain));
        for (role, DTypes(others)) in &self.with {
            let pairs = |one: Signature| others.iter().map(move |&d| one.clone().with(role, d));
            signatures = signatures.into_iter().flat_map(pairs).collect();
        }
        CodeClaim {
            device: self.device,
            pass: self.pass.unwrap_or(Pass::Forward),
            signatures,
            source: self.source.unwrap_or_else(|| source.into()),
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct SkipForm {
    device: String,
    dtypes: DTypes,
    reason: String,
    source: Option<String>,
}

impl SkipForm {
    pub fn of(skip: &CodeSkip) -> Self {
        let CodeSkip { device, dtypes, reason, source } = skip.clone();
        Self { device, dtypes: DTypes(dtypes), reason, source: Some(source) }
    }

    pub fn declare(self, of_op: &str) -> CodeSkip {
        let Self { device, dtypes: DTypes(dtypes), reason, source } = self;
        CodeSkip { device, dtypes, reason, source: source.unwrap_or_else(|| of_op.into()) }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ToleranceForm {
    device: Option<String>,
    dtypes: DTypes,
    #[serde(flatten)]
    tolerance: Tolerance,
}

impl ToleranceForm {
    pub fn of(stated: &StatedTolerance) -> Self {
        let StatedTolerance { device, dtype, tolerance } = stated.clone();
        Self { device, dtypes: DTypes(vec![dtype]), tolerance }
    }

    pub fn declare(&self) -> impl Iterator<Item = StatedTolerance> {
        let Self { device, dtypes, tolerance } = self;
        dtypes.0.iter().map(|&dtype| StatedTolerance {
            device: device.clone(),
            dtype,
            tolerance: *tolerance,
        })
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ConstraintForm {
    device: String,
    dtypes: Option<DTypes>,
    name: String,
    measure: MeasureName,
    axis: Option<i64>,
    multiple_of: Option<i64>,
    min: Option<i64>,
    max: Option<i64>,
    #[serde(default)]
    named_in_refusal: bool,
    source: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum MeasureName {
    Axis,
    Rank,
    Attr,
    Contiguous,
    NonEmpty,
}

impl ConstraintForm {
    pub fn of(constraint: &DeclaredConstraint) -> Self {
        let DeclaredConstraint { device, dtypes, rule, source } = constraint.clone();
        let (measure, axis) = match rule.measure {
            Measure::Axis(axis) => (MeasureName::Axis, Some(axis)),
            Measure::Rank => (MeasureName::Rank, None),
            Measure::Attr => (MeasureName::Attr, None),
            Measure::Contiguous => (MeasureName::Contiguous, None),
            Measure::NonEmpty => (MeasureName::NonEmpty, None),
        };
        Self {
            device,
            dtypes: dtypes.map(DTypes),
            name: rule.name.into_owned(),
            measure,
            axis,
            multiple_of: Some(rule.multiple_of),
            min: Some(rule.min),
            max: rule.max,
            named_in_refusal: rule.named_in_refusal,
            source: Some(source),
        }
    }

    pub fn declare(self, source: &str) -> Result<DeclaredConstraint, String> {
        let source = self.source.unwrap_or_else(|| source.into());
        let no_axis =
            || format!("{source}: the constraint on {:?} lacks the key `axis`", self.name);
        let measure = match self.measure {
            MeasureName::Axis => Measure::Axis(self.axis.ok_or_else(no_axis)?),
            MeasureName::Rank => Measure::Rank,
            MeasureName::Attr => Measure::Attr,
            MeasureName::Contiguous => Measure::Contiguous,
            MeasureName::NonEmpty => Measure::NonEmpty,
        };
        let free = Rule::on(&self.name, measure);
        let rule = Rule {
            multiple_of: self.multiple_of.unwrap_or(free.multiple_of),
            min: self.min.unwrap_or(free.min),
            max: self.max,
            named_in_refusal: self.named_in_refusal,
            ..free
        };
        let dtypes = self.dtypes.map(|dtypes| dtypes.0);
        Ok(DeclaredConstraint { device: self.device, dtypes, rule, source })
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkaroundForm {
    device: String,
    name: String,
    reason: String,
    dtypes: DTypes,
    cast: Option<DType>,
    roles: Option<Vec<String>>,
    targets: Option<DTypes>,
    #[serde(default)]
    accept_loss: bool,
    source: Option<String>,
}

impl WorkaroundForm {
    pub fn of(workaround: &DeclaredWorkaround) -> Self {
        let DeclaredWorkaround { device, detour, source } = workaround.clone();
        Self {
            device,
            name: detour.name,
            reason: detour.reason,
            dtypes: DTypes(detour.dtypes),
            cast: detour.cast,
            roles: detour.roles,
            targets: detour.targets.map(DTypes),
            accept_loss: detour.accepts_loss,
            source: Some(source),
        }
    }

    pub fn declare(self, source: &str) -> DeclaredWorkaround {
        let detour = Detour {
            name: self.name,
            reason: self.reason,
            dtypes: self.dtypes.0,
            targets: self.targets.map(|targets| targets.0),
            cast: self.cast,
            roles: self.roles,
            accepts_loss: self.accept_loss,
        };
        let source = self.source.unwrap_or_else(|| source.into());
        DeclaredWorkaround { device: self.device, detour, source }
    }
}
