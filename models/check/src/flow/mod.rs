//! Carries dtypes through a graph, node by node.
//!
//! After something that blocks, it goes on as if the fix were made, so that each cause shows once.

mod bags;
mod control;
mod kernel;
mod loading;
mod operands;
mod plain;
mod range;
mod result;

use std::collections::{HashMap, HashSet};

use opinfo_core::DType;

use crate::conversion::Conversion;
use crate::findings::Findings;
use crate::measured::Measured;
use crate::model::{Graph, Model, Node, Tensor};
use crate::onnx::Schema;
use crate::reading::Call;
use crate::report::{NodeName, Output, SourceKind};
use crate::value::{Element, NodeId, Origin, Value, ValueId, Values};

pub struct Flow<'a, 'm, 'r> {
    model: &'m Model,
    measured: &'a Measured<'r>,
    conversion: &'a Conversion<'m>,
    pub values: Values<'m>,
    pub findings: Findings<'r>,
    /// One for each graph that is being walked, the innermost last.
    scopes: Vec<Scope<'m>>,
    within: Vec<String>,
    /// The dtype that a fix gives an operand of a node.
    fixed: HashMap<(NodeId, ValueId), DType>,
    /// The nodes that need a cell that does not run.
    refused: HashSet<NodeId>,
}

struct Scope<'m> {
    outputs: &'m [Tensor],
    tensors: HashMap<&'m str, ValueId>,
    declared: HashMap<&'m str, &'m Tensor>,
    /// The tensors whose only user is a reduction.
    reduced: HashMap<&'m str, &'m Node>,
    constants: HashMap<&'m str, &'m Node>,
}

impl Scope<'_> {
    /// Whether a tensor is an output of the graph.
    fn gives(&self, name: &str) -> bool {
        self.outputs.iter().any(|output| output.name == name)
    }
}

/// The node that is being visited.
#[derive(Clone, Copy)]
struct Visit<'v, 'm> {
    node: &'m Node,
    id: NodeId,
    inputs: &'v [Option<ValueId>],
}

impl<'v, 'm> Visit<'v, 'm> {
    fn call(self, values: &'v Values<'m>, model: &Model) -> Call<'v, 'm> {
        Call { node: self.node, inputs: self.inputs, values, opset: model.opset }
    }

    fn input(&self, position: usize) -> Option<ValueId> {
        *self.inputs.get(position)?
    }

    /// A value for each output.
    fn outputs(&self, mut make: impl FnMut(usize, &'m str) -> Value<'m>) -> Vec<Value<'m>> {
        self.node.outputs.iter().enumerate().map(|(place, name)| make(place, name)).collect()
    }
}

impl<'a, 'm, 'r> Flow<'a, 'm, 'r> {
    pub fn new(
        model: &'m Model,
        measured: &'a Measured<'r>,
        conversion: &'a Conversion<'m>,
    ) -> Self {
        Self {
            model,
            measured,
            conversion,
            values: Values::default(),
            findings: Findings::default(),
            scopes: Vec::new(),
            within: Vec::new(),
            fixed: HashMap::new(),
            refused: HashSet::new(),
        }
    }

    /// Walks the model's main graph, and returns its outputs.
    pub fn through(&mut self) -> Vec<Output> {
        let graph = &self.model.graph;
        let results = self.walk(graph, &[]);
        let are_declared = self.holds_declarations();
        let output = |(declared, id): (&Tensor, Option<ValueId>)| {
            let (name, dtype) = (declared.name.clone(), id.and_then(|id| self.values[id].dtype()));
            let wanted = Element::of(declared.element).dtype().filter(|_| are_declared);
            if let (Some(id), Some(dtype), Some(wanted)) = (id, dtype, wanted)
                && dtype != wanted
                && (dtype.is_float() && wanted.is_float() || self.measured.is_onnx_runtime())
            {
                let place =
                    NodeName { name: name.clone(), operator: "output".into(), within: vec![] };
                self.findings.stray(id, wanted, None, &place);
            }
            Output { name, dtype }
        };
        graph.outputs.iter().zip(results).map(output).collect()
    }

    /// Whether tensors must be as the file declares. A conversion declares them anew, as may a fix.
    fn holds_declarations(&self) -> bool {
        self.conversion.target().is_none() && !self.findings.has_strays()
    }

    /// The node's operator, as the model's operator set defines it.
    fn schema(&self, node: &Node) -> Option<&'static Schema> {
        Schema::of(node.standard()?, self.model.opset?)
    }

    /// Inputs take the value that is passed for them, or else what they are declared as.
    fn walk(&mut self, graph: &'m Graph, passed: &[Option<Value<'m>>]) -> Vec<Option<ValueId>> {
        let declared = graph.declared.iter().chain(&graph.outputs);
        self.scopes.push(Scope {
            outputs: &graph.outputs,
            tensors: HashMap::new(),
            declared: declared.map(|tensor| (tensor.name.as_str(), tensor)).collect(),
            reduced: bags::reduced(graph),
            constants: bags::constants(graph),
        });
        let weights: HashSet<&String> = graph.weights.iter().map(|weight| &weight.name).collect();
        for (place, input) in graph.inputs.iter().enumerate() {
            match passed.get(place).cloned().flatten() {
                Some(value) => {
                    self.define(Value { name: &input.name, shape: input.shape.clone(), ..value })
                }
                None if weights.contains(&input.name) => {}
                None => self.define(self.given(input, SourceKind::Input)),
            }
        }
        for weight in &graph.weights {
            let (name, largest) = (&weight.name, weight.largest);
            let mut value =
                Value { weight: Some(name), largest, ..self.given(weight, SourceKind::Weight) };
            let (name, within) = (name.clone(), self.within.clone());
            self.check_range(&mut value, &NodeName { name, operator: "weight".into(), within });
            self.define(value);
        }
        graph.nodes.iter().for_each(|node| self.visit(node));
        let results = graph.outputs.iter().map(|output| self.find(&output.name)).collect();
        self.scopes.pop();
        results
    }

    fn visit(&mut self, node: &'m Node) {
        let (name, operator) = (node.label().to_owned(), node.operator.clone());
        let id = self.values.add_node(NodeName { name, operator, within: self.within.clone() });
        let inputs: Vec<_> = node.inputs.iter().map(|name| self.find(name)).collect();
        let visit = Visit { node, id, inputs: &inputs };
        self.check_inserted_casts(visit);
        let mut outputs = match self.control(visit).or_else(|| self.without_kernel(visit)) {
            Some(outputs) if self.measured.is_onnx_runtime() => {
                self.check_other_operands(visit, &[]);
                outputs
            }
            Some(outputs) => outputs,
            None => self.with_kernel(visit).unwrap_or_else(|| self.unread(visit)),
        };
        self.load(visit, &outputs);
        if let Some(first) = outputs.first_mut() {
            first.largest = self.largest_of(visit);
            self.check_range(first, &self.values.node(id).clone());
        }
        for mut value in outputs.into_iter().filter(|value| !value.name.is_empty()) {
            let declared = self.declared(value.name).and_then(|tensor| tensor.shape.clone());
            value.shape = match (declared, value.shape) {
                (Some(declared), Some(derived)) if declared.len() == derived.len() => {
                    Some(declared.into_iter().zip(derived).map(|(a, b)| a.or(b)).collect())
                }
                (declared, derived) => declared.or(derived),
            };
            self.define(value);
        }
    }

    fn given(&self, tensor: &'m Tensor, kind: SourceKind) -> Value<'m> {
        let name = &tensor.name;
        let element =
            Element::of(tensor.element).map(|dtype| self.conversion.of_tensor(name, dtype));
        let origin = Origin::Given { kind, kept: self.conversion.is_kept(name) };
        let (shape, integers) = (tensor.shape.clone(), tensor.integers.as_deref());
        Value { shape, integers, ..Value::new(name, element, origin) }
    }

    /// A value with the dtype of an operand.
    fn passed(&self, name: &'m str, node: NodeId, operand: Option<ValueId>) -> Value<'m> {
        let element = operand.map_or(Element::Unknown, |id| self.values[id].element);
        let from = operand.into_iter().collect();
        Value::new(name, element, Origin::Passed { node, from, promotes: None })
    }

    /// Notes those of some tensors that lack the dtype of the rest, and returns one that has it.
    fn agree(&mut self, tensors: &[ValueId], node: NodeId) -> Option<ValueId> {
        let dtype = |id: &ValueId| self.values[*id].dtype();
        let known = || tensors.iter().filter(|id| dtype(id).is_some());
        let intended = known().find(|id| dtype(id) == self.conversion.intended);
        let Some(&model) = intended.or(known().next()) else { return tensors.first().copied() };
        let wanted: DType = dtype(&model)?;
        let strays: Vec<ValueId> =
            known().filter(|id| dtype(id) != Some(wanted)).copied().collect();
        strays.into_iter().for_each(|stray| self.stray(stray, wanted, Some(model), node));
        Some(model)
    }

    fn scope(&self) -> &Scope<'m> {
        self.scopes.last().expect("a graph is being walked")
    }

    fn declared(&self, name: &str) -> Option<&'m Tensor> {
        self.scope().declared.get(name).copied()
    }

    fn define(&mut self, value: Value<'m>) {
        let (name, id) = (value.name, self.values.add(value));
        self.scopes.last_mut().expect("a graph is being walked").tensors.insert(name, id);
    }

    fn find(&self, name: &str) -> Option<ValueId> {
        let found = self.scopes.iter().rev().find_map(|scope| scope.tensors.get(name).copied());
        found.filter(|_| !name.is_empty())
    }
}
