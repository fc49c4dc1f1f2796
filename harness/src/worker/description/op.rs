//! One op of a description.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use opinfo_core::described::{CaseForm, LimitForm};
use opinfo_core::{Declaration, Family, OpKind, Operands, Tensor};
use serde::{Deserialize, Serialize};

use super::claim::{ClaimDescription, SkipDescription};
use super::constraint::ConstraintDescription;
use super::error::{DescriptionError, InvalidOp};
use super::tolerance::ToleranceDescription;
use super::workaround::WorkaroundDescription;

/// Stands in for the `file:line` of an op whose description gives none.
pub const NO_SOURCE: &str = "the worker's description";

/// Computes the right outputs of the op with this name.
pub type ComputeReference =
    Arc<dyn Fn(&str, &Operands<Tensor>) -> Result<Vec<Tensor>, Box<dyn Error>> + Send + Sync>;

/// A [`Declaration`] as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OpDescription {
    name: String,
    #[serde(default)]
    kind: OpKind,
    variant: Option<String>,
    source: Option<String>,
    #[serde(default)]
    backward: bool,
    #[serde(default)]
    reference: bool,
    #[serde(default)]
    limits: Vec<LimitForm>,
    #[serde(default)]
    constraints: Vec<ConstraintDescription>,
    #[serde(default)]
    workarounds: Vec<WorkaroundDescription>,
    #[serde(default)]
    tolerances: Vec<ToleranceDescription>,
    #[serde(default)]
    claims: Vec<ClaimDescription>,
    #[serde(default)]
    skips: Vec<SkipDescription>,
    #[serde(default)]
    samples: Vec<CaseForm>,
    #[serde(default)]
    derive: Vec<Family>,
    #[serde(default)]
    roles: BTreeMap<String, Vec<String>>,
}

impl TryFrom<&Declaration> for OpDescription {
    type Error = InvalidOp;

    fn try_from(declared: &Declaration) -> Result<Self, InvalidOp> {
        let (location, op) = (declared.source.clone(), declared.name());
        if let Some(error) = declared.error.clone() {
            return Err(InvalidOp::Declaration { location, op, error });
        }
        let additions = declared.additions().map_err(|error| InvalidOp::SampleGenerator {
            location,
            op,
            error,
        })?;
        Ok(Self {
            name: declared.op.name.clone(),
            kind: declared.kind,
            variant: declared.variant.clone(),
            source: Some(declared.source.clone()),
            backward: declared.has_backward,
            reference: additions.has_reference,
            limits: declared.limits.iter().cloned().map(Into::into).collect(),
            constraints: declared.constraints.iter().map(Into::into).collect(),
            workarounds: declared.workarounds.iter().map(Into::into).collect(),
            tolerances: declared.tolerances.iter().map(Into::into).collect(),
            claims: declared.claims.iter().map(Into::into).collect(),
            skips: declared.skips.iter().map(Into::into).collect(),
            samples: additions.cases,
            derive: additions.derived,
            roles: additions.roles.into_iter().collect(),
        })
    }
}

impl OpDescription {
    pub fn into_declaration(
        self,
        compute: &ComputeReference,
    ) -> Result<Declaration, DescriptionError> {
        let source = self.source.as_deref().unwrap_or(NO_SOURCE);
        let op = self.kind.op(&self.name);
        let op =
            op.map_err(|error| DescriptionError::UnknownOp { location: source.into(), error })?;
        let constraints = self.constraints.into_iter().map(|one| one.into_constraint(source));
        let workarounds = self.workarounds.into_iter().map(|one| one.into_workaround(source));
        let mut declared = Declaration {
            variant: self.variant,
            has_backward: self.backward,
            limits: self.limits.into_iter().map(Into::into).collect(),
            constraints: constraints.collect::<Result<_, _>>()?,
            workarounds: workarounds.collect(),
            claims: self.claims.into_iter().map(|claim| claim.into_claim(source)).collect(),
            skips: self.skips.into_iter().map(|skip| skip.into_skip(source)).collect(),
            ..Declaration::new(op, self.kind, source.into())
        };
        for tolerance in self.tolerances.iter().flat_map(ToleranceDescription::per_dtype) {
            declared.add_tolerance(tolerance);
        }
        for (role, operands) in &self.roles {
            declared.add_role(role, &Vec::from_iter(operands.iter().map(String::as_str)));
        }
        let (cases, derived_families) = (self.samples, self.derive);
        declared.add_cases(move |samples| {
            cases.iter().for_each(|case| case.add_to(samples));
            samples.derive(&derived_families);
        });
        // The other kinds are defined by their formula, so they always have a reference in the
        // worker.
        if self.reference || !matches!(self.kind, OpKind::Standard | OpKind::Custom) {
            let (compute, name) = (Arc::clone(compute), declared.name());
            declared.refer_to(move |operands| compute(&name, operands));
        }
        Ok(declared)
    }
}
