//! Dimensions, operands and outputs as a worker describes them.

use std::num::NonZero;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::BareAttrs;
use crate::declare::Declaration;
use crate::op::{
    Access, Check, Content, Dimension, DimensionRole, Op, Operand, Output, OutputShape, Yields,
};
use crate::tensor::DType;

/// What an op of a user's own says of itself. Other kinds of op leave it empty.
#[derive(Debug, Default, PartialEq)]
pub struct InterfaceForm {
    /// The dimensions.
    pub dimensions: Vec<DimensionForm>,
    /// The operands.
    pub operands: Vec<OperandForm>,
    /// The outputs that the kernel returns.
    pub outputs: Vec<OutputForm>,
    /// The attributes of a case that sets no others.
    pub attrs: BareAttrs,
}

/// A [`Dimension`] that was made with its public methods.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct DimensionForm {
    name: String,
    role: DimensionRole,
    #[serde(default)]
    at_least: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    at_most: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    multiple_of: Option<NonZero<usize>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    one_of: Vec<usize>,
}

/// An [`Operand`] that was made with its public methods.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OperandForm {
    name: String,
    axes: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    dtype: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    access: Option<Access>,
    #[serde(skip_serializing_if = "Option::is_none")]
    within: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    indices_into: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    mask: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    optional: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    constant: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    finite: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    drawn: Option<Drawn>,
}

/// What the values are that a worker draws.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Drawn {
    Data,
    Indices,
}

/// An [`Output`] that was made with its public methods. One with a shape rule has no axes.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputForm {
    #[serde(skip_serializing_if = "Option::is_none")]
    axes: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dtype: Option<DType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    points_into: Option<PointsInto>,
    #[serde(default, skip_serializing_if = "Not::not")]
    within_one_step: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct PointsInto {
    operand: String,
    axis: usize,
}

impl InterfaceForm {
    pub(super) fn of(op: &Op) -> Self {
        let interface = &op.interface;
        Self {
            dimensions: interface.dimensions.iter().cloned().map(Into::into).collect(),
            operands: interface.operands.iter().map(|operand| (&**operand).into()).collect(),
            outputs: interface.outputs.iter().map(Into::into).collect(),
            attrs: BareAttrs(op.attrs.clone()),
        }
    }

    /// Describes the op, as the methods of `OpInfo` would.
    pub fn add_to(self, declaration: &mut Declaration) {
        if self == Self::default() {
            return;
        }
        declaration.describe(|op| {
            let op = op.dimensions(self.dimensions.into_iter().map(Into::into));
            let op = self.operands.into_iter().map(Into::into).fold(op, Op::operand);
            let op = self.outputs.into_iter().map(Into::into).fold(op, Op::output);
            Op { attrs: self.attrs.0, ..op }
        });
    }
}

impl From<Dimension> for DimensionForm {
    fn from(dimension: Dimension) -> Self {
        let Dimension { name, role, at_least, at_most, multiple_of, one_of, .. } = dimension;
        let multiple_of = NonZero::new(multiple_of).filter(|step| step.get() > 1);
        Self { name, role, at_least, at_most, multiple_of, one_of }
    }
}

impl From<DimensionForm> for Dimension {
    fn from(form: DimensionForm) -> Self {
        let DimensionForm { name, role, at_least, at_most, multiple_of, one_of } = form;
        let multiple_of = multiple_of.map_or(1, NonZero::get);
        Self { role, at_least, at_most, multiple_of, ..Self::batch(&name).one_of(one_of) }
    }
}

impl From<&Operand> for OperandForm {
    fn from(operand: &Operand) -> Self {
        let is_confined = operand.is_data() && !operand.stressed && operand.access != Access::Write;
        let drawn = if operand.is_data() { Drawn::Data } else { Drawn::Indices };
        Self {
            name: operand.name.clone(),
            axes: operand.axes[0].text.clone(),
            dtype: operand.dtype,
            access: operand.is_written().then_some(operand.access),
            within: is_confined.then_some([operand.domain.low, operand.domain.high]),
            indices_into: match &operand.content {
                Content::IndicesInto(dimension) => Some(dimension.clone()),
                _ => None,
            },
            mask: matches!(operand.content, Content::Mask),
            optional: operand.is_optional,
            constant: operand.is_data() && !operand.differentiable,
            finite: operand.is_finite,
            drawn: operand.is_drawn.then_some(drawn),
        }
    }
}

impl From<OperandForm> for Operand {
    fn from(form: OperandForm) -> Self {
        let (name, axes) = (&form.name, &form.axes);
        let operand = match (&form.indices_into, form.mask, form.within) {
            (Some(dimension), ..) => Self::indices(name, axes, dimension),
            (None, true, _) => Self::mask(name, axes),
            (None, false, Some([low, high])) => Self::new(name, axes).within(low..=high),
            (None, false, None) => Self::new(name, axes),
        };
        let operand = match form.drawn {
            Some(Drawn::Data) => operand.drawn(),
            // The zeros stand until the worker has drawn.
            Some(Drawn::Indices) => operand.holding(Content::Indices(|_, n, _| vec![0; n])).drawn(),
            None => operand,
        };
        let operand = if form.constant { operand.constant() } else { operand };
        let operand = Self {
            dtype: form.dtype,
            is_optional: form.optional,
            is_finite: form.finite,
            ..operand
        };
        operand.access(form.access.unwrap_or(Access::Read))
    }
}

impl From<&Output> for OutputForm {
    fn from(output: &Output) -> Self {
        Self {
            axes: match &output.shape {
                OutputShape::Axes(axes) => Some(axes.text.clone()),
                OutputShape::Rule(_) | OutputShape::Unknown => None,
            },
            dtype: if let Yields::Fixed(dtype) = output.yields { Some(dtype) } else { None },
            points_into: match output.check.clone() {
                Check::PointsInto { operand, axis: Some(axis), .. } => {
                    Some(PointsInto { operand, axis })
                }
                _ => None,
            },
            within_one_step: output.check == Check::OneStep,
        }
    }
}

impl From<OutputForm> for Output {
    fn from(form: OutputForm) -> Self {
        let output = form.axes.as_deref().map_or_else(Self::unshaped, Self::new);
        let output = match form.points_into {
            Some(PointsInto { operand, axis }) => output.points_into(&operand, axis),
            None if form.within_one_step => output.within_one_step(),
            None => output,
        };
        form.dtype.into_iter().fold(output, Self::dtype)
    }
}
