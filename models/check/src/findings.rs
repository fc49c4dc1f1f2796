//! Collects what is found at each node, and groups it by cause.

use std::collections::BTreeMap;

use opinfo_core::{Cell, DType, Rule, Signature, Status};

use crate::measured::{Measured, defects, failure, remarks};
use crate::report::{
    Blocker, Breach, Breaker, Fix, Mismatch, NodeName, Refusal, SourceKind, Stray, Unknown, Warning,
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
    unknown: BTreeMap<String, Vec<NodeName>>,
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
            .chain(refusals.map(Blocker::Refused))
            .chain(breaches.map(Blocker::Constraint));
        let unknown = self.unknown.into_iter().map(|(reason, nodes)| Unknown { reason, nodes });
        let warnings = self.running.into_values().map(|(cell, nodes)| Warning {
            op: cell.op.clone(),
            signature: cell.signature.clone(),
            nodes,
            defects: defects(cell),
            remarks: remarks(cell),
            fix: measured.refuge(cell).filter(|_| !defects(cell).is_empty()),
        });
        let warnings = warnings.filter(|one| !one.defects.is_empty() || !one.remarks.is_empty());
        (blockers.collect(), unknown.collect(), warnings.collect())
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
