//! What is known about each tensor of a model, and the table that holds them all.

use std::ops::{Index, IndexMut};

use opinfo_core::DType;
use opinfo_onnx_table::{dtype_of, element_name};

use crate::model::Shape;
use crate::report::{NodeName, SourceKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ElementType {
    Known(DType),
    /// An element type of ONNX for which opinfo has no dtype, by its name.
    Unsupported(&'static str),
    Unknown,
}

impl ElementType {
    pub fn from_code(code: i32) -> Self {
        let unsupported = || element_name(code).map_or(Self::Unknown, Self::Unsupported);
        dtype_of(code).map_or_else(unsupported, Self::Known)
    }

    pub fn dtype(self) -> Option<DType> {
        if let Self::Known(dtype) = self { Some(dtype) } else { None }
    }

    pub fn map(self, change: impl FnOnce(DType) -> DType) -> Self {
        self.dtype().map(change).map_or(self, Self::Known)
    }
}

/// Where a value got its dtype. `trace` follows these links back.
#[derive(Clone)]
pub enum DTypeOrigin {
    /// The value is an input or a weight. `kept` says that the conversion left it as it was.
    Given { kind: SourceKind, kept: bool },
    /// A node chose the dtype, as a cast or a constant does.
    Chosen { kind: SourceKind, node: NodeId },
    /// A node passed on the dtype of the operands in `from`. If it also had an operand of the
    /// model's intended dtype and promoted that, `promotes` is the intended dtype.
    Inherited { node: NodeId, from: Vec<ValueId>, promotes: Option<DType> },
}

#[derive(Clone)]
pub struct Value<'m> {
    pub name: &'m str,
    pub element: ElementType,
    pub origin: DTypeOrigin,
    pub shape: Option<Shape>,
    /// All elements, if the value is a short constant list of integers.
    pub integers: Option<&'m [i64]>,
    /// The finite element of the greatest magnitude, if the value is a constant.
    pub largest: Option<f64>,
    /// The name of the weight, if the value is a weight or only a cast or transposition of one.
    pub weight: Option<&'m str>,
    /// Whether a promotion lies between the value and a source of its dtype.
    pub is_promoted: bool,
    /// Whether this is the output of a lookup that was checked as `embedding_bag`, which covers
    /// the reduction after it too.
    pub is_bag_lookup: bool,
}

impl<'m> Value<'m> {
    pub fn new(name: &'m str, element: ElementType, origin: DTypeOrigin) -> Self {
        Self {
            name,
            element,
            origin,
            shape: None,
            integers: None,
            largest: None,
            weight: None,
            is_promoted: false,
            is_bag_lookup: false,
        }
    }

    pub fn dtype(&self) -> Option<DType> {
        self.element.dtype()
    }

    pub fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(Vec::len)
    }
}

/// The values and the nodes that have been visited so far.
#[derive(Default)]
pub struct Values<'m> {
    values: Vec<Value<'m>>,
    nodes: Vec<NodeName>,
}

impl<'m> Values<'m> {
    pub fn add(&mut self, mut value: Value<'m>) -> ValueId {
        if let DTypeOrigin::Inherited { from, promotes, .. } = &value.origin {
            value.is_promoted = promotes.is_some() || from.iter().any(|&id| self[id].is_promoted);
        }
        self.values.push(value);
        ValueId(self.values.len() - 1)
    }

    pub fn add_node(&mut self, node: NodeName) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    pub fn node(&self, id: NodeId) -> &NodeName {
        &self.nodes[id.0]
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }
}

impl<'m> Index<ValueId> for Values<'m> {
    type Output = Value<'m>;

    fn index(&self, id: ValueId) -> &Value<'m> {
        &self.values[id.0]
    }
}

impl IndexMut<ValueId> for Values<'_> {
    fn index_mut(&mut self, id: ValueId) -> &mut Self::Output {
        &mut self.values[id.0]
    }
}
