//! Checks a node that is a standard op against the cells that were measured for that op.

use opinfo_core::{Cell, DType};
use opinfo_onnx_table::{NodeInput, NodeOutput};

use super::outputs::CheckedNode;
use super::walker::{Visit, Walker};
use crate::call::constraints;
use crate::call::{Compliance, EMBEDDING_BAG, MappedOp, limits, matching_ops, shapes};
use crate::cells::{CellLookup, NeededCells, TypedInput, behavior};
use crate::values::{ElementType, Value};

impl<'m, 'r> Walker<'_, 'm, 'r> {
    /// Returns the node's outputs, or `None` if the node is no standard op.
    pub(super) fn visit_standard_op(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let candidates = matching_ops(self.call(visit));
        let closest = *candidates.first()?;
        if closest.is_quantized {
            return Some(self.visit_quantized(visit, closest));
        }
        let is_bag = self.is_embedding_bag(visit, closest);
        // The closest measured op decides even if it is refused. A more distant op that runs would
        // probably be another kernel than the one that this node gets.
        let measured = candidates.into_iter().find(|op| self.cells.has_op(&op.name));
        let op: &MappedOp = if is_bag { &EMBEDDING_BAG } else { measured.unwrap_or(closest) };

        let inputs = self.typed_inputs(visit, op);
        let requested = self.requested_type(visit, op);
        let needed = self.check_cells(visit, op, &inputs, requested);
        // ONNX's `OneHot` gives the dtype of its input `values`. Other libraries give zeros and
        // ones in a dtype of their own, and need a cast after that.
        if let (Some(needed), &[NodeOutput::Like(position)]) = (&needed, op.entry.outputs)
            && let Some(to) = self.input_type(visit, position).and_then(ElementType::dtype)
            && let Some(from) = needed.output_dtype(0).filter(|&from| from != to)
            && !self.cells.is_onnx_runtime()
        {
            self.require_cast(visit, from, to);
        }
        let checked = CheckedNode { entry: &op.entry, inputs, requested, needed };
        let mut outputs =
            visit.map_outputs(|index, name| self.output(visit, &checked, index, name));
        if let Some(first) = outputs.first_mut() {
            let call = self.call(visit);
            let keeps_weight = matches!(op.entry.operator, "Cast" | "CastLike" | "Transpose");
            first.weight = call.input(0).and_then(|input| input.weight).filter(|_| keeps_weight);
            first.shape = shapes::of_first_output(op, call);
            first.is_bag_lookup = is_bag;
        }
        Some(outputs)
    }

    /// The element type that a cast or a fill is asked to give. It is `None` for other nodes.
    fn requested_type(&self, visit: Visit<'_, 'm>, op: &MappedOp) -> Option<ElementType> {
        let like = |position| {
            visit.input(position).map_or(ElementType::Unknown, |id| self.values[id].element)
        };
        match op.entry.operator {
            "CastLike" => Some(like(1)),
            "RandomUniformLike" | "RandomNormalLike" | "EyeLike"
                if visit.node.attribute("dtype").is_none() =>
            {
                Some(like(0))
            }
            "Cast" | "ConstantOfShape" | "RandomUniform" | "RandomUniformLike" | "RandomNormal"
            | "RandomNormalLike" | "EyeLike" => Some(self.type_in_attributes(visit.node)),
            _ => None,
        }
    }

    /// The inputs that make up the signature. One without a known dtype makes the node unknown.
    fn typed_inputs(&mut self, visit: Visit<'_, 'm>, op: &MappedOp) -> Vec<TypedInput> {
        let mut typed = Vec::new();
        for (position, id) in visit.inputs.iter().enumerate() {
            let (Some(id), Some(input), Some(element)) =
                (*id, op.entry.input(position), self.input_type(visit, position))
            else {
                continue;
            };
            let dtype = element.dtype();
            if *input == NodeInput::Factors && dtype.is_some_and(|dtype| dtype != DType::F32) {
                self.add_stray(id, DType::F32, None, visit.id);
            }
            if TypedInput::is_in_signature(input, dtype) {
                match dtype {
                    Some(dtype) => typed.push(TypedInput::new(position, input, dtype)),
                    None => self.add_unknown_dtype(visit.id, element),
                }
            }
        }
        typed
    }

    /// Finds the cells that the node needs, and records their problems. Returns `None` if the
    /// node's main dtype is not known.
    fn check_cells(
        &mut self,
        visit: Visit<'_, 'm>,
        op: &MappedOp,
        inputs: &[TypedInput],
        requested: Option<ElementType>,
    ) -> Option<NeededCells<'r>> {
        let data = inputs.iter().filter(|input| input.is_data());
        let main_input = data.min_by_key(|input| input.role.is_some());
        let (dtype, cast_target) = match (main_input, requested) {
            (_, Some(element @ (ElementType::Unsupported(_) | ElementType::Unknown))) => {
                self.add_unknown_dtype(visit.id, element);
                return None;
            }
            (None, Some(ElementType::Known(fill))) if op.entry.operands().next().is_none() => {
                (fill, None)
            }
            (Some(input), _) => (input.dtype, requested.and_then(ElementType::dtype)),
            (None, _) => {
                let element = visit.input(0).map(|id| self.values[id].element);
                self.add_unknown_dtype(visit.id, element.unwrap_or(ElementType::Unknown));
                return None;
            }
        };
        if cast_target == Some(dtype) {
            return Some(NeededCells::none(dtype));
        }
        let (intended, schema) = (self.conversion.intended, self.schema(visit.node));
        let needed =
            CellLookup { op, inputs, dtype, cast_target, intended, schema }.find(self.cells);

        let beside = self.data_inputs_in(visit, inputs, needed.dtype).first().copied();
        for stray in needed.strays.iter().filter_map(|&position| visit.input(position)) {
            self.add_stray(stray, needed.dtype, beside, visit.id);
        }
        self.check_inputs_outside_signature(visit, inputs);
        for reason in &needed.missing {
            self.add_unknown(visit.id, reason);
        }
        // A backend may have a second kernel for constant weights, measured as `OP.constant`.
        let has_constant_weight = inputs.iter().any(|input| {
            let value = self.call(visit).input(input.position);
            input.role.is_some() && value.is_some_and(|value| value.weight.is_some())
        });
        for &cell in &needed.cells {
            self.check_cell(visit, op, cell);
            if has_constant_weight
                && !behavior::blocks(cell)
                && let Some(variant) =
                    self.cells.get(&format!("{}.constant", op.name), &cell.signature)
            {
                self.check_cell(visit, op, variant);
            }
        }
        Some(needed)
    }

    /// Records the problems of one cell, and tests the node against its limits and constraints.
    pub(super) fn check_cell(&mut self, visit: Visit<'_, 'm>, op: &MappedOp, cell: &'r Cell) {
        if !behavior::runs(cell) && self.has_other_kernel(visit, cell) {
            let (operator, op, signature) = (&visit.node.operator, &cell.op, &cell.signature);
            let reason = format!(
                "{op} is refused in {signature}, but this {operator} has another kernel, whose \
                 values were not judged"
            );
            return self.add_unknown(visit.id, reason);
        }
        let plain = self.problems.consult_plain_cell(self.cells, cell, self.values.node(visit.id));
        self.require_cell(visit.id, cell);

        let node = self.values.node(visit.id);
        let call = visit.call(&self.values, self.model);
        for limit in self.cells.limits(&cell.op) {
            if let Some(reason) = limits::why_unmeasured(&cell.op, limit, &op.entry, call) {
                self.problems.add_unknown(reason, node);
            }
        }
        for constraint in plain.into_iter().chain([cell]).flat_map(constraints::of_cell) {
            match constraints::check(constraint, &op.entry, call) {
                Compliance::Met => {}
                Compliance::Undetermined => {
                    let op = &cell.op;
                    let reason =
                        format!("{op} runs only if {constraint}, which the file does not tell");
                    self.problems.add_unknown(reason, node);
                }
                Compliance::Broken(value) => {
                    self.problems.add_broken_constraint(&cell.op, constraint, value, node);
                }
            }
        }
    }
}
