//! Follows the dtype of a stray tensor back to the weights, inputs and nodes that it came from.

use std::collections::{BTreeSet, HashMap, VecDeque};

use super::value::{DTypeOrigin, ValueId, Values};
use crate::report::{PathStep, Source};

const MAX_SOURCES: usize = 64;
/// A longer path loses its middle.
const MAX_PATH_LENGTH: usize = 32;

/// The sources of a tensor's dtype, the nearest first, each with the shortest path to it.
pub fn sources(values: &Values<'_>, stray: ValueId) -> Vec<Source> {
    // This is a breadth-first search from the stray tensor towards the inputs.
    let mut reached_from = HashMap::from([(stray, None)]);
    let (mut queue, mut sources) = (VecDeque::from([stray]), Vec::new());
    while let Some(id) = queue.pop_front().filter(|_| sources.len() < MAX_SOURCES) {
        let (kind, name, kept) = match &values[id].origin {
            &DTypeOrigin::Given { kind, kept } => (kind, values[id].name, kept),
            &DTypeOrigin::Chosen { kind, node } => (kind, values.node(node).name.as_str(), false),
            DTypeOrigin::Inherited { from, .. } => {
                for &operand in from {
                    reached_from.entry(operand).or_insert_with(|| {
                        queue.push_back(operand);
                        Some(id)
                    });
                }
                continue;
            }
        };
        let mut path: Vec<_> =
            std::iter::successors(reached_from[&id], |user| reached_from[user]).collect();
        path.reverse();
        let omitted = path.len().saturating_sub(MAX_PATH_LENGTH);
        if omitted > 0 {
            path.drain(MAX_PATH_LENGTH / 2..MAX_PATH_LENGTH / 2 + omitted);
        }
        let path = path.into_iter().filter_map(|id| step(values, id)).collect();
        sources.push(Source { kind, name: name.to_owned(), kept, path, omitted });
    }
    sources
}

fn step(values: &Values<'_>, id: ValueId) -> Option<PathStep> {
    let DTypeOrigin::Inherited { node, promotes, .. } = values[id].origin else { return None };
    Some(PathStep { node: values.node(node).clone(), promotes })
}

/// The tensors to cast so that none of `strays` is stray any more.
///
/// One f32 weight that is added to bf16 activations can promote every layer after it to f32. One
/// cast before that promotion then replaces many casts after it.
pub fn fewest_casts(values: &Values<'_>, strays: &[ValueId]) -> Vec<ValueId> {
    let (mut seen, mut pending, mut upstream) = (BTreeSet::new(), strays.to_vec(), BTreeSet::new());
    while let Some(id) = pending.pop() {
        match &values[id].origin {
            _ if !seen.insert(id) => {}
            DTypeOrigin::Inherited { from, .. } if values[id].is_promoted => pending.extend(from),
            _ => _ = upstream.insert(id),
        }
    }
    if upstream.len() < strays.len() { upstream.into_iter().collect() } else { strays.to_vec() }
}
