//! One op of a description.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use opinfo_core::described::{
    BareAttrs, CaseForm, DimensionForm, InterfaceForm, LimitForm, OperandForm, OutputForm,
};
use opinfo_core::samples::check_cases;
use opinfo_core::{Declaration, Delivery, EvalError, Family, OpKind, Tensor};
use opinfo_wire::request::Request;
use serde::{Deserialize, Serialize};

use super::claim::{ClaimDescription, SkipDescription};
use super::constraint::ConstraintDescription;
use super::error::{DescriptionError, InvalidOp};
use super::tolerance::ToleranceDescription;
use super::workaround::WorkaroundDescription;

/// Stands in for the `file:line` of an op whose description gives none.
pub const NO_SOURCE: &str = "the worker's description";

/// Has a worker that runs no kernel answer a request.
pub type ComputeReference =
    Arc<dyn Fn(&Request<'_>) -> Result<Vec<Tensor>, EvalError> + Send + Sync>;

/// A [`Declaration`] as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OpDescription {
    name: String,
    #[serde(default)]
    kind: OpKind,
    variant: Option<String>,
    #[serde(default)]
    writes: Delivery,
    #[serde(default)]
    takes: Vec<String>,
    source: Option<String>,
    #[serde(default)]
    backward: bool,
    #[serde(default)]
    supports: bool,
    #[serde(default)]
    few_shapes: bool,
    #[serde(default)]
    reference: ReferenceForm,
    #[serde(default)]
    dimensions: Vec<DimensionForm>,
    #[serde(default)]
    operands: Vec<OperandForm>,
    #[serde(default)]
    outputs: Vec<OutputForm>,
    #[serde(default)]
    attrs: BareAttrs,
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

/// Which reference the worker has for an op. A formula has no key of its own, so that a parent that
/// knows no formulas refuses the op, and does not leave it unchecked.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", expecting = "expected true, false, \"measured\" or \"formula\"")]
enum ReferenceForm {
    Formula,
    Measured,
    #[serde(untagged)]
    Plain(bool),
}

impl Default for ReferenceForm {
    fn default() -> Self {
        Self::Plain(false)
    }
}

impl TryFrom<&Declaration> for OpDescription {
    type Error = InvalidOp;

    fn try_from(declared: &Declaration) -> Result<Self, InvalidOp> {
        let (location, op) = (declared.source.clone(), declared.name());
        if let Some(error) = declared.error.clone() {
            return Err(InvalidOp::Declaration { location, op, error });
        }
        let additions = match declared.additions() {
            Ok(additions) => additions,
            Err(error) => return Err(InvalidOp::SampleGenerator { location, op, error }),
        };
        let InterfaceForm { dimensions, operands, outputs, attrs } = additions.interface;
        // The parent checks the cases too, but it has no shape rule to tell the size of an output.
        if !operands.is_empty() || !outputs.is_empty() {
            check_cases(&declared.op).map_err(|error| InvalidOp::Cases {
                location,
                op,
                error: error.into(),
            })?;
        }
        Ok(Self {
            name: declared.op.name.clone(),
            kind: declared.kind,
            variant: declared.variant.clone(),
            writes: declared.op.delivery,
            takes: declared.takes.clone(),
            source: Some(declared.source.clone()),
            backward: declared.has_backward,
            supports: declared.answers_support,
            few_shapes: declared.few_shapes,
            reference: match declared.has_formula {
                true => ReferenceForm::Formula,
                false if declared.is_measured() => ReferenceForm::Measured,
                false => ReferenceForm::Plain(additions.has_reference),
            },
            dimensions,
            operands,
            outputs,
            attrs,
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
            answers_support: self.supports,
            few_shapes: self.few_shapes,
            limits: self.limits.into_iter().map(Into::into).collect(),
            constraints: constraints.collect::<Result<_, _>>()?,
            workarounds: workarounds.collect(),
            claims: self.claims.into_iter().map(|claim| claim.into_claim(source)).collect(),
            skips: self.skips.into_iter().map(|skip| skip.into_skip(source)).collect(),
            ..Declaration::new(op, self.kind, source.into())
        };
        let Self { dimensions, operands, outputs, attrs, .. } = self;
        InterfaceForm { dimensions, operands, outputs, attrs }.add_to(&mut declared);
        declared.deliver(self.writes);
        declared.take(&self.takes);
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
        let [compute, measure, draw] = [compute; 3].map(Arc::clone);
        declared.draw_by(move |op, wanted, attrs| {
            draw(&Request::Draw(op.to_owned(), Box::new(wanted), attrs.clone()))
        });
        if self.reference == ReferenceForm::Measured {
            declared.measure_by(move |call, noise| {
                measure(&Request::Measure(Cow::Owned(call), Box::new(noise)))
            });
        }
        match (self.reference, self.kind) {
            (ReferenceForm::Formula, _) => declared.refer_to_formula(move |call, settings| {
                compute(&Request::Formula(Cow::Owned(call), Box::new(settings)))
            }),
            // The other kinds are defined by their reference, so the worker always has one.
            (ReferenceForm::Plain(false), OpKind::Standard | OpKind::Custom) => {}
            (ReferenceForm::Plain(_) | ReferenceForm::Measured, _) => {
                declared.refer_to(move |call| compute(&Request::Reference(Cow::Borrowed(call))))
            }
        }
        Ok(declared)
    }
}
