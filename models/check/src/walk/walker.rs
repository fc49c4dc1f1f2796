//! The state of a walk, and the small steps that all kinds of node share.

use std::collections::{HashMap, HashSet};

use opinfo_core::{Cell, DType};

use super::scope::Scope;
use crate::call::NodeCall;
use crate::cells::{DeviceCells, behavior};
use crate::conversion::Conversion;
use crate::model::{Model, Node, TensorInfo};
use crate::onnx::Schema;
use crate::problems::Problems;
use crate::values::{DTypeOrigin, ElementType, NodeId, Value, ValueId, Values};

pub struct Walker<'a, 'm, 'r> {
    pub(super) model: &'m Model,
    pub(super) cells: &'a DeviceCells<'r>,
    pub(super) conversion: &'a Conversion<'m>,
    pub values: Values<'m>,
    pub problems: Problems<'r>,
    /// One scope for each graph that is being walked, the innermost last.
    pub(super) scopes: Vec<Scope<'m>>,
    /// The subgraphs around the current node, as the report names them: "body of loop1".
    pub(super) subgraph_path: Vec<String>,
    /// The dtype in which a stray input reaches a node, once the suggested cast is made.
    pub(super) assumed_casts: HashMap<(NodeId, ValueId), DType>,
    /// The nodes that need a cell that does not run.
    pub(super) refused_nodes: HashSet<NodeId>,
}

/// The node that is being visited.
#[derive(Clone, Copy)]
pub(super) struct Visit<'v, 'm> {
    pub node: &'m Node,
    pub id: NodeId,
    /// The value of each input, or `None` for an optional input that is left out.
    pub inputs: &'v [Option<ValueId>],
}

impl<'v, 'm> Visit<'v, 'm> {
    pub fn call(self, values: &'v Values<'m>, model: &Model) -> NodeCall<'v, 'm> {
        NodeCall { node: self.node, inputs: self.inputs, values, opset: model.opset }
    }

    pub fn input(&self, position: usize) -> Option<ValueId> {
        *self.inputs.get(position)?
    }

    /// Makes a value for each output of the node, from the output's index and name.
    pub fn map_outputs(&self, make: impl Fn(usize, &'m str) -> Value<'m>) -> Vec<Value<'m>> {
        self.node.outputs.iter().enumerate().map(|(index, name)| make(index, name)).collect()
    }
}

impl<'a, 'm, 'r> Walker<'a, 'm, 'r> {
    pub fn new(
        model: &'m Model,
        cells: &'a DeviceCells<'r>,
        conversion: &'a Conversion<'m>,
    ) -> Self {
        Self {
            model,
            cells,
            conversion,
            values: Values::default(),
            problems: Problems::default(),
            scopes: Vec::new(),
            subgraph_path: Vec::new(),
            assumed_casts: HashMap::new(),
            refused_nodes: HashSet::new(),
        }
    }

    pub(super) fn call<'c>(&'c self, visit: Visit<'c, 'm>) -> NodeCall<'c, 'm> {
        visit.call(&self.values, self.model)
    }

    /// The node's operator, as the model's operator set defines it.
    pub(super) fn schema(&self, node: &Node) -> Option<&'static Schema> {
        Schema::of(node.onnx_operator()?, self.model.opset?)
    }

    pub(super) fn scope(&self) -> &Scope<'m> {
        self.scopes.last().expect("a graph is being walked")
    }

    pub(super) fn declaration(&self, name: &str) -> Option<&'m TensorInfo> {
        self.scope().declared.get(name).copied()
    }

    /// Whether tensors must have the dtypes that the file declares. They need not after a
    /// conversion or a suggested cast, since either would rewrite the declarations.
    pub(super) fn declarations_apply(&self) -> bool {
        self.conversion.target.is_none() && !self.problems.has_strays()
    }

    pub(super) fn define(&mut self, value: Value<'m>) {
        let (name, id) = (value.name, self.values.add(value));
        self.scopes.last_mut().expect("a graph is being walked").values.insert(name, id);
    }

    /// The value of this name in the current graph, or in the nearest graph around it.
    pub(super) fn find_value(&self, name: &str) -> Option<ValueId> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.values.get(name).copied());
        found.filter(|_| !name.is_empty())
    }

    /// An output of `node` that has the dtype of `input`, or an unknown dtype if that is `None`.
    pub(super) fn value_like(
        &self,
        name: &'m str,
        node: NodeId,
        input: Option<ValueId>,
    ) -> Value<'m> {
        let element = input.map_or(ElementType::Unknown, |id| self.values[id].element);
        let from = input.into_iter().collect();
        Value::new(name, element, DTypeOrigin::Inherited { node, from, promotes: None })
    }

    /// Records that a node could not be checked.
    pub(super) fn add_unknown(&mut self, node: NodeId, reason: impl Into<String>) {
        self.problems.add_unknown(reason.into(), self.values.node(node));
    }

    /// Records that a node could not be checked because of the element type of a tensor.
    pub(super) fn add_unknown_dtype(&mut self, node: NodeId, element: ElementType) {
        match element {
            ElementType::Unsupported(name) => self
                .add_unknown(node, format!("a tensor is of {name}, which opinfo does not probe")),
            _ => self.add_unknown(node, "a tensor's dtype is not known"),
        }
    }

    /// Records that a node needs a tensor in the dtype `to`, and goes on as if it were cast.
    /// `beside` is another input of the node that has that dtype.
    pub(super) fn add_stray(
        &mut self,
        id: ValueId,
        to: DType,
        beside: Option<ValueId>,
        node: NodeId,
    ) {
        self.problems.add_stray(id, to, beside, self.values.node(node));
        self.assumed_casts.insert((node, id), to);
    }

    /// Records that a node needs a cell, with any problem that the cell has.
    pub(super) fn require_cell(&mut self, node: NodeId, cell: &'r Cell) {
        if !behavior::runs(cell) {
            self.refused_nodes.insert(node);
        }
        self.problems.require_cell(self.cells, cell, self.values.node(node));
    }
}
