//! Puts nodes in an order in which they can run, or says why there is none.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, HashSet};

use opinfo_reports::text::short_list;

use super::{Graph, Node};

pub fn sort(graph: &mut Graph) -> Result<(), String> {
    match sort_within(graph)?.first() {
        Some(name) => Err(format!("uses {name:?}, which no input, weight or node gives")),
        None => Ok(()),
    }
}

/// Returns the tensors that the graph takes from those around it.
fn sort_within(graph: &mut Graph) -> Result<BTreeSet<String>, String> {
    let captured: Vec<_> = graph.nodes.iter_mut().map(captures).collect::<Result<_, _>>()?;
    let given: HashSet<&String> =
        graph.inputs.iter().chain(&graph.weights).map(|tensor| &tensor.name).collect();
    let mut makers = HashMap::new();
    for (place, node) in graph.nodes.iter().enumerate() {
        for name in node.outputs.iter().filter(|name| !name.is_empty()) {
            if makers.insert(name, place).is_some() || given.contains(name) {
                return Err(format!("gives {name:?} twice"));
            }
        }
    }
    let uses = |place: usize| graph.nodes[place].inputs.iter().chain(&captured[place]);
    let places = 0..graph.nodes.len();
    let used = places.clone().flat_map(uses).chain(graph.outputs.iter().map(|output| &output.name));
    let is_own =
        |name: &&String| name.is_empty() || given.contains(name) || makers.contains_key(name);
    let free = used.filter(|name| !is_own(name)).cloned().collect();

    let needs = |place| uses(place).filter_map(|name| makers.get(name).copied()).collect();
    let order = topological(&places.map(needs).collect::<Vec<_>>()).map_err(|cycle| {
        let names = cycle.iter().map(|&place| format!("{:?}", graph.nodes[place].label()));
        format!("has a cycle through {}", short_list(names, 8))
    })?;
    let mut nodes = std::mem::take(&mut graph.nodes);
    graph.nodes = order.into_iter().map(|place| std::mem::take(&mut nodes[place])).collect();
    Ok(free)
}

fn captures(node: &mut Node) -> Result<BTreeSet<String>, String> {
    let mut all = BTreeSet::new();
    for graph in node.attributes.iter_mut().filter_map(|attribute| attribute.graph.as_mut()) {
        all.append(&mut sort_within(graph)?);
    }
    Ok(all)
}

/// The order nearest to the given one in which each comes after what it needs, or else a cycle.
fn topological(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut users = vec![Vec::new(); needs.len()];
    for (user, needed) in needs.iter().enumerate() {
        needed.iter().for_each(|&maker| users[maker].push(user));
    }
    let mut waiting: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut ready: BinaryHeap<_> =
        (0..needs.len()).filter(|&place| waiting[place] == 0).map(Reverse).collect();
    let mut order = Vec::new();
    while let Some(Reverse(place)) = ready.pop() {
        order.push(place);
        for &user in &users[place] {
            waiting[user] -= 1;
            ready.extend((waiting[user] == 0).then_some(Reverse(user)));
        }
    }
    let Some(mut place) = waiting.iter().position(|&count| count > 0) else { return Ok(order) };
    // Whatever waits needs another that waits, so following those must come round.
    let (mut path, mut seen) = (Vec::new(), HashSet::new());
    while seen.insert(place) {
        path.push(place);
        place = *needs[place].iter().find(|&&maker| waiting[maker] > 0).expect("it waits");
    }
    Err(path.into_iter().skip_while(|&earlier| earlier != place).collect())
}
