//! The dtypes in which inputs reach a node, after the casts that the conversion inserts and the
//! casts that the report suggests.

use opinfo_core::{DType, Signature};

use super::walker::{Visit, Walker};
use crate::cells::TypedInput;
use crate::onnx::TypedNode;
use crate::values::{ElementType, NodeId, ValueId};

impl<'m> Walker<'_, 'm, '_> {
    /// The element type of an input, after any cast that the conversion inserts.
    pub(super) fn input_type(&self, visit: Visit<'_, 'm>, position: usize) -> Option<ElementType> {
        let element = self.values[visit.input(position)?].element;
        let is_cast = self.conversion.casts_input_to_f32(visit.node, position, element.dtype());
        Some(if is_cast { ElementType::Known(DType::F32) } else { element })
    }

    /// The dtype of each input, after the suggested casts as well.
    pub(super) fn input_dtypes(&self, visit: Visit<'_, 'm>) -> Vec<Option<DType>> {
        let dtype = |position| {
            let assumed = self.assumed_casts.get(&(visit.id, visit.input(position)?));
            assumed.copied().or(self.input_type(visit, position)?.dtype())
        };
        (0..visit.inputs.len()).map(dtype).collect()
    }

    /// Requires that `tensors` share a dtype, and records those that do not as stray. Returns a
    /// tensor that has the shared dtype, which is the model's intended one if any tensor has that.
    pub(super) fn unify(&mut self, tensors: &[ValueId], node: NodeId) -> Option<ValueId> {
        let known: Vec<(ValueId, DType)> =
            tensors.iter().filter_map(|&id| Some((id, self.values[id].dtype()?))).collect();
        let intended = known.iter().find(|&&(_, dtype)| Some(dtype) == self.conversion.intended);
        let Some(&(chosen, shared)) = intended.or(known.first()) else {
            return tensors.first().copied();
        };
        for (id, _) in known.into_iter().filter(|&(_, dtype)| dtype != shared) {
            self.add_stray(id, shared, Some(chosen), node);
        }
        Some(chosen)
    }

    /// Checks the inputs that are no part of the cell's signature, such as the `past_key` of
    /// `Attention`. Each must have the dtype of an input with which it shares a type variable.
    pub(super) fn check_inputs_outside_signature(
        &mut self,
        visit: Visit<'_, 'm>,
        signature_inputs: &[TypedInput],
    ) {
        let Some(schema) = self.schema(visit.node) else { return };
        let dtypes = self.input_dtypes(visit);
        let in_signature: Vec<_> = signature_inputs.iter().map(|input| input.position).collect();
        for position in (0..dtypes.len()).filter(|position| !in_signature.contains(position)) {
            let Some(id) = visit.input(position) else { continue };
            let Some(dtype) = dtypes[position] else {
                self.add_unknown_dtype(visit.id, self.values[id].element);
                continue;
            };
            let is_tied = |&other: &usize| {
                schema.must_share_dtype(position, other) && dtypes[other].is_some()
            };
            if in_signature.iter().any(|other| is_tied(other) && dtypes[*other] == Some(dtype)) {
                continue;
            }
            // Only ONNX Runtime is held to integer dtypes. Other libraries have index dtypes of
            // their own, and do not take shapes as tensors.
            if let Some(other) = in_signature.iter().copied().chain(0..position).find(is_tied)
                && let Some(expected) = dtypes[other].filter(|&expected| expected != dtype)
                && (dtype.is_float() || self.cells.is_onnx_runtime())
            {
                self.add_stray(id, expected, visit.input(other), visit.id);
            }
        }
    }

    /// If the conversion casts an input of the node to f32, checks that cast and the one back.
    pub(super) fn check_inserted_casts(&mut self, visit: Visit<'_, 'm>) {
        let has_cast = (0..visit.inputs.len()).any(|position| {
            let dtype = visit.input(position).and_then(|id| self.values[id].dtype());
            self.conversion.casts_input_to_f32(visit.node, position, dtype)
        });
        let Some(target) = self.conversion.target.filter(|_| has_cast) else { return };
        self.require_cast(visit, target, DType::F32);
        self.require_cast(visit, DType::F32, target);
        if self.conversion.is_float16_script()
            && self.cells.is_onnx_runtime()
            && !self.subgraph_path.is_empty()
        {
            let reason = "the node stays in f32, and float16.py puts its casts outside its \
                          subgraph, which breaks the model";
            self.add_unknown(visit.id, reason);
        }
    }

    /// Checks a cast that the node needs but that is not in the model.
    pub(super) fn require_cast(&mut self, visit: Visit<'_, 'm>, from: DType, to: DType) {
        let signature = Signature::plain(from).with("to", to);
        match self.cells.get("cast", &signature) {
            Some(cell) => self.require_cell(visit.id, cell),
            None => self.add_unknown(visit.id, self.cells.why_missing("cast", &signature)),
        }
        let (inputs, outputs) = (vec![Some(from)], vec![Some(to)]);
        self.check_dtypes_load(visit, &TypedNode { operator: "Cast", inputs, outputs });
    }
}
