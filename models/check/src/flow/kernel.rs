//! Nodes that are a standard op.

use opinfo_core::{Cell, DType, Signature};
use opinfo_onnx_table::Input;

use super::result::Checked;
use super::{Flow, Visit};
use crate::assess::{Assessment, Question, Slot};
use crate::constraints::{self, Outcome};
use crate::measured::{doubt, runs};
use crate::reading::{BAG, Call, Reading};
use crate::report::{Breaker, Fix};
use crate::shapes;
use crate::value::{Element, Value};

impl<'m, 'r> Flow<'_, 'm, 'r> {
    pub(super) fn with_kernel(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let readings = self.call(visit).readings();
        // The closest that was measured decides: another that runs may be another kernel.
        let measured = readings.iter().find(|reading| self.measured.has(&reading.op));
        let is_bag = self.is_bag(visit, readings.first()?);
        let reading: &Reading = if is_bag { &BAG } else { measured.unwrap_or(&readings[0]) };

        let slots = self.slots(visit, reading);
        let named = self.named(visit, reading);
        let assessment = self.assess(visit, reading, &slots, named);
        let checked = Checked { entry: &reading.entry, slots, named, assessment };
        let mut outputs = visit.outputs(|place, name| self.result(visit, &checked, place, name));
        if let Some(first) = outputs.first_mut() {
            let call = self.call(visit);
            let keeps_weight = matches!(reading.entry.operator, "Cast" | "CastLike" | "Transpose");
            first.weight = call.input(0).and_then(|input| input.weight).filter(|_| keeps_weight);
            (first.shape, first.is_bagged) = (shapes::of(reading, call), is_bag);
        }
        Some(outputs)
    }

    fn call<'c>(&'c self, visit: Visit<'c, 'm>) -> Call<'c, 'm> {
        Call { node: visit.node, inputs: visit.inputs, values: &self.values }
    }

    /// The target of a cast, or the dtype of a fill.
    fn named(&self, visit: Visit<'_, 'm>, reading: &Reading) -> Option<Element> {
        match reading.entry.operator {
            "Cast" | "ConstantOfShape" => Some(self.named_element(visit.node)),
            "CastLike" => {
                Some(visit.input(1).map_or(Element::Unknown, |id| self.values[id].element))
            }
            _ => None,
        }
    }

    /// The inputs that make the signature. One whose dtype is not known leaves the node unknown.
    fn slots(&mut self, visit: Visit<'_, 'm>, reading: &Reading) -> Vec<Slot> {
        let (mut slots, around) = (Vec::new(), self.conversion.around(visit.node));
        for (position, id) in visit.inputs.iter().enumerate() {
            let (Some(id), Some(input)) = (*id, reading.entry.input(position)) else { continue };
            let element = self.values[id].element;
            if *input == Input::Factors && element.dtype().is_some_and(|dtype| dtype != DType::F32)
            {
                self.findings.stray(id, DType::F32, None, self.values.node(visit.id));
            }
            match (Slot::role_of(input, element.dtype()), element) {
                (None, _) => {}
                (Some(role), Element::Known(dtype)) if Some(dtype) == around => {
                    self.need_casts(visit, dtype);
                    slots.push(Slot { position, role, dtype: DType::F32 });
                }
                (Some(role), Element::Known(dtype)) => slots.push(Slot { position, role, dtype }),
                (Some(_), unknown) => self.lacks_dtype(visit, unknown),
            }
        }
        slots
    }

    /// A node that is kept in f32 needs a cast there and one back.
    fn need_casts(&mut self, visit: Visit<'_, 'm>, dtype: DType) {
        for (from, to) in [(dtype, DType::F32), (DType::F32, dtype)] {
            let (signature, node) =
                (Signature::plain(from).with("to", to), self.values.node(visit.id));
            match self.measured.cell("cast", &signature) {
                Some(cell) if runs(cell) => self.findings.running(cell, node),
                Some(cell) => self.findings.refused(cell, node),
                None => self.findings.unknown(self.measured.why_missing("cast", &signature), node),
            }
        }
    }

    fn lacks_dtype(&mut self, visit: Visit<'_, 'm>, element: Element) {
        let reason = match element {
            Element::Foreign(name) => format!("a tensor is of {name}, which opinfo does not probe"),
            _ => "a tensor's dtype is not known".into(),
        };
        self.findings.unknown(reason, self.values.node(visit.id));
    }

    /// Finds the node's cells and notes what they say. `None` if its dtypes are not known.
    fn assess(
        &mut self,
        visit: Visit<'_, 'm>,
        reading: &Reading,
        slots: &[Slot],
        named: Option<Element>,
    ) -> Option<Assessment<'r>> {
        let data =
            slots.iter().filter(|slot| slot.is_data()).min_by_key(|slot| slot.role.is_some());
        let (dtype, target) = match (data, named) {
            (_, Some(element @ (Element::Foreign(_) | Element::Unknown))) => {
                self.lacks_dtype(visit, element);
                return None;
            }
            (None, Some(Element::Known(fill))) if reading.op == "full" => (fill, None),
            (Some(data), _) => (data.dtype, named.and_then(Element::dtype)),
            (None, _) => {
                let foreign = visit.input(0).map(|id| self.values[id].element);
                self.lacks_dtype(visit, foreign.unwrap_or(Element::Unknown));
                return None;
            }
        };
        if target == Some(dtype) {
            return Some(Assessment { dtype, strays: vec![], cells: vec![], missing: vec![] });
        }
        let (intended, opset) = (self.conversion.intended, self.conversion.opset);
        let question = Question { reading, slots, dtype, target, intended, opset };
        let assessment = question.assess(self.measured);
        let node = self.values.node(visit.id);
        let beside = self.operands_in(visit, slots, assessment.dtype).first().copied();
        for stray in assessment.strays.iter().filter_map(|&position| visit.input(position)) {
            self.findings.stray(stray, assessment.dtype, beside, node);
        }
        for reason in &assessment.missing {
            self.findings.unknown(reason.clone(), node);
        }
        for &cell in &assessment.cells {
            self.meet(visit, reading, cell);
        }
        Some(assessment)
    }

    fn meet(&mut self, visit: Visit<'_, 'm>, reading: &Reading, cell: &'r Cell) {
        let node = self.values.node(visit.id);
        // Mixed cells get few samples, so most defects are known only of the plain one.
        let plain = self.measured.cell(&cell.op, &Signature::plain(cell.signature.dtype));
        let plain = plain.filter(|plain| runs(plain) && plain.signature != cell.signature);
        match runs(cell) {
            true => {
                plain.into_iter().chain([cell]).for_each(|cell| self.findings.running(cell, node));
                if let Some(reason) = doubt(cell) {
                    self.findings.unknown(reason, node);
                }
            }
            false => self.findings.refused(cell, node),
        }
        let call = Call { node: visit.node, inputs: visit.inputs, values: &self.values };
        for rule in plain.into_iter().chain([cell]).flat_map(constraints::rules) {
            match constraints::check(rule, &reading.entry, call) {
                Outcome::Holds => {}
                Outcome::Open => {
                    let op = &cell.op;
                    let reason = format!("{op} runs only if {rule}, which the file does not tell");
                    self.findings.unknown(reason, node);
                }
                Outcome::Broken { kind, name, value, nearest } => {
                    let (node, fix) = (node.clone(), Fix::Change { nearest });
                    self.findings.breach(cell, rule, Breaker { node, kind, name, value, fix });
                }
            }
        }
    }
}
