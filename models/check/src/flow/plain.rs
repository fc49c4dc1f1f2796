//! Nodes that compute nothing on their elements, and nodes that are no standard op.

use opinfo_core::DType;

use super::{Flow, Visit};
use crate::model::Node;
use crate::report::SourceKind;
use crate::value::{Element, Origin, Value};

impl<'m> Flow<'_, 'm, '_> {
    pub(super) fn without_kernel(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let Visit { node, id, .. } = visit;
        let made = |name, element, kind| Value::new(name, element, Origin::Made { kind, node: id });
        let of = |name, dtype| made(name, Element::Known(dtype), SourceKind::Node);
        Some(match node.standard()? {
            "Constant" | "SequenceEmpty" => visit.outputs(|_, name| {
                let tensor = node.attributes.iter().find_map(|attribute| attribute.tensor.as_ref());
                let listed = node.attribute("value_ints").or(node.attribute("value_int"));
                let integers = tensor.and_then(|tensor| tensor.integers.as_deref());
                Value {
                    shape: tensor.and_then(|tensor| tensor.shape.clone()),
                    integers: integers.or(listed.map(|list| list.integers.as_slice())),
                    ..made(name, self.named_element(node), SourceKind::Constant)
                }
            }),
            "Shape" | "Size" | "SequenceLength" => visit.outputs(|_, name| of(name, DType::I64)),
            // For inference, `Dropout` is its input.
            "Identity" | "Dropout" => visit.outputs(|place, name| match visit.input(0) {
                Some(input) if place == 0 => {
                    let Value { shape, integers, weight, .. } = self.values[input].clone();
                    Value { shape, integers, weight, ..self.passed(name, id, Some(input)) }
                }
                _ => of(name, DType::Bool),
            }),
            "SequenceAt" | "SequenceErase" => {
                visit.outputs(|_, name| self.passed(name, id, visit.input(0)))
            }
            operator @ ("SequenceConstruct" | "SequenceInsert") => {
                let count = if operator == "SequenceInsert" { 2 } else { visit.inputs.len() };
                let members: Vec<_> = visit.inputs.iter().take(count).flatten().copied().collect();
                let member = self.agree(&members, id);
                visit.outputs(|_, name| self.passed(name, id, member))
            }
            _ if visit.input(0).is_some_and(|input| self.values[input].is_bagged) => {
                visit.outputs(|_, name| self.passed(name, id, visit.input(0)))
            }
            _ => return None,
        })
    }

    /// The element type that a constant or a cast names in its attributes, after the conversion.
    pub(super) fn named_element(&self, node: &Node) -> Element {
        let has = |names: [&str; 2]| names.into_iter().any(|name| node.attribute(name).is_some());
        let tensor = node.attributes.iter().find_map(|attribute| attribute.tensor.as_ref());
        let element = match (tensor, node.integer("to").or(node.integer("dtype"))) {
            (Some(tensor), _) => Element::of(tensor.element),
            (None, Some(code)) => i32::try_from(code).map_or(Element::Unknown, Element::of),
            _ if has(["value_int", "value_ints"]) => Element::Known(DType::I64),
            _ if has(["value_string", "value_strings"]) => Element::Foreign("string"),
            _ if node.operator == "Cast" => Element::Unknown,
            _ => Element::Known(DType::F32),
        };
        element.map(|dtype| self.conversion.of_constant(node, dtype))
    }

    /// Its outputs are what the file declares, but a conversion leaves open what a float becomes.
    pub(super) fn unread(&mut self, visit: Visit<'_, 'm>) -> Vec<Value<'m>> {
        let reason = self.call(visit).why_unread();
        self.findings.unknown(reason, self.values.node(visit.id));
        if self.measured.is_onnx_runtime() {
            self.check_other_operands(visit, &[]);
        }
        for (attribute, graph) in visit.node.subgraphs() {
            self.inside(visit, attribute, graph, &[]);
        }
        visit.outputs(|_, name| {
            let element = match self.declared(name).map(|tensor| Element::of(tensor.element)) {
                Some(Element::Known(dtype)) if self.conversion.of_tensor(name, dtype) != dtype => {
                    None
                }
                declared => declared,
            };
            let origin = Origin::Made { kind: SourceKind::Node, node: visit.id };
            Value::new(name, element.unwrap_or(Element::Unknown), origin)
        })
    }
}
