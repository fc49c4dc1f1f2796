//! What results must meet where no single one is right, as with factors and random numbers.

use super::Op;
use crate::reference::{Complex, Inputs};

/// Measures the properties of a kernel's outputs. It gives none if it cannot judge the call.
pub(crate) type Properties = fn(&Inputs, &[Complex]) -> Vec<Property>;

pub(crate) struct Property {
    /// What is amiss if the property does not hold, as a clause.
    pub fault: &'static str,
    /// The error that was measured and its bound, if roundings can cause the fault. Both are shares
    /// of the result's scale.
    pub error: Option<(f64, f64)>,
    pub holds: bool,
}

impl Property {
    /// A property that no rounding changes.
    pub fn exact(holds: bool, fault: &'static str) -> Self {
        Self { fault, error: None, holds }
    }

    /// The property that `error` is at most the share `bound` of `scale`.
    pub fn within(error: f64, scale: f64, bound: f64, fault: &'static str) -> Self {
        let share = if error == 0.0 { 0.0 } else { error / scale };
        Self { fault, error: Some((share, bound)), holds: share <= bound }
    }
}

impl Op {
    /// Has the outputs judged by their properties. The reference then gives one right result, and
    /// the gradients.
    pub(crate) fn judged_by(self, properties: Properties) -> Self {
        Self { properties: Some(properties), ..self }
    }

    /// The same for the gradient of an op with one operand. `properties` gets that gradient, the
    /// upstream gradient, and then the kernel's own outputs, which have their properties.
    pub(crate) fn gradient_judged_by(self, properties: Properties) -> Self {
        Self { gradient_properties: Some(properties), ..self }
    }
}
