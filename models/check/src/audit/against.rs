//! Looks up a program's calls in the results of another backend or device.

use std::collections::HashMap;

use opinfo_core::judge::ObservedCall;
use opinfo_core::{Attr, Cell, Constraint, Measure, Op, Pass, Signature, ops};
use opinfo_reports::results::Results;
use serde::{Deserialize, Serialize};

use super::recording::{Place, Recording};
use crate::call::constraints::{self, BadValue};
use crate::call::{Compliance, limits};
use crate::cells::{DeviceCells, DeviceError};
use crate::problems::Problems;
use crate::report::{Blocker, NodeName, PlaceKind, Unknown, Warning};
use crate::values::Values;

/// One distinct call at one place.
#[derive(Debug, Deserialize)]
pub struct RecordedCall {
    /// The index of its place in the recording.
    site: usize,
    /// The call as each standard op that describes it, the closest first.
    standard: Vec<ObservedCall>,
    /// How many of the op's outputs it has.
    results: usize,
}

/// The results that calls are looked up in.
pub struct Against<'r> {
    forward: DeviceCells<'r>,
    backward: DeviceCells<'r>,
    ops: HashMap<String, Op>,
}

/// What the results say of one pass. The lists are those of `check-model`.
#[derive(Debug, Serialize)]
pub(super) struct AgainstReport {
    pub backend: String,
    pub version: String,
    pub device: String,
    pub pass: Pass,
    pub blockers: Vec<Blocker>,
    pub unknown: Vec<Unknown>,
    pub warnings: Vec<Warning>,
}

impl<'r> Against<'r> {
    /// `device` may be `None` if the results have only one.
    pub fn new(results: &'r Results, device: Option<&str>) -> Result<Self, DeviceError> {
        Ok(Self {
            forward: DeviceCells::new(results, device, Pass::Forward)?,
            backward: DeviceCells::new(results, device, Pass::Backward)?,
            ops: ops::STANDARD.iter().map(|op| (op.name(), op.definition())).collect(),
        })
    }

    pub(super) fn note(&self) -> Option<String> {
        self.forward.narrowing_note()
    }

    /// A report on the forward pass, and one on the backward pass if the program has one.
    pub(super) fn check(
        &self,
        recordings: &[(Recording, Vec<RecordedCall>)],
    ) -> Vec<AgainstReport> {
        let mut calls = Vec::new();
        for (recording, recorded) in recordings {
            calls.extend(
                recorded.iter().filter_map(|call| Some((call, recording.sites.get(call.site)?))),
            );
        }
        // A place is listed once if its calls follow each other.
        calls.sort_by_key(|(call, _)| call.site);
        let (mut forward, mut backward) = (Problems::default(), None);
        for (recorded, (place, is_differentiated)) in calls {
            let is_measured = |call: &&ObservedCall| self.forward.has_op(&call.op);
            let call = recorded.standard.iter().find(is_measured).or(recorded.standard.first());
            let Some((call, op)) = call.and_then(|call| Some((call, self.ops.get(&call.op)?)))
            else {
                let reason = format!("{} is no standard op", place.op);
                forward.add_unknown(reason, &node_name(&place.op, place));
                continue;
            };
            let (node, signature) = (node_name(&call.op, place), call.signature(op));
            if let Some(cell) = require(&self.forward, &mut forward, op, &signature, &node) {
                self.check_forward(&mut forward, cell, (call, recorded.results), &node);
            }
            let of_gradient = [signature.clone(), Signature::plain(signature.dtype)];
            let known = op.signatures(Pass::Backward);
            let of_gradient = of_gradient.iter().find(|own| known.contains(own));
            if let Some(signature) = of_gradient.filter(|_| *is_differentiated) {
                require(&self.backward, backward.get_or_insert_default(), op, signature, &node);
            }
        }
        let backward = backward.map(|problems| report(&self.backward, Pass::Backward, problems));
        [report(&self.forward, Pass::Forward, forward)].into_iter().chain(backward).collect()
    }

    /// Tests a call against the limits and the constraints of its cell.
    fn check_forward(
        &self,
        problems: &mut Problems<'r>,
        cell: &'r Cell,
        (call, results): (&ObservedCall, usize),
        node: &NodeName,
    ) {
        for limit in self.forward.results.limits.get(&cell.op).into_iter().flatten() {
            if !call.is_within(&self.ops[&call.op], limit, results) {
                let condition = limits::condition(limit);
                problems
                    .add_unknown(format!("{} was measured only where {condition}", cell.op), node);
            }
        }
        let plain = problems.consult_plain_cell(&self.forward, cell, node);
        for constraint in plain.into_iter().chain([cell]).flat_map(constraints::of_cell) {
            let operand = call.operands.iter().find(|operand| operand.name == constraint.name);
            if let Compliance::Broken(value) = check_sizes(constraint, call) {
                problems.add_broken_constraint(&cell.op, constraint, value, node);
            } else if let Some(operand) = operand
                && constraint.check_strided("", &operand.shape, &operand.strides).is_err()
            {
                let weight = operand.weight.as_ref().map(|name| format!(", which {name:?} is not"));
                let reason =
                    format!("{} runs only if {constraint}{}", cell.op, weight.unwrap_or_default());
                problems.add_rejection(reason, || None, node);
            }
        }
    }
}

fn require<'r>(
    cells: &DeviceCells<'r>,
    problems: &mut Problems<'r>,
    op: &Op,
    signature: &Signature,
    node: &NodeName,
) -> Option<&'r Cell> {
    let cell = cells.get(&op.name, signature);
    match cell {
        Some(cell) => problems.require_cell(cells, cell, node),
        None => problems.add_unknown(cells.why_missing(&op.name, signature), node),
    }
    cell
}

fn check_sizes(constraint: &Constraint, call: &ObservedCall) -> Compliance<BadValue> {
    if constraint.measure == Measure::Attr {
        let values = match call.attrs.0.iter().find(|attr| attr.0 == constraint.name) {
            Some((_, &Attr::Int(value))) => vec![value],
            Some((name, Attr::Sizes(_))) => call.attrs.0.ints(name),
            _ => Vec::new(),
        };
        return constraints::check_values(
            constraint,
            PlaceKind::Attribute,
            &constraint.name,
            &values,
        );
    }
    let Some(operand) = call.operands.iter().find(|operand| operand.name == constraint.name) else {
        return Compliance::Met;
    };
    let label = match &operand.weight {
        Some(name) => (PlaceKind::Weight, name.as_str()),
        None => (PlaceKind::Tensor, operand.name.as_str()),
    };
    let shape = Vec::from_iter(operand.shape.iter().map(|&length| Some(length as i64)));
    constraints::check_shape(constraint, label, Some(&shape))
}

fn node_name(op: &str, place: &Place) -> NodeName {
    let path = place.module.clone().filter(|path| !path.is_empty());
    let name = path.or(place.class.clone()).unwrap_or_else(|| "the program".into());
    NodeName { name, operator: op.to_owned(), within: vec![place.location()] }
}

fn report(cells: &DeviceCells<'_>, pass: Pass, problems: Problems<'_>) -> AgainstReport {
    let (blockers, unknown, warnings) = problems.into_lists(&Values::default(), cells);
    let (backend, version) = (cells.results.backend.clone(), cells.results.version.clone());
    AgainstReport {
        backend,
        version,
        device: cells.device.to_owned(),
        pass,
        blockers,
        unknown,
        warnings,
    }
}
