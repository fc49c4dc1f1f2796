//! The dtypes in which operands reach a node, after the casts of the conversion and of the fixes.

use opinfo_core::{DType, Signature};

use super::loading::TypedNode;
use super::{Flow, Visit};
use crate::assess::Slot;
use crate::value::{Element, NodeId, ValueId};

impl<'m> Flow<'_, 'm, '_> {
    /// Notes that a node needs a tensor in another dtype, and goes on as if it were cast.
    pub(super) fn stray(&mut self, id: ValueId, to: DType, beside: Option<ValueId>, node: NodeId) {
        self.findings.stray(id, to, beside, self.values.node(node));
        self.fixed.insert((node, id), to);
    }

    /// The element type of an input, once the conversion has cast it.
    pub(super) fn operand(&self, visit: Visit<'_, 'm>, position: usize) -> Option<Element> {
        let element = self.values[visit.input(position)?].element;
        let is_widened = self.conversion.widens(visit.node, position, element.dtype());
        Some(if is_widened { Element::Known(DType::F32) } else { element })
    }

    /// The dtype of each input, once the fixes are made too.
    pub(super) fn operand_dtypes(&self, visit: Visit<'_, 'm>) -> Vec<Option<DType>> {
        let dtype = |position| {
            let fixed = self.fixed.get(&(visit.id, visit.input(position)?));
            fixed.copied().or(self.operand(visit, position)?.dtype())
        };
        (0..visit.inputs.len()).map(dtype).collect()
    }

    /// Checks the operands that are no part of the cell's signature, such as a key cache. Each must
    /// have the dtype of an operand that ONNX ties it to.
    pub(super) fn check_other_operands(&mut self, visit: Visit<'_, 'm>, slots: &[Slot]) {
        let Some(schema) = self.schema(visit.node) else { return };
        let dtypes = self.operand_dtypes(visit);
        let in_signature = || slots.iter().map(|slot| slot.position);
        for position in 0..dtypes.len() {
            let (Some(id), false) =
                (visit.input(position), in_signature().any(|at| at == position))
            else {
                continue;
            };
            let Some(dtype) = dtypes[position] else {
                self.lacks_dtype(visit, self.values[id].element);
                continue;
            };
            let is_tied = |&other: &usize| schema.ties(position, other) && dtypes[other].is_some();
            if in_signature().filter(is_tied).any(|other| dtypes[other] == Some(dtype)) {
                continue;
            }
            let first = in_signature().chain(0..position).find(is_tied);
            // Another library's indices have dtypes of its own, and shapes are no tensors there.
            if let Some((first, wanted)) = first.and_then(|first| Some((first, dtypes[first]?)))
                && wanted != dtype
                && (dtype.is_float() || self.measured.is_onnx_runtime())
            {
                self.stray(id, wanted, visit.input(first), visit.id);
            }
        }
    }

    /// A node that takes operands in f32 needs a cast there, and one back.
    pub(super) fn check_inserted_casts(&mut self, visit: Visit<'_, 'm>) {
        let is_widened = |position| {
            let dtype = visit.input(position).and_then(|id| self.values[id].dtype());
            self.conversion.widens(visit.node, position, dtype)
        };
        let is_cast = (0..visit.inputs.len()).any(is_widened);
        let Some(target) = self.conversion.target().filter(|_| is_cast) else { return };
        self.need_cast(visit, target, DType::F32);
        self.need_cast(visit, DType::F32, target);
        if self.conversion.is_float16_script()
            && self.measured.is_onnx_runtime()
            && !self.within.is_empty()
        {
            let reason = "the node stays in f32, and float16.py puts its casts outside its \
                          subgraph, which breaks the model";
            self.findings.unknown(reason.into(), self.values.node(visit.id));
        }
    }

    pub(super) fn need_cast(&mut self, visit: Visit<'_, 'm>, from: DType, to: DType) {
        let signature = Signature::plain(from).with("to", to);
        match self.measured.cell("cast", &signature) {
            Some(cell) => self.use_cell(visit.id, cell),
            None => {
                let reason = self.measured.why_missing("cast", &signature);
                self.findings.unknown(reason, self.values.node(visit.id));
            }
        }
        let (inputs, outputs) = (vec![Some(from)], vec![Some(to)]);
        self.load_as(visit, &TypedNode { operator: "Cast", inputs, outputs });
    }

    pub(super) fn lacks_dtype(&mut self, visit: Visit<'_, 'm>, element: Element) {
        let reason = match element {
            Element::Foreign(name) => format!("a tensor is of {name}, which opinfo does not probe"),
            _ => "a tensor's dtype is not known".into(),
        };
        self.findings.unknown(reason, self.values.node(visit.id));
    }
}
