//! Visits the nodes that need no cell, such as `Constant`, and those that are no standard op.

use opinfo_core::DType;

use super::walker::{Visit, Walker};
use crate::call::why_no_op_matches;
use crate::model::Node;
use crate::report::SourceKind;
use crate::values::{DTypeOrigin, ElementType, Value};

impl<'m> Walker<'_, 'm, '_> {
    /// Returns the outputs of a node that computes nothing on elements, and `None` for other nodes.
    pub(super) fn visit_without_kernel(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let Visit { node, id, .. } = visit;
        let new_value =
            |name, element, kind| Value::new(name, element, DTypeOrigin::Chosen { kind, node: id });
        let of_dtype = |name, dtype| new_value(name, ElementType::Known(dtype), SourceKind::Node);
        Some(match node.onnx_operator()? {
            "Constant" | "SequenceEmpty" => visit.map_outputs(|_, name| {
                let in_tensor = node.tensor().and_then(|tensor| tensor.integers.as_deref());
                let listed = node.attribute("value_ints").or(node.attribute("value_int"));
                Value {
                    shape: node.tensor().and_then(|tensor| tensor.shape.clone()),
                    integers: in_tensor.or(listed.map(|list| list.integers.as_slice())),
                    ..new_value(name, self.type_in_attributes(node), SourceKind::Constant)
                }
            }),
            "Shape" | "Size" | "SequenceLength" => {
                visit.map_outputs(|_, name| of_dtype(name, DType::I64))
            }
            // At inference, `Dropout` returns its input. Its second output is a bool mask.
            "Identity" | "Dropout" => visit.map_outputs(|index, name| match visit.input(0) {
                Some(input) if index == 0 => {
                    let Value { shape, integers, weight, .. } = self.values[input].clone();
                    Value { shape, integers, weight, ..self.value_like(name, id, Some(input)) }
                }
                _ => of_dtype(name, DType::Bool),
            }),
            "SequenceAt" | "SequenceErase" => {
                visit.map_outputs(|_, name| self.value_like(name, id, visit.input(0)))
            }
            operator @ ("SequenceConstruct" | "SequenceInsert") => {
                // The third input of `SequenceInsert` is a position, and no member of the sequence.
                let count = if operator == "SequenceInsert" { 2 } else { visit.inputs.len() };
                let members: Vec<_> = visit.inputs.iter().take(count).flatten().copied().collect();
                let member = self.unify(&members, id);
                visit.map_outputs(|_, name| self.value_like(name, id, member))
            }
            // This reduction was checked with the lookup before it, as one `embedding_bag`.
            _ if visit.input(0).is_some_and(|input| self.values[input].is_bag_lookup) => {
                visit.map_outputs(|_, name| self.value_like(name, id, visit.input(0)))
            }
            _ => return None,
        })
    }

    /// The element type that a constant, a fill or a cast names in its attributes, after the
    /// conversion.
    pub(super) fn type_in_attributes(&self, node: &Node) -> ElementType {
        let has = |names: [&str; 2]| names.into_iter().any(|name| node.attribute(name).is_some());
        let element = match (node.tensor(), node.integer("to").or(node.integer("dtype"))) {
            (Some(tensor), _) => ElementType::from_code(tensor.type_code),
            (None, Some(code)) => {
                i32::try_from(code).map_or(ElementType::Unknown, ElementType::from_code)
            }
            _ if has(["value_int", "value_ints"]) => ElementType::Known(DType::I64),
            _ if has(["value_string", "value_strings"]) => ElementType::Unsupported("string"),
            _ if node.operator == "Cast" => ElementType::Unknown,
            _ => ElementType::Known(DType::F32),
        };
        element.map(|dtype| self.conversion.constant_dtype(node, dtype))
    }

    /// Records a node that is no standard op as unknown, and returns its outputs.
    ///
    /// An output has the type that the file declares. If the conversion changes that type, nothing
    /// says what this node would give, so the output's type is unknown.
    pub(super) fn visit_unmapped(&mut self, visit: Visit<'_, 'm>) -> Vec<Value<'m>> {
        self.add_unknown(visit.id, why_no_op_matches(visit.node));
        if self.cells.is_onnx_runtime() {
            self.check_inputs_outside_signature(visit, &[]);
        }
        for (attribute, graph) in visit.node.subgraphs() {
            self.walk_subgraph(visit, attribute, graph, &[]);
        }
        visit.map_outputs(|_, name| {
            let declared =
                self.declaration(name).map(|info| ElementType::from_code(info.type_code));
            let is_unchanged = |&element: &ElementType| {
                element.map(|dtype| self.conversion.tensor_dtype(name, dtype)) == element
            };
            let origin = DTypeOrigin::Chosen { kind: SourceKind::Node, node: visit.id };
            Value::new(name, declared.filter(is_unchanged).unwrap_or(ElementType::Unknown), origin)
        })
    }
}
