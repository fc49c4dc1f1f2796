//! A node together with its input values, and those inputs as the operands of a standard op.

use std::fmt;

use opinfo_onnx_table::{Entry, NodeInput};

use crate::model::{Node, Shape};
use crate::report::PlaceKind;
use crate::values::{Value, ValueId, Values};

#[derive(Clone, Copy)]
pub struct NodeCall<'a, 'm> {
    pub node: &'m Node,
    /// The value of each input, or `None` for an optional input that is left out.
    pub inputs: &'a [Option<ValueId>],
    pub values: &'a Values<'m>,
    /// The model's operator set.
    pub opset: Option<i64>,
}

/// An input of a node, seen as an operand of the standard op.
pub struct NodeOperand<'a, 'm> {
    /// The op's name for the operand, such as `weight`.
    pub name: &'static str,
    pub value: &'a Value<'m>,
    /// The shape as the op sees it. For example, `linear` takes the weight of a `MatMul`
    /// transposed.
    pub shape: Option<Shape>,
    /// The operator can imply a rank even where the shape is not known.
    pub rank: Option<usize>,
}

impl<'a, 'm> NodeCall<'a, 'm> {
    pub fn input(&self, position: usize) -> Option<&'a Value<'m>> {
        Some(&self.values[(*self.inputs.get(position)?)?])
    }

    /// The operands that the node passes, in the order of its inputs.
    pub fn operands(&self, entry: &Entry) -> Vec<NodeOperand<'a, 'm>> {
        let operand = |position| {
            let input = entry.inputs.get(position).or(entry.input(position))?;
            let (name, value) = (input.operand()?.name, self.input(position)?);
            let mut shape = value.shape.clone();
            match (input, &mut shape) {
                (NodeInput::Transposed(_), Some(shape)) => shape.reverse(),
                (NodeInput::PerChannel(_), Some(shape)) => shape.truncate(1),
                _ => {}
            }
            let rank = shape.as_ref().map(Vec::len).or(self.implied_rank(entry, name));
            Some(NodeOperand { name, value, shape, rank })
        };
        (0..self.inputs.len()).filter_map(operand).collect()
    }

    pub fn operand(&self, entry: &Entry, name: &str) -> Option<NodeOperand<'a, 'm>> {
        self.operands(entry).into_iter().find(|operand| operand.name == name)
    }

    /// The rank of the first operand, which is the one that attributes such as `axis` refer to.
    pub fn first_rank(&self, entry: &Entry) -> Option<usize> {
        self.operands(entry).first()?.rank
    }

    /// The rank of an operand. A rank that the operator implies goes before that of the shape.
    pub fn rank_of(&self, entry: &Entry, operand: &str) -> Option<usize> {
        self.implied_rank(entry, operand).or_else(|| self.operand(entry, operand)?.rank)
    }

    /// The rank that the operator or its attributes require of an operand.
    fn implied_rank(&self, entry: &Entry, operand: &str) -> Option<usize> {
        match (entry.operator, self.node.attribute("kernel_shape")) {
            // The third operand of `Gemm` and `Conv` is a bias, whose rank differs from the
            // others'.
            _ if entry.operands().nth(2).is_some_and(|bias| bias.name == operand) => None,
            ("Gemm", _) => Some(2),
            (_, Some(kernel)) => Some(kernel.integers.len() + 2),
            _ => None,
        }
    }
}

impl<'m> NodeOperand<'_, 'm> {
    /// How the report names the operand: as a weight if it is one, and otherwise as a tensor.
    pub fn label(&self) -> (PlaceKind, &'m str) {
        match self.value.weight {
            Some(name) => (PlaceKind::Weight, name),
            None => (PlaceKind::Tensor, self.value.name),
        }
    }

    /// An open length does not count as zero, because the model's caller chooses it.
    pub fn is_known_to_be_empty(&self) -> bool {
        self.shape.as_ref().is_some_and(|shape| shape.contains(&Some(0)))
    }
}

impl fmt::Display for NodeOperand<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = self.label();
        write!(f, "{kind} {name:?}")
    }
}
