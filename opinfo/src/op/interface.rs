//! What an op takes and gives: its dimensions, operands and outputs. Whether a call is valid, and
//! the shapes of its outputs, follow from these without a run of the reference.

use std::sync::Arc;

use super::axes::{Axes, is_name};
use super::lengths::Lengths;
use super::output::{Check, OutputShape};
use super::{AskToDraw, Content, Dimension, Operand, Output, Yields};
use crate::call::{Attrs, Call};
use crate::names::UnknownName;
use crate::reference::{EvalError, catch};
use crate::tensor::DType;

/// The name and the shape of each operand of a call.
pub(crate) type Shapes<'a> = [(&'a str, &'a [usize])];

/// Says what a call's lengths must meet, beyond the axes of its operands.
type Condition = Arc<dyn Fn(&Lengths<'_>) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Interface {
    pub dimensions: Vec<Dimension>,
    /// In the order in which a standard op's cases give their shapes.
    pub operands: Vec<Arc<Operand>>,
    /// The outputs that the kernel returns.
    pub outputs: Vec<Output>,
    /// The output that the upstream gradient of a backward call belongs to.
    pub differentiated: usize,
    /// Each condition, with the reason for rejecting a call that does not meet it.
    pub conditions: Vec<(Condition, &'static str)>,
    /// Gives the values of the operands that a worker draws.
    pub draw: Option<AskToDraw>,
}

/// A mistake in the dimensions, operands or outputs of an op. Messages follow the op's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the message of each variant says what it and its fields mean")]
pub enum InterfaceError {
    #[error("{0:?} cannot name a dimension: use letters, digits and _, and start with a letter")]
    BadName(String),
    #[error("it has the {what} {name:?} twice")]
    Duplicate { what: &'static str, name: String },
    #[error(
        "it has the axes {0:?}, which cannot be read. Write a list such as \
         \"batch.., 2 * heads, width / 32\""
    )]
    UnreadableAxes(String),
    #[error("its operand {0:?} has two entries with `..`, so its axes cannot be told apart")]
    TwoGroups(String),
    #[error("its dimension {0:?} is written both with `..` and without")]
    GroupAndSingle(String),
    #[error("no operand has its dimension {0:?}")]
    UnusedDimension(String),
    #[error("its operand {0:?} has no values in its range")]
    EmptyRange(String),
    #[error("its operand {0:?} is written, so it cannot be optional")]
    OptionalAndWritten(String),
    #[error(
        "{what} cannot be in {format}: a block format suits only an operand that is read, has an \
         axis, and has no range, indices or drawn values. To check a quantizer, bind quantize_dynamic"
    )]
    NotForBlocks { what: String, format: DType },
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
}

impl Interface {
    pub fn operand(&self, name: &str) -> Option<&Arc<Operand>> {
        self.operands.iter().find(|operand| operand.name == name)
    }

    /// The operands that the kernel writes.
    pub fn written(&self) -> impl Iterator<Item = &Operand> {
        self.operands.iter().map(Arc::as_ref).filter(|operand| operand.is_written())
    }

    /// The operand that one of [`Self::all_outputs`] is, unless the kernel returns that output.
    pub fn written_as(&self, output: usize) -> Option<&Operand> {
        self.written().nth(output.checked_sub(self.outputs.len())?)
    }

    /// The outputs that the kernel returns, and then one for each operand that it writes. An op
    /// that describes none has one in the cell's dtype.
    pub fn all_outputs(&self) -> Vec<Output> {
        let written = self.written().map(|operand| {
            let yields = match (operand.dtype, &operand.content) {
                (Some(dtype), _) => Yields::Fixed(dtype),
                (None, Content::Data) => Yields::Same,
                (None, Content::Mask) => Yields::Bool,
                (None, _) => Yields::Index,
            };
            Output {
                shape: OutputShape::Axes(operand.axes[0].clone()),
                ..Output::unshaped().yields(yields)
            }
        });
        let mut outputs: Vec<Output> = self.outputs.iter().cloned().chain(written).collect();
        if outputs.is_empty() {
            outputs.push(Output::unshaped());
        }
        outputs
    }

    /// The shape of each of [`Self::all_outputs`] where the description gives it, or why the call is
    /// invalid.
    pub fn output_shapes(
        &self,
        shapes: &Shapes<'_>,
        attrs: &Attrs,
    ) -> Result<Vec<Option<Vec<usize>>>, EvalError> {
        catch(|| {
            let lengths = Lengths::bind(self, shapes, attrs).map_err(EvalError::Invalid)?;
            if let Some((_, reason)) = self.conditions.iter().find(|(holds, _)| !holds(&lengths)) {
                return Err(EvalError::Invalid((*reason).to_owned()));
            }
            let shape = |output: &Output| match &output.shape {
                OutputShape::Axes(axes) => {
                    lengths.shape_of(axes).map(Some).map_err(EvalError::Invalid)
                }
                OutputShape::Rule(rule) => Ok(Some(rule(&lengths))),
                OutputShape::Unknown => Ok(None),
            };
            let written =
                self.written().map(|operand| Ok(Some(lengths.shape(&operand.name).to_vec())));
            self.outputs.iter().map(shape).chain(written).collect()
        })?
    }

    /// The length of a dimension in a call. `None` if the call is invalid.
    pub fn length_in(&self, call: &Call, dimension: &str) -> Option<usize> {
        let shapes = Vec::from_iter(call.inputs.iter().map(|input| input.window().shape()));
        let named = call.inputs.iter().zip(&shapes).map(|(input, shape)| (&*input.name, &**shape));
        Lengths::bind(self, &Vec::from_iter(named), &call.attrs).ok().map(|l| l.of(dimension))
    }

    /// Checks that the description makes sense. `attrs` are the names of the op's attributes.
    pub fn check(&self, attrs: &[&str]) -> Result<(), InterfaceError> {
        let dimensions =
            Vec::from_iter(self.dimensions.iter().map(|dimension| dimension.name.as_str()));
        let operands = Vec::from_iter(self.operands.iter().map(|operand| operand.name.as_str()));
        for (what, names) in [("dimension", &dimensions), ("operand", &operands)] {
            if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
                return Err(InterfaceError::Duplicate { what, name: names[at].to_owned() });
            }
        }
        if let Some(name) = dimensions.iter().find(|name| !is_name(name)) {
            return Err(InterfaceError::BadName((*name).to_owned()));
        }
        self.check_axes(&[&dimensions, attrs].concat())?;
        for operand in &self.operands {
            if let Content::IndicesInto(name) = &operand.content {
                find("dimension", name, &dimensions)?;
            }
            if operand.is_optional && operand.is_written() {
                return Err(InterfaceError::OptionalAndWritten(operand.name.clone()));
            }
            let is_free = operand.stressed && !operand.is_written();
            if let Some(format) = operand.dtype.filter(|dtype| dtype.blocks().is_some())
                && (!is_free || operand.axes[0].list().is_empty())
            {
                let what = format!("its operand {:?}", operand.name);
                return Err(InterfaceError::NotForBlocks { what, format });
            }
            if !operand.domain.has_values() {
                return Err(InterfaceError::EmptyRange(operand.name.clone()));
            }
        }
        for output in &self.outputs {
            if let Yields::Fixed(format) = output.yields
                && format.blocks().is_some()
            {
                return Err(InterfaceError::NotForBlocks { what: "an output".into(), format });
            }
            if let Check::PointsInto { operand, .. } = &output.check {
                find("operand", operand, &operands)?;
            }
        }
        let mut limits = self.dimensions.iter().filter_map(|dimension| dimension.at_most.as_ref());
        limits.try_for_each(|name| find("dimension", name, &dimensions))
    }

    /// The number that every length of a dimension is a multiple of: the description says so, an
    /// axis divides the dimension, or it runs along blocks.
    pub(super) fn step_of(&self, dimension: &Dimension) -> usize {
        let entries = self.all_axes().flat_map(Axes::list);
        let dividing = entries.filter(|axis| axis.names.contains(&dimension.name));
        let of_listed = dimension.one_of.iter().copied().fold(0, greatest_common_divisor);
        let along_blocks = self.operands.iter().filter_map(|operand| {
            let last = operand.axes[0].list().last().filter(|_| operand.block_len > 1)?;
            let whole = operand.block_len.saturating_mul(last.over);
            (last.names.first() == Some(&dimension.name))
                .then(|| whole / greatest_common_divisor(whole, last.times))
        });
        let divisors = dividing.map(|axis| axis.over).chain([dimension.multiple_of, of_listed]);
        let divisors = divisors.chain(along_blocks);
        divisors.filter(|&divisor| divisor > 0).fold(1, |step, divisor| {
            (step / greatest_common_divisor(step, divisor)).saturating_mul(divisor)
        })
    }

    /// The axes of the operands and of the outputs.
    fn all_axes(&self) -> impl Iterator<Item = &Axes> {
        let of_outputs = self.outputs.iter().filter_map(|output| match &output.shape {
            OutputShape::Axes(axes) => Some(axes),
            _ => None,
        });
        self.operands.iter().flat_map(|operand| &operand.axes).chain(of_outputs)
    }

    fn check_axes(&self, valid_names: &[&str]) -> Result<(), InterfaceError> {
        let of_operands = || self.operands.iter().flat_map(|operand| &operand.axes);
        let all: Vec<&Axes> = self.all_axes().collect();
        if let Some(axes) = all.iter().find(|axes| !axes.is_readable()) {
            return Err(InterfaceError::UnreadableAxes(axes.text.clone()));
        }
        let entries = || all.iter().flat_map(|axes| axes.list());
        entries()
            .flat_map(|axis| &axis.names)
            .try_for_each(|name| find("dimension", name, valid_names))?;
        for Dimension { name, .. } in &self.dimensions {
            let is_written_as =
                |group| entries().any(|axis| axis.is_group == group && axis.names.contains(name));
            if is_written_as(true) && is_written_as(false) {
                return Err(InterfaceError::GroupAndSingle(name.clone()));
            }
            if !of_operands().flat_map(Axes::list).any(|axis| axis.names.contains(name)) {
                return Err(InterfaceError::UnusedDimension(name.clone()));
            }
        }
        let is_counted = |name: &String| {
            self.dimensions.iter().any(|d| d.name == *name && d.counted_by.is_some())
        };
        for operand in &self.operands {
            let open_groups = |axes: &Axes| {
                axes.list()
                    .iter()
                    .filter(|axis| axis.is_group && !is_counted(&axis.names[0]))
                    .count()
            };
            if operand.axes.iter().any(|axes| open_groups(axes) > 1) {
                return Err(InterfaceError::TwoGroups(operand.name.clone()));
            }
        }
        Ok(())
    }
}

pub(crate) fn greatest_common_divisor(a: usize, b: usize) -> usize {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

fn find(what: &'static str, name: &str, valid: &[&str]) -> Result<(), InterfaceError> {
    match valid.contains(&name) {
        true => Ok(()),
        false => Err(UnknownName::new(what, name, valid.iter().copied()).into()),
    }
}
