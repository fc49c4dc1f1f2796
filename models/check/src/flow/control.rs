//! Follows the subgraphs of `If`, `Loop` and `Scan`.

use super::{Flow, Visit};
use crate::model::Graph;
use crate::value::{Value, ValueId};

impl<'m> Flow<'_, 'm, '_> {
    pub(super) fn control(&mut self, visit: Visit<'_, 'm>) -> Option<Vec<Value<'m>>> {
        let graph = |name| visit.node.attribute(name)?.graph.as_ref();
        let results = match visit.node.standard()? {
            "If" => {
                let (then, otherwise) = (graph("then_branch")?, graph("else_branch")?);
                let then = self.inside(visit, "then_branch", then, &[]);
                let otherwise = self.inside(visit, "else_branch", otherwise, &[]);
                self.paired(visit, &then, &otherwise)
            }
            // The body takes a count and a condition first, and gives the condition first.
            "Loop" => {
                let carried = visit.inputs.get(2..).unwrap_or_default();
                let results =
                    self.inside(visit, "body", graph("body")?, &[&[None; 2], carried].concat());
                self.carried(visit, carried, results.get(1..).unwrap_or_default())
            }
            "Scan" => {
                let scanned = usize::try_from(visit.node.integer("num_scan_inputs")?).ok()?;
                let carried = &visit.inputs[..visit.inputs.len().checked_sub(scanned)?];
                let results = self.inside(visit, "body", graph("body")?, visit.inputs);
                self.carried(visit, carried, &results)
            }
            _ => return None,
        };
        let result = |place: usize| results.get(place).copied().flatten();
        Some(visit.outputs(|place, name| self.passed(name, visit.id, result(place))))
    }

    /// Walks a subgraph whose inputs have the dtypes of these operands, and returns its outputs.
    pub(super) fn inside(
        &mut self,
        visit: Visit<'_, 'm>,
        attribute: &str,
        graph: &'m Graph,
        operands: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let passed = |id: &Option<ValueId>| id.map(|id| self.passed("", visit.id, Some(id)));
        let passed: Vec<_> = operands.iter().map(passed).collect();
        self.within.push(format!("{attribute} of {}", visit.node.label()));
        let results = self.walk(graph, &passed);
        self.within.pop();
        results
    }

    /// What a body is given, it must give back in the same dtypes. Its other results are stacked.
    fn carried(
        &mut self,
        visit: Visit<'_, 'm>,
        first: &[Option<ValueId>],
        results: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let mut outputs = self.paired(visit, first, results);
        outputs.extend(results.iter().skip(first.len()));
        outputs
    }

    fn paired(
        &mut self,
        visit: Visit<'_, 'm>,
        left: &[Option<ValueId>],
        right: &[Option<ValueId>],
    ) -> Vec<Option<ValueId>> {
        let pairs =
            left.iter().zip(right).map(|(&a, &b)| a.into_iter().chain(b).collect::<Vec<_>>());
        pairs.map(|pair| self.agree(&pair, visit.id)).collect()
    }
}
