//! Looks up the tensors of one graph by name.

use std::collections::HashMap;

use crate::model::{Graph, Node, TensorInfo};
use crate::values::ValueId;

pub struct Scope<'m> {
    graph: &'m Graph,
    /// The values that have been defined so far.
    pub values: HashMap<&'m str, ValueId>,
    /// The types that the file declares, for outputs and for tensors between nodes.
    pub declared: HashMap<&'m str, &'m TensorInfo>,
    /// For each tensor whose only user is a sum, a mean or a maximum over axes: that user.
    pub sole_reductions: HashMap<&'m str, &'m Node>,
    /// The `Constant` nodes, by the names of their outputs.
    pub constants: HashMap<&'m str, &'m Node>,
}

impl<'m> Scope<'m> {
    pub fn new(graph: &'m Graph) -> Self {
        let declared = graph.declared.iter().chain(&graph.outputs);
        let constants = graph.nodes.iter().filter(|node| node.onnx_operator() == Some("Constant"));
        Self {
            graph,
            values: HashMap::new(),
            declared: declared.map(|tensor| (tensor.name.as_str(), tensor)).collect(),
            sole_reductions: sole_reductions(graph),
            constants: constants
                .filter_map(|node| Some((node.outputs.first()?.as_str(), node)))
                .collect(),
        }
    }

    pub fn has_output(&self, name: &str) -> bool {
        self.graph.outputs.iter().any(|output| output.name == name)
    }
}

fn sole_reductions(graph: &Graph) -> HashMap<&str, &Node> {
    // The entry is `None` for a tensor that has another kind of user, or several users.
    let mut users: HashMap<&str, Option<&Node>> = HashMap::new();
    for node in &graph.nodes {
        let reduces =
            matches!(node.onnx_operator(), Some("ReduceSum" | "ReduceMean" | "ReduceMax"));
        for input in &node.inputs {
            users.entry(input).and_modify(|user| *user = None).or_insert(reduces.then_some(node));
        }
    }
    for output in &graph.outputs {
        users.remove(output.name.as_str());
    }
    users.into_iter().filter_map(|(tensor, user)| Some((tensor, user?))).collect()
}
