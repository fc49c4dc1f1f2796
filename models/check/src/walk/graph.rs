//! Walks a graph: defines its inputs and weights, and then visits each node.

use std::collections::HashSet;

use super::scope::Scope;
use super::walker::{Visit, Walker};
use crate::model::{Graph, Node, Shape, TensorInfo};
use crate::report::{ModelOutput, NodeName, SourceKind};
use crate::values::{DTypeOrigin, ElementType, Value, ValueId};

impl<'m> Walker<'_, 'm, '_> {
    /// Walks the model's main graph, and returns its outputs with their dtypes.
    pub fn walk_model(&mut self) -> Vec<ModelOutput> {
        let graph = &self.model.graph;
        let ids = self.walk_graph(graph, &[]);
        let declarations_apply = self.declarations_apply();
        let mut outputs = Vec::new();
        for (output, id) in graph.outputs.iter().zip(ids) {
            let dtype = id.and_then(|id| self.values[id].dtype());
            let declared = ElementType::from_code(output.type_code).dtype();
            // Other libraries choose their own dtypes for indices and masks, so only floats count.
            if let (Some(id), Some(dtype), Some(declared)) = (id, dtype, declared)
                && declarations_apply
                && dtype != declared
                && (dtype.is_float() && declared.is_float() || self.cells.is_onnx_runtime())
            {
                let place = self.node_name(&output.name, "output");
                self.problems.add_stray(id, declared, None, &place);
            }
            outputs.push(ModelOutput { name: output.name.clone(), dtype });
        }
        outputs
    }

    /// Returns the values of the graph's outputs. `arguments` are the values that a node passes to
    /// its subgraph. An input without an argument has the type that the file declares.
    pub(super) fn walk_graph(
        &mut self,
        graph: &'m Graph,
        arguments: &[Option<Value<'m>>],
    ) -> Vec<Option<ValueId>> {
        self.scopes.push(Scope::new(graph));
        let weights: HashSet<&String> = graph.weights.iter().map(|weight| &weight.name).collect();
        for (index, input) in graph.inputs.iter().enumerate() {
            match arguments.get(index).cloned().flatten() {
                Some(value) => {
                    self.define(Value { name: &input.name, shape: input.shape.clone(), ..value })
                }
                // A file may list its weights as inputs too.
                None if weights.contains(&input.name) => {}
                None => self.define(self.converted_value(input, SourceKind::Input)),
            }
        }
        for weight in &graph.weights {
            let mut value = self.converted_value(weight, SourceKind::Weight);
            (value.weight, value.largest) = (Some(weight.name.as_str()), weight.largest);
            self.check_range(&mut value, &self.node_name(&weight.name, "weight"));
            self.define(value);
        }
        for node in &graph.nodes {
            self.visit(node);
        }
        let outputs = graph.outputs.iter().map(|output| self.find_value(&output.name)).collect();
        self.scopes.pop();
        outputs
    }

    fn visit(&mut self, node: &'m Node) {
        let id = self.values.add_node(self.node_name(node.label(), &node.operator));
        let inputs: Vec<_> = node.inputs.iter().map(|name| self.find_value(name)).collect();
        let visit = Visit { node, id, inputs: &inputs };

        self.check_inserted_casts(visit);
        let mut outputs =
            match self.visit_control_flow(visit).or_else(|| self.visit_without_kernel(visit)) {
                Some(outputs) => {
                    if self.cells.is_onnx_runtime() {
                        self.check_inputs_outside_signature(visit, &[]);
                    }
                    outputs
                }
                None => self.visit_standard_op(visit).unwrap_or_else(|| self.visit_unmapped(visit)),
            };
        self.check_loading(visit, &outputs);
        if let Some(first) = outputs.first_mut() {
            first.largest = self.largest_output_element(visit);
            self.check_range(first, &self.values.node(id).clone());
        }
        for mut value in outputs.into_iter().filter(|value| !value.name.is_empty()) {
            let declared = self.declaration(value.name).and_then(|tensor| tensor.shape.clone());
            value.shape = merge_shapes(declared, value.shape);
            self.define(value);
        }
    }

    /// The value of an input or a weight, in the dtype that it has after the conversion.
    fn converted_value(&self, tensor: &'m TensorInfo, kind: SourceKind) -> Value<'m> {
        let name = &tensor.name;
        let element = ElementType::from_code(tensor.type_code)
            .map(|dtype| self.conversion.tensor_dtype(name, dtype));
        let origin = DTypeOrigin::Given { kind, kept: self.conversion.is_unchanged(name) };
        let (shape, integers) = (tensor.shape.clone(), tensor.integers.as_deref());
        Value { shape, integers, ..Value::new(name, element, origin) }
    }

    /// How the report names a node, a weight or an output of the current graph.
    fn node_name(&self, name: &str, operator: &str) -> NodeName {
        NodeName {
            name: name.into(),
            operator: operator.into(),
            within: self.subgraph_path.clone(),
        }
    }
}

/// The declared shape, with its open lengths taken from the inferred one.
fn merge_shapes(declared: Option<Shape>, inferred: Option<Shape>) -> Option<Shape> {
    match (declared, inferred) {
        (Some(declared), Some(inferred)) if declared.len() == inferred.len() => {
            Some(declared.into_iter().zip(inferred).map(|(a, b)| a.or(b)).collect())
        }
        (declared, inferred) => declared.or(inferred),
    }
}
