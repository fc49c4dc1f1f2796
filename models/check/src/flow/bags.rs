//! Recognizes `embedding_bag`, which ONNX spells as a lookup and a reduction.

use std::collections::HashMap;

use opinfo_core::Signature;

use super::{Flow, Visit};
use crate::model::{Graph, Node};
use crate::reading::{BAG, Reading};
use crate::shapes;

/// The tensors whose only user is a sum, a mean or a maximum over axes.
pub fn reduced(graph: &Graph) -> HashMap<&str, &Node> {
    let mut users: HashMap<&str, Option<&Node>> = HashMap::new();
    for node in &graph.nodes {
        let reduces = matches!(node.standard(), Some("ReduceSum" | "ReduceMean" | "ReduceMax"));
        for input in &node.inputs {
            users.entry(input).and_modify(|only| *only = None).or_insert(reduces.then_some(node));
        }
    }
    graph.outputs.iter().for_each(|output| _ = users.remove(output.name.as_str()));
    users.into_iter().filter_map(|(tensor, user)| Some((tensor, user?))).collect()
}

impl<'m> Flow<'_, 'm, '_> {
    /// Whether a lookup and the node after it would run as the backend's `embedding_bag`.
    pub(super) fn is_bag(&self, visit: Visit<'_, 'm>, reading: &Reading) -> bool {
        let is_bound = || {
            let plain = Signature::plain(self.values[visit.input(0)?].dtype()?);
            let runs_apart = self.measured.runs(&reading.op, &plain) == Some(true);
            Some(self.measured.runs(&BAG.op, &plain)? || !runs_apart)
        };
        reading.op == "embedding" && is_bound() == Some(true) && self.pools(visit) == Some(true)
    }

    /// Whether the rows that are looked up are reduced over the last axis of the indices.
    fn pools(&self, visit: Visit<'_, 'm>) -> Option<bool> {
        let reduction = self.scope().reduced.get(visit.node.outputs.first()?.as_str())?;
        let axes = match (reduction.attribute("axes"), reduction.inputs.get(1)) {
            (Some(attribute), _) => attribute.integers.as_slice(),
            (None, input) => self.integers(input?)?,
        };
        Some(match (axes, self.values[visit.input(1)?].rank()) {
            (&[axis], Some(rank @ 1..)) => shapes::place(axis, rank + 1) == Some(rank - 1),
            (&[axis], None) => axis != -1,
            _ => false,
        })
    }

    /// The values of a constant, which may stand after the node that is being visited.
    fn integers(&self, name: &str) -> Option<&'m [i64]> {
        if let Some(id) = self.find(name) {
            return self.values[id].integers;
        }
        let attribute = self.scope().constants.get(name)?.attributes.first()?;
        attribute
            .tensor
            .as_ref()
            .map_or(Some(&attribute.integers), |tensor| tensor.integers.as_deref())
    }
}

/// The `Constant` nodes, by their outputs.
pub fn constants(graph: &Graph) -> HashMap<&str, &Node> {
    let nodes = graph.nodes.iter().filter(|node| node.standard() == Some("Constant"));
    nodes.filter_map(|node| Some((node.outputs.first()?.as_str(), node))).collect()
}
