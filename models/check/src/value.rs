//! The tensors that flow through a model, and where each has its dtype from.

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
pub enum Element {
    Known(DType),
    /// One of ONNX's that opinfo does not probe.
    Foreign(&'static str),
    Unknown,
}

impl Element {
    pub fn of(code: i32) -> Self {
        let foreign = || element_name(code).map_or(Self::Unknown, Self::Foreign);
        dtype_of(code).map_or_else(foreign, Self::Known)
    }

    pub fn dtype(self) -> Option<DType> {
        if let Self::Known(dtype) = self { Some(dtype) } else { None }
    }

    pub fn map(self, change: impl FnOnce(DType) -> DType) -> Self {
        self.dtype().map(change).map_or(self, Self::Known)
    }
}

#[derive(Clone)]
pub enum Origin {
    /// An input or a weight.
    Given { kind: SourceKind, kept: bool },
    /// A node chose the dtype.
    Made { kind: SourceKind, node: NodeId },
    /// A node passed on the dtype of these operands, and promoted any other to it.
    Passed { node: NodeId, from: Vec<ValueId>, promotes: Option<DType> },
}

#[derive(Clone)]
pub struct Value<'m> {
    pub name: &'m str,
    pub element: Element,
    pub origin: Origin,
    pub shape: Option<Shape>,
    /// Its values, if they are a few constant integers.
    pub integers: Option<&'m [i64]>,
    /// Its finite element of the greatest magnitude, if it is a constant.
    pub largest: Option<f64>,
    /// The weight that it is, but for a cast or a transposition.
    pub weight: Option<&'m str>,
    /// Whether a promotion lies between it and a source of its dtype.
    pub is_promoted: bool,
    /// Whether it is a lookup that was checked together with the reduction after it.
    pub is_bagged: bool,
}

impl<'m> Value<'m> {
    pub fn new(name: &'m str, element: Element, origin: Origin) -> Self {
        Self {
            name,
            element,
            origin,
            shape: None,
            integers: None,
            largest: None,
            weight: None,
            is_promoted: false,
            is_bagged: false,
        }
    }

    pub fn dtype(&self) -> Option<DType> {
        self.element.dtype()
    }

    pub fn rank(&self) -> Option<usize> {
        self.shape.as_ref().map(Vec::len)
    }
}

#[derive(Default)]
pub struct Values<'m> {
    values: Vec<Value<'m>>,
    nodes: Vec<NodeName>,
}

impl<'m> Values<'m> {
    pub fn add(&mut self, mut value: Value<'m>) -> ValueId {
        if let Origin::Passed { from, promotes, .. } = &value.origin {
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
