//! One op of a description.

use std::collections::BTreeMap;
use std::sync::Arc;

use opinfo_core::described::{CaseForm, LimitForm};
use opinfo_core::{Declaration, Family, OpKind};
use serde::{Deserialize, Serialize};

use super::rules::{ClaimForm, ConstraintForm, SkipForm, ToleranceForm, WorkaroundForm};
use crate::worker::references::References;

/// What failures point at where a worker names no source.
pub const NO_SOURCE: &str = "the worker's description";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OpForm {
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
    constraints: Vec<ConstraintForm>,
    #[serde(default)]
    workarounds: Vec<WorkaroundForm>,
    #[serde(default)]
    tolerances: Vec<ToleranceForm>,
    #[serde(default)]
    claims: Vec<ClaimForm>,
    #[serde(default)]
    skips: Vec<SkipForm>,
    #[serde(default)]
    samples: Vec<CaseForm>,
    #[serde(default)]
    derive: Vec<Family>,
    #[serde(default)]
    roles: BTreeMap<String, Vec<String>>,
}

impl OpForm {
    pub fn of(declared: &Declaration) -> Result<Self, String> {
        let at = |error: &str| format!("{}: {}: {error}", declared.source, declared.name());
        if let Some(mistake) = declared.mistakes.first() {
            return Err(at(mistake));
        }
        let added = declared.additions();
        let added =
            added.map_err(|error| at(&format!("its sample generator panicked: {error}")))?;
        Ok(Self {
            name: declared.op.name.clone(),
            kind: declared.kind,
            variant: declared.variant.clone(),
            source: Some(declared.source.clone()),
            backward: declared.has_backward,
            reference: added.has_reference,
            limits: declared.limits.iter().cloned().map(Into::into).collect(),
            constraints: declared.constraints.iter().map(ConstraintForm::of).collect(),
            workarounds: declared.workarounds.iter().map(WorkaroundForm::of).collect(),
            tolerances: declared.tolerances.iter().map(ToleranceForm::of).collect(),
            claims: declared.claims.iter().map(ClaimForm::of).collect(),
            skips: declared.skips.iter().map(SkipForm::of).collect(),
            samples: added.cases,
            derive: added.derived,
            roles: added.roles.into_iter().collect(),
        })
    }

    pub fn declare(self, references: &Arc<References>) -> Result<Declaration, String> {
        let source = self.source.unwrap_or_else(|| NO_SOURCE.into());
        let op = self.kind.op(&self.name);
        let op =
            op.map_err(|error| format!("{source}: {error} An op of your own needs a `kind`"))?;
        let constraints = self.constraints.into_iter().map(|form| form.declare(&source));
        let mut declared = Declaration {
            variant: self.variant,
            has_backward: self.backward,
            limits: self.limits.into_iter().map(Into::into).collect(),
            constraints: constraints.collect::<Result<_, _>>()?,
            workarounds: self.workarounds.into_iter().map(|form| form.declare(&source)).collect(),
            claims: self.claims.into_iter().map(|form| form.declare(&source)).collect(),
            skips: self.skips.into_iter().map(|form| form.declare(&source)).collect(),
            ..Declaration::new(op, self.kind, source.clone())
        };
        for stated in self.tolerances.iter().flat_map(ToleranceForm::declare) {
            declared.add_tolerance(stated);
        }
        for (role, operands) in &self.roles {
            declared.add_role(role, &Vec::from_iter(operands.iter().map(String::as_str)));
        }
        let (cases, derived) = (self.samples, self.derive);
        declared.add_cases(move |samples| {
            cases.iter().for_each(|case| case.add_to(samples));
            samples.derive(&derived);
        });
        if self.reference || !matches!(self.kind, OpKind::Standard | OpKind::Custom) {
            let (references, name) = (Arc::clone(references), declared.name());
            declared.refer_to(move |operands| references.ask(&name, operands));
        }
        Ok(declared)
    }
}
