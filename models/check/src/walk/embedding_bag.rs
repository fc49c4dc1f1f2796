//! Recognizes `embedding_bag`, which ONNX spells as a lookup followed by a reduction.

use opinfo_core::Signature;

use super::walker::{Visit, Walker};
use crate::call::{EMBEDDING_BAG, MappedOp, shapes};

impl<'m> Walker<'_, 'm, '_> {
    /// Whether this node, which matches `op`, and the node after it are to be checked as one
    /// `embedding_bag`.
    pub(super) fn is_embedding_bag(&self, visit: Visit<'_, 'm>, op: &MappedOp) -> bool {
        // If the backend refuses the fused op but runs the lookup, the two nodes can run apart.
        let prefers_bag = || {
            let plain = Signature::plain(self.values[visit.input(0)?].dtype()?);
            let runs_apart = self.cells.runs(&op.name, &plain) == Some(true);
            Some(self.cells.runs(&EMBEDDING_BAG.name, &plain)? || !runs_apart)
        };
        op.name == "embedding" && prefers_bag() == Some(true) && self.is_pooled(visit) == Some(true)
    }

    /// Whether the rows that are looked up are only reduced, over the last axis of the indices.
    fn is_pooled(&self, visit: Visit<'_, 'm>) -> Option<bool> {
        let reduction = self.scope().sole_reductions.get(visit.node.outputs.first()?.as_str())?;
        let axes = match (reduction.attribute("axes"), reduction.inputs.get(1)) {
            (Some(attribute), _) => attribute.integers.as_slice(),
            (None, input) => self.constant_integers(input?)?,
        };
        let index_rank = self.values[visit.input(1)?].rank();
        Some(match (axes, index_rank) {
            (&[axis], Some(rank @ 1..)) => shapes::axis_index(axis, rank + 1) == Some(rank - 1),
            // Axis -1 holds the features. Without a rank, any other axis is taken to be the bag's.
            (&[axis], None) => axis != -1,
            _ => false,
        })
    }

    /// The elements of an integer constant, whose node may not have been visited yet.
    fn constant_integers(&self, name: &str) -> Option<&'m [i64]> {
        if let Some(id) = self.find_value(name) {
            return self.values[id].integers;
        }
        let attribute = self.scope().constants.get(name)?.attributes.first()?;
        match &attribute.tensor {
            Some(tensor) => tensor.integers.as_deref(),
            None => Some(&attribute.integers),
        }
    }
}
