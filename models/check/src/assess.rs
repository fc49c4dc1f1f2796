//! Finds the cells that decide whether one call runs.

use opinfo_core::{Cell, DType, Signature};
use opinfo_onnx_table::Input;

use crate::measured::{Measured, runs};
use crate::onnx::Schema;
use crate::reading::Reading;

/// An input whose dtype is part of the signature.
#[derive(Clone, Copy)]
pub struct Slot {
    pub position: usize,
    pub role: Option<&'static str>,
    pub dtype: DType,
}

impl Slot {
    /// The role of an input that has such a dtype: `Some(None)` for plain data.
    pub fn role_of(input: &Input, dtype: Option<DType>) -> Option<Option<&'static str>> {
        match (input, input.operand()) {
            // Attention adds its mask to the scores, or selects by it.
            (_, Some(operand)) if (operand.name, operand.role) == ("mask", None) => {
                (dtype != Some(DType::Bool)).then_some(None)
            }
            (_, Some(operand)) => Some(operand.role),
            (Input::Scalar(_), _) => Some(None),
            (Input::Statistic, _) => Some(Some("params")),
            _ => None,
        }
    }

    pub fn is_data(&self) -> bool {
        !matches!(self.role, Some("index" | "mask"))
    }
}

pub struct Assessment<'r> {
    /// The dtype of the data, once stray operands are cast.
    pub dtype: DType,
    /// The positions of the operands that must be cast to it.
    pub strays: Vec<usize>,
    /// The first gives the result's dtype.
    pub cells: Vec<&'r Cell>,
    /// What was not measured.
    pub missing: Vec<String>,
}

pub struct Question<'a> {
    pub reading: &'a Reading,
    pub slots: &'a [Slot],
    /// The dtype of the first operand without a role.
    pub dtype: DType,
    /// The target of a cast.
    pub target: Option<DType>,
    /// The dtype that wins where operands disagree.
    pub intended: Option<DType>,
    /// The operator, as the model's operator set defines it.
    pub schema: Option<&'a Schema>,
}

impl Question<'_> {
    pub fn assess<'r>(&self, measured: &Measured<'r>) -> Assessment<'r> {
        let op = &self.reading.op;
        let data = || self.slots.iter().filter(|slot| slot.is_data());
        let mut answer =
            Assessment { dtype: self.dtype, strays: vec![], cells: vec![], missing: vec![] };
        let mut signatures = self.mixed(measured).unwrap_or_else(|| {
            let intended = self.intended.filter(|&dtype| data().any(|slot| slot.dtype == dtype));
            answer.dtype = intended.unwrap_or(self.dtype);
            let strays = data().filter(|slot| slot.dtype != answer.dtype);
            answer.strays = strays.map(|slot| slot.position).collect();
            Vec::new()
        });
        let is_mixed = answer.strays.is_empty() && data().any(|slot| slot.dtype != self.dtype);
        if is_mixed && !self.reading.entry.variadic && !self.has_uniform_roles() {
            answer.missing.push(format!("{op} was not measured with this mix of dtypes"));
        }
        let plain = Signature::plain(answer.dtype);
        let is_refused_anyway = signatures.is_empty() && measured.runs(op, &plain) == Some(false);
        for slot in self.slots.iter().filter(|slot| !slot.is_data()) {
            let signature = plain.clone().with(slot.role.unwrap_or_default(), slot.dtype);
            let is_needed = match measured.runs(op, &signature) {
                Some(runs) => runs || !is_refused_anyway,
                // These are what a plain cell has, unless the backend declares otherwise.
                None => !matches!(slot.dtype, DType::I64 | DType::Bool),
            };
            signatures.extend(is_needed.then_some(signature));
        }
        if signatures.is_empty() {
            signatures.push(self.target.into_iter().fold(plain, |plain, to| plain.with("to", to)));
        }
        for signature in signatures {
            match measured.cell(op, &signature) {
                Some(cell) => answer.cells.push(cell),
                None => answer.missing.push(measured.why_missing(op, &signature)),
            }
        }
        answer
    }

    /// The signatures of the data operands that differ from the first, the widest first. `None` if
    /// the call does not take them.
    fn mixed(&self, measured: &Measured<'_>) -> Option<Vec<Signature>> {
        let first = self.slots.iter().find(|slot| slot.is_data() && slot.dtype == self.dtype);
        let may_differ = |slot: &Slot| {
            self.schema
                .zip(first)
                .is_some_and(|(schema, first)| !schema.ties(first.position, slot.position))
        };
        let mut others: Vec<&Slot> =
            self.slots.iter().filter(|slot| slot.is_data() && slot.dtype != self.dtype).collect();
        others.sort_by_key(|slot| std::cmp::Reverse((slot.dtype.is_float(), slot.dtype.size())));
        others.dedup_by_key(|slot| (slot.role, slot.dtype));
        let mut signatures = Vec::new();
        for slot in others {
            let signature =
                slot.role.map(|role| Signature::plain(self.dtype).with(role, slot.dtype));
            let runs = signature.as_ref().and_then(|one| measured.runs(&self.reading.op, one));
            // What another library takes is up to that library, and not to ONNX.
            let is_allowed = may_differ(slot) || !measured.is_onnx_runtime();
            if !is_allowed || !runs.unwrap_or(may_differ(slot)) {
                return None;
            }
            signatures.extend(signature);
        }
        Some(signatures)
    }

    fn has_uniform_roles(&self) -> bool {
        let differ = |a: &Slot, b: &Slot| a.role == b.role && a.dtype != b.dtype;
        !self.slots.iter().any(|a| self.slots.iter().any(|b| differ(a, b)))
    }
}

impl Assessment<'_> {
    /// The dtype that the backend gave for this one of the op's outputs.
    pub fn result(&self, place: usize) -> Option<DType> {
        self.cells.first().filter(|cell| runs(cell))?.outputs.get(place).copied()
    }
}
