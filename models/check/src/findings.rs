//! Collects what is found at each node, and groups it by cause.

use std::collections::{BTreeMap, BTreeSet};

use opinfo_core::{Cell, DType, Rule, Signature, Status};

use crate::measured::{Measured, defects, failure, remarks};
use crate::report::{
    Blocker, Breach, Breaker, Fix, Mismatch, NodeName, Refusal, Rejection, SourceKind, Stray,
    Unknown, Warning,
};
use crate::trace;
use crate::value::{ValueId, Values};

type ByCell<'r> = BTreeMap<(&'r str, &'r Signature), (&'r Cell, Vec<NodeName>)>;

/// Where a tensor meets another dtype.
struct Meeting {
    beside: Option<ValueId>,
    nodes: Vec<NodeName>,
}

#[derive(Default)]
pub struct Findings<'r> {
    refused: ByCell<'r>,
    running: ByCell<'r>,
    /// By the tensor and the dtype that it should have.
    strays: BTreeMap<(ValueId, DType), Meeting>,
    breaches: BTreeMap<(&'r str, String), Vec<Breaker>>,
    /// By their reason.
    rejections: BTreeMap<String, Rejection>,
    unknown: BTreeMap<String, Vec<NodeName>>,
    /// By the dtype and the bits of the constant.
    out_of_range: BTreeMap<(DType, u64), Warning>,
    /// Why the model is no valid ONNX file, where the backend does not read those.
    pub invalid_onnx: BTreeSet<String>,
}

impl<'r> Findings<'r> {
    pub fn refused(&mut self, cell: &'r Cell, node: &NodeName) {
        note_cell(&mut self.refused, cell, node);
    }

    pub fn running(&mut self, cell: &'r Cell, node: &NodeName) {
        if cell.status != Status::Ok || cell.workaround.is_some() {
            note_cell(&mut self.running, cell, node);
        }
    }

    pub fn stray(&mut self, id: ValueId, wanted: DType, beside: Option<ValueId>, node: &NodeName) {
        let meeting = self.strays.entry((id, wanted)).or_insert(Meeting { beside, nodes: vec![] });
        add(&mut meeting.nodes, node);
    }

    pub fn breach(&mut self, cell: &'r Cell, rule: &Rule, breaker: Breaker) {
        let places = self.breaches.entry((&cell.op, rule.to_string())).or_default();
        if places.last().is_none_or(|last| last.node != breaker.node) {
            places.push(breaker);
        }
    }

    pub fn rejected(&mut self, reason: String, fix: impl FnOnce() -> Option<Fix>, node: &NodeName) {
        let new = |reason: &String| Rejection { reason: reason.clone(), nodes: vec![], fix: fix() };
        add(&mut self.rejections.entry(reason).or_insert_with_key(new).nodes, node);
    }

    pub fn out_of_range(&mut self, constant: f64, dtype: DType, rounded: f64, place: &NodeName) {
        let clamps = match dtype {
            DType::F16 => ", or the nearest f16 that is finite and not zero under float16.py",
            _ => "",
        };
        let warning = self.out_of_range.entry((dtype, constant.to_bits())).or_insert(Warning {
            op: "constant".into(),
            signature: Signature::plain(dtype),
            constant: Some(constant),
            nodes: vec![],
            defects: vec![],
            remarks: vec![format!("it becomes {rounded} in a cast{clamps}")],
            fix: None,
        });
        add(&mut warning.nodes, place);
    }

    pub fn unknown(&mut self, reason: String, node: &NodeName) {
        add(self.unknown.entry(reason).or_default(), node);
    }

    pub fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    pub fn into_lists(
        self,
        values: &Values<'_>,
        measured: &Measured<'_>,
    ) -> (Vec<Blocker>, Vec<Unknown>, Vec<Warning>) {
        let mismatches = mismatches(self.strays, values, measured);
        let refusals = self.refused.into_values().map(|(cell, nodes)| Refusal {
            op: cell.op.clone(),
            signature: cell.signature.clone(),
            status: failure(cell).map_or(cell.status, |finding| finding.status),
            message: failure(cell).map(|finding| finding.message.clone()).unwrap_or_default(),
            nodes,
            fix: measured.remedy(cell),
        });
        let breaches = self.breaches.into_iter().map(|((op, constraint), places)| Breach {
            op: op.to_owned(),
            constraint,
            places,
        });
        let blockers = (mismatches.into_iter().map(Blocker::Mismatch))
            .chain(refusals.map(|one| match one.status {
                Status::Wrong => Blocker::Wrong(one),
                _ => Blocker::Refused(one),
            }))
            .chain(self.rejections.into_values().map(Blocker::Rejected))
            .chain(breaches.map(Blocker::Constraint));
        let unknown = self.unknown.into_iter().map(|(reason, nodes)| Unknown { reason, nodes });
        let warnings = self.running.into_values().map(|(cell, nodes)| Warning {
            op: cell.op.clone(),
            signature: cell.signature.clone(),
            constant: None,
            nodes,
            defects: defects(cell),
            remarks: remarks(cell),
            fix: measured.refuge(cell).filter(|_| !defects(cell).is_empty()),
        });
        let warnings = warnings.filter(|one| !one.defects.is_empty() || !one.remarks.is_empty());
        (
            blockers.collect(),
            unknown.collect(),
            self.out_of_range.into_values().chain(warnings).collect(),
        )
    }
}

fn note_cell<'r>(cells: &mut ByCell<'r>, cell: &'r Cell, node: &NodeName) {
    add(&mut cells.entry((&cell.op, &cell.signature)).or_insert((cell, Vec::new())).1, node);
}

/// Nodes come one after the other, so a repeated one is the last.
fn add(nodes: &mut Vec<NodeName>, node: &NodeName) {
    if nodes.last() != Some(node) {
        nodes.push(node.clone());
    }
}

fn mismatches(
    strays: BTreeMap<(ValueId, DType), Meeting>,
    values: &Values<'_>,
    measured: &Measured<'_>,
) -> Vec<Mismatch> {
    let name = |id: ValueId| values[id].name.to_owned();
    let mut groups: BTreeMap<_, (Vec<ValueId>, Vec<Stray>)> = BTreeMap::new();
    for ((id, expected), Meeting { beside, nodes }) in strays {
        let sources = trace::sources(values, id);
        let origin = sources.iter().map(|source| source.kind).min().unwrap_or(SourceKind::Node);
        let found = values[id].dtype().expect("only a tensor of a known dtype is stray");
        let (ids, strays) = groups.entry((origin, found, expected)).or_default();
        ids.push(id);
        strays.push(Stray { tensor: name(id), nodes, beside: beside.map(name), sources });
    }
    let mismatch = |((origin, found, expected), (ids, strays)): (_, (Vec<_>, _))| {
        let tensors = trace::fewest_casts(values, &ids).into_iter().map(name).collect();
        let runs = measured.runs("cast", &Signature::plain(found).with("to", expected));
        Mismatch { found, expected, origin, strays, fix: Fix::Cast { tensors, to: expected, runs } }
    };
    groups.into_iter().map(mismatch).collect()
}
