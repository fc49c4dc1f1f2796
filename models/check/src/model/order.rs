//! Sorts the nodes of a graph so that each comes after the nodes whose outputs it takes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use super::error::ModelError;
use super::graph::{Graph, Node};

/// Sorts the main graph and all its subgraphs.
pub fn sort(graph: &mut Graph) -> Result<(), ModelError> {
    match sort_graph(graph)?.pop_first() {
        Some(name) => Err(ModelError::UndefinedTensor { name }),
        None => Ok(()),
    }
}

/// Returns the tensors that the graph uses but does not define. A subgraph takes those from the
/// graphs around it.
fn sort_graph(graph: &mut Graph) -> Result<BTreeSet<String>, ModelError> {
    let captured: Vec<_> = graph.nodes.iter_mut().map(sort_subgraphs).collect::<Result<_, _>>()?;
    let given: HashSet<&String> =
        graph.inputs.iter().chain(&graph.weights).map(|tensor| &tensor.name).collect();
    let mut producers = HashMap::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        for name in node.outputs.iter().filter(|name| !name.is_empty()) {
            if producers.insert(name, index).is_some() || given.contains(name) {
                return Err(ModelError::DuplicateTensor { name: name.clone() });
            }
        }
    }
    let used_by = |index: usize| graph.nodes[index].inputs.iter().chain(&captured[index]);
    let indices = 0..graph.nodes.len();
    let outputs = graph.outputs.iter().map(|output| &output.name);
    let used = indices.clone().flat_map(used_by).chain(outputs);
    let is_defined =
        |name: &&String| name.is_empty() || given.contains(name) || producers.contains_key(name);
    let undefined = used.filter(|name| !is_defined(name)).cloned().collect();

    let needs = |index| used_by(index).filter_map(|name| producers.get(name).copied()).collect();
    let order = topological_order(&indices.map(needs).collect::<Vec<_>>()).map_err(|cycle| {
        let nodes = cycle.iter().map(|&index| graph.nodes[index].label().to_owned());
        ModelError::Cycle { nodes: nodes.collect() }
    })?;
    let mut nodes = std::mem::take(&mut graph.nodes);
    graph.nodes = order.into_iter().map(|index| std::mem::take(&mut nodes[index])).collect();
    Ok(undefined)
}

/// Returns the tensors that the node's subgraphs take from outside.
fn sort_subgraphs(node: &mut Node) -> Result<BTreeSet<String>, ModelError> {
    let mut captured = BTreeSet::new();
    for graph in node.attributes.iter_mut().filter_map(|attribute| attribute.graph.as_mut()) {
        captured.append(&mut sort_graph(graph)?);
    }
    Ok(captured)
}

/// Orders the indices of `needs` so that each comes after those that it needs, and otherwise as
/// early as it can. The error holds the indices of one cycle.
fn topological_order(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut users = vec![Vec::new(); needs.len()];
    for (user, needed) in needs.iter().enumerate() {
        needed.iter().for_each(|&producer| users[producer].push(user));
    }
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut ready: BinaryHeap<_> =
        (0..needs.len()).filter(|&index| unmet[index] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(index)) = ready.pop() {
        order.push(index);
        for &user in &users[index] {
            unmet[user] -= 1;
            ready.extend((unmet[user] == 0).then_some(Reverse(user)));
        }
    }
    let Some(mut index) = unmet.iter().position(|&count| count > 0) else { return Ok(order) };
    // Each node that is left needs another that is left, so following those needs finds a cycle.
    let (mut path, mut seen) = (Vec::new(), HashSet::new());
    while seen.insert(index) {
        path.push(index);
        let next = needs[index].iter().find(|&&producer| unmet[producer] > 0);
        index = *next.expect("a node that is left has an unmet need");
    }
    Err(path.into_iter().skip_while(|&earlier| earlier != index).collect())
}
