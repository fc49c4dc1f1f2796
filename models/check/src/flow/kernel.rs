//! Nodes that are a standard op.

use opinfo_core::{Cell, DType, Signature};
use opinfo_onnx_table::{Input, Output};

use super::result::Checked;
use super::{Flow, Visit};
use crate::assess::{Assessment, Question, Slot};
use crate::constraints::{self, Outcome, Violation};
use crate::limits;
use crate::measured::{fails, runs};
use crate::reading::{BAG, Call, Reading};
use crate::report::{Breaker, Fix};
use crate::shapes;
use crate::value::{Element, NodeId, Value};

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
        // Other libraries have no `OneHot` with values. They cast the zeros and ones.
        if let (Some(assessment), &[Output::Like(values)]) = (&assessment, reading.entry.outputs)
            && let Some(to) = self.operand(visit, values).and_then(Element::dtype)
            && let Some(from) = assessment.result(0).filter(|&from| from != to)
            && !self.measured.is_onnx_runtime()
        {
            self.need_cast(visit, from, to);
        }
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

    pub(super) fn call<'c>(&'c self, visit: Visit<'c, 'm>) -> Call<'c, 'm> {
        visit.call(&self.values, self.model)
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
        let mut slots = Vec::new();
        for (position, id) in visit.inputs.iter().enumerate() {
            let (Some(id), Some(input), Some(element)) =
                (*id, reading.entry.input(position), self.operand(visit, position))
            else {
                continue;
            };
            if *input == Input::Factors && element.dtype().is_some_and(|dtype| dtype != DType::F32)
            {
                self.stray(id, DType::F32, None, visit.id);
            }
            match (Slot::role_of(input, element.dtype()), element) {
                (None, _) => {}
                (Some(role), Element::Known(dtype)) => slots.push(Slot { position, role, dtype }),
                (Some(_), unknown) => self.lacks_dtype(visit, unknown),
            }
        }
        slots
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
        let (intended, schema) = (self.conversion.intended, self.schema(visit.node));
        let question = Question { reading, slots, dtype, target, intended, schema };
        let assessment = question.assess(self.measured);
        let beside = self.operands_in(visit, slots, assessment.dtype).first().copied();
        for stray in assessment.strays.iter().filter_map(|&position| visit.input(position)) {
            self.stray(stray, assessment.dtype, beside, visit.id);
        }
        self.check_other_operands(visit, slots);
        for reason in &assessment.missing {
            self.findings.unknown(reason.clone(), self.values.node(visit.id));
        }
        // A backend may have a second implementation for weights that are constant.
        let is_weight = |slot: &Slot| {
            slot.role.is_some()
                && self.call(visit).input(slot.position).is_some_and(|input| input.weight.is_some())
        };
        let variant = slots.iter().any(is_weight).then(|| format!("{}.constant", reading.op));
        for &cell in &assessment.cells {
            let prepared = variant.as_ref().and_then(|op| self.measured.cell(op, &cell.signature));
            self.meet(visit, reading, cell);
            if let Some(prepared) = prepared.filter(|_| !fails(cell)) {
                self.meet(visit, reading, prepared);
            }
        }
        Some(assessment)
    }

    /// Notes what a cell says of a node that needs it.
    pub(super) fn use_cell(&mut self, id: NodeId, cell: &'r Cell) {
        let node = self.values.node(id);
        if fails(cell) {
            self.refused.extend((!runs(cell)).then_some(id));
            return self.findings.refused(cell, node);
        }
        self.findings.running(cell, node);
        if let Some(reason) = self.measured.doubt(cell) {
            self.findings.unknown(reason, node);
        }
    }

    fn meet(&mut self, visit: Visit<'_, 'm>, reading: &Reading, cell: &'r Cell) {
        if !runs(cell) && self.has_other_kernel(visit, cell) {
            let (operator, op, signature) = (&visit.node.operator, &cell.op, &cell.signature);
            let reason = format!(
                "{op} is refused in {signature}, but this {operator} has another kernel, whose \
                 values were not judged"
            );
            return self.findings.unknown(reason, self.values.node(visit.id));
        }
        // Mixed cells get few samples, so most defects are known only of the plain one.
        let plain = self.measured.cell(&cell.op, &Signature::plain(cell.signature.dtype));
        let plain = plain.filter(|plain| runs(plain) && plain.signature != cell.signature);
        let has_same_data =
            cell.signature.with.keys().all(|role| role == "index" || role == "mask");
        match plain.filter(|_| !fails(cell)) {
            Some(plain) if has_same_data => self.use_cell(visit.id, plain),
            Some(plain) => self.findings.running(plain, self.values.node(visit.id)),
            None => {}
        }
        self.use_cell(visit.id, cell);
        let node = self.values.node(visit.id);
        let call = visit.call(&self.values, self.model);
        for limit in self.measured.limits(&cell.op) {
            if let Some(reason) = limits::doubt(&cell.op, limit, &reading.entry, call) {
                self.findings.unknown(reason, node);
            }
        }
        for rule in plain.into_iter().chain([cell]).flat_map(constraints::rules) {
            match constraints::check(rule, &reading.entry, call) {
                Outcome::Holds => {}
                Outcome::Open => {
                    let op = &cell.op;
                    let reason = format!("{op} runs only if {rule}, which the file does not tell");
                    self.findings.unknown(reason, node);
                }
                Outcome::Broken(Violation { kind, name, value, nearest }) => {
                    let (node, fix) = (node.clone(), Fix::Change { nearest });
                    self.findings.breach(cell, rule, Breaker { node, kind, name, value, fix });
                }
            }
        }
    }
}
