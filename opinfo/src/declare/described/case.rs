//! Cases as a worker describes them.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::BareAttrs;
use crate::call::{Family, Misuse};
use crate::op::{Case, Content, Operand, Samples};
use crate::tensor::DType;

/// A [`Case`] that was made with its public methods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseForm {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    family: Option<Family>,
    #[serde(default)]
    attrs: BareAttrs,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    lengths: BTreeMap<String, usize>,
    #[serde(default)]
    operands: Vec<SlotForm>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct SlotForm {
    name: String,
    shape: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    within: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    values: Option<Vec<Number>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    below: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    mask: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    dtype: Option<DType>,
}

/// A value of an operand. NaN and the infinities are written as strings, since JSON has no number
/// for them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, \"nan\", \"inf\" or \"-inf\"")]
enum Number {
    Finite(f64),
    Named(String),
}

impl CaseForm {
    pub(super) fn of(case: &Case) -> Self {
        let operands = case.operands.iter().map(|slot| {
            let operand = &slot.operand;
            let (name, shape) = (operand.name.clone(), slot.shape.clone());
            let mut form = SlotForm { name, shape, ..SlotForm::default() };
            form.dtype = operand.dtype.filter(|_| case.interface.operand(&operand.name).is_none());
            form.values = slot.given.as_ref().map(|values| values.iter().map(Number::of).collect());
            match (&operand.content, &slot.given) {
                (Content::IndicesBelow(bound), _) => form.below = Some(*bound),
                (_, Some(_)) => {}
                _ if case
                    .interface
                    .operand(&operand.name)
                    .is_some_and(|described| is_alike(described, operand)) => {}
                (Content::Mask, _) => form.mask = true,
                _ if operand.stressed => {}
                _ => form.within = Some([operand.domain.low, operand.domain.high]),
            }
            form
        });
        Self {
            name: case.name.clone(),
            family: Some(case.family).filter(|&family| family != Family::Basic),
            attrs: BareAttrs(case.attrs.clone()),
            lengths: case.lengths.iter().cloned().collect(),
            operands: operands.collect(),
        }
    }

    /// Lists the case, as a sample generator would.
    pub fn add_to(&self, samples: &mut Samples<'_>) {
        let case = samples.add(self.family.unwrap_or(Family::Basic), &self.name);
        for (name, value) in self.attrs.0.iter() {
            case.attr(name, value.clone());
        }
        for (dimension, &length) in &self.lengths {
            case.length(dimension, length);
        }
        for SlotForm { name, shape, within, values, below, mask, dtype } in &self.operands {
            let values = values.as_ref().map(|list| Vec::from_iter(list.iter().map(Number::value)));
            match (within, &values, below, mask) {
                (None, None, None, false) => case.operand(name, shape),
                (Some([low, high]), None, None, false) => {
                    case.operand_within(name, shape, *low..=*high)
                }
                (None, Some(values), None, false) => case.values(name, shape, values),
                (None, _, Some(bound), false) => case.indices(name, shape, *bound),
                (None, _, None, true) => case.mask(name, shape),
                _ => Misuse::raise(format_args!(
                    "operand {name:?} has keys that exclude each other: it may have `within`, or \
                     else `values` and one of `below` and `mask`"
                )),
            };
            if let Some(values) = &values {
                case.given(name, values);
            }
            if let (Some(dtype), Some(slot)) = (dtype, case.operands.last_mut()) {
                if !shape.last().unwrap_or(&1).is_multiple_of(dtype.block_len()) {
                    Misuse::raise(format_args!(
                        "operand {name:?} has the shape {shape:?}, but in {dtype} its last axis must \
                         have whole blocks of {}",
                        dtype.block_len()
                    ));
                }
                Arc::make_mut(&mut slot.operand).dtype = Some(*dtype);
            }
        }
    }
}

/// Whether two operands get the same values and gradients.
fn is_alike(a: &Operand, b: &Operand) -> bool {
    let [a, b] = [a, b].map(|x| (discriminant(&x.content), x.domain, x.stressed, x.differentiable));
    a == b
}

impl Number {
    fn of(value: &f64) -> Self {
        match value.is_finite() {
            true => Self::Finite(*value),
            false => Self::Named(value.to_string().to_lowercase()),
        }
    }

    fn value(&self) -> f64 {
        match self {
            Self::Finite(value) => *value,
            Self::Named(name) => name
                .parse()
                .unwrap_or_else(|_| Misuse::raise(format_args!("{name:?} is not a number"))),
        }
    }
}
