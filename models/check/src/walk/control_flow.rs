//! Follows dtypes into and out of the subgraphs of `If`, `Loop` and `Scan`.

use super::walker::{Visit, Walker};
use crate::model::Graph;
use crate::values::{Value, ValueId};

impl<'m> Walker<'_, 'm, '_> {
    /// Returns the node's outputs, or `None` if it is another kind of node.
    pub(super) fn visit_control_flow(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let graph = |name| visit.node.attribute(name)?.graph.as_ref();
        let results = match visit.node.onnx_operator()? {
            "If" => {
                let (then, otherwise) = (graph("then_branch")?, graph("else_branch")?);
                let then = self.walk_subgraph(visit, "then_branch", then, &[]);
                let otherwise = self.walk_subgraph(visit, "else_branch", otherwise, &[]);
                self.unify_pairs(visit, &then, &otherwise)
            }
            // Before the carried values, the node and its body take a count and a condition, and
            // the body returns the next condition.
            "Loop" => {
                let carried = visit.inputs.get(2..).unwrap_or_default();
                let arguments = [&[None; 2], carried].concat();
                let results = self.walk_subgraph(visit, "body", graph("body")?, &arguments);
                self.loop_outputs(visit, carried, results.get(1..).unwrap_or_default())
            }
            "Scan" => {
                let scanned = usize::try_from(visit.node.integer("num_scan_inputs")?).ok()?;
                let carried = &visit.inputs[..visit.inputs.len().checked_sub(scanned)?];
                let results = self.walk_subgraph(visit, "body", graph("body")?, visit.inputs);
                self.loop_outputs(visit, carried, &results)
            }
            _ => return None,
        };
        let result = |index: usize| results.get(index).copied().flatten();
        Some(visit.map_outputs(|index, name| self.value_like(name, visit.id, result(index))))
    }

    /// Walks the subgraph in a node's `attribute`, whose inputs get the dtypes of `arguments`.
    /// Returns the subgraph's outputs.
    pub(super) fn walk_subgraph(
        &mut self,
        visit: Visit<'_, 'm>,
        attribute: &str,
        graph: &'m Graph,
        arguments: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let value = |id: &Option<ValueId>| id.map(|id| self.value_like("", visit.id, Some(id)));
        let arguments: Vec<_> = arguments.iter().map(value).collect();
        self.subgraph_path.push(format!("{attribute} of {}", visit.node.label()));
        let results = self.walk_graph(graph, &arguments);
        self.subgraph_path.pop();
        results
    }

    /// A body must return the `carried` values in the dtypes that it got them in. Its further
    /// results are stacked over the iterations, and may have any dtype.
    fn loop_outputs(
        &mut self,
        visit: Visit<'_, 'm>,
        carried: &[Option<ValueId>],
        results: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let mut outputs = self.unify_pairs(visit, carried, results);
        outputs.extend(results.iter().skip(carried.len()));
        outputs
    }

    /// Requires the values at each index to share a dtype, and returns one value of each pair.
    fn unify_pairs(
        &mut self,
        visit: Visit<'_, 'm>,
        left: &[Option<ValueId>],
        right: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let pairs = left.iter().zip(right).map(|(&a, &b)| Vec::from_iter(a.into_iter().chain(b)));
        pairs.map(|pair| self.unify(&pair, visit.id)).collect()
    }
}
