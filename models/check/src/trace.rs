//! Follows a dtype back to where it came from.

use std::collections::{BTreeSet, HashMap, VecDeque};

use crate::report::{Source, Step};
use crate::value::{Origin, ValueId, Values};

const MOST_SOURCES: usize = 64;
/// A longer path loses its middle.
const LONGEST_PATH: usize = 32;

/// The sources of a tensor's dtype, the nearest first, each by its shortest path.
pub fn sources(values: &Values<'_>, stray: ValueId) -> Vec<Source> {
    // For each tensor that was reached, the one that it was reached from.
    let mut users = HashMap::from([(stray, None)]);
    let (mut queue, mut sources) = (VecDeque::from([stray]), Vec::new());
    while let Some(id) = queue.pop_front().filter(|_| sources.len() < MOST_SOURCES) {
        let (kind, name, kept) = match &values[id].origin {
            &Origin::Given { kind, kept } => (kind, values[id].name, kept),
            &Origin::Made { kind, node } => (kind, values.node(node).name.as_str(), false),
            Origin::Passed { from, .. } => {
                for &operand in from {
                    users.entry(operand).or_insert_with(|| {
                        queue.push_back(operand);
                        Some(id)
                    });
                }
                continue;
            }
        };
        let mut path: Vec<_> = std::iter::successors(users[&id], |user| users[user]).collect();
        path.reverse();
        let omitted = path.len().saturating_sub(LONGEST_PATH);
        if omitted > 0 {
            path.drain(LONGEST_PATH / 2..LONGEST_PATH / 2 + omitted);
        }
        let path = path.into_iter().filter_map(|id| step(values, id)).collect();
        sources.push(Source { kind, name: name.to_owned(), kept, path, omitted });
    }
    sources
}

fn step(values: &Values<'_>, id: ValueId) -> Option<Step> {
    let Origin::Passed { node, promotes, .. } = values[id].origin else { return None };
    Some(Step { node: values.node(node).clone(), promotes })
}

/// The tensors to cast so that none of these is stray: they themselves or, if those are fewer, the
/// ones by which their dtype enters a promotion.
pub fn fewest_casts(values: &Values<'_>, strays: &[ValueId]) -> Vec<ValueId> {
    let (mut seen, mut open, mut entries) = (BTreeSet::new(), strays.to_vec(), BTreeSet::new());
    while let Some(id) = open.pop() {
        match &values[id].origin {
            _ if !seen.insert(id) => {}
            Origin::Passed { from, .. } if values[id].is_promoted => open.extend(from),
            _ => _ = entries.insert(id),
        }
    }
    if entries.len() < strays.len() { entries.into_iter().collect() } else { strays.to_vec() }
}
